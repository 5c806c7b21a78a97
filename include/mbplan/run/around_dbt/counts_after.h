/* Counts what dbt has just built. dbt's word that a batch succeeded says nothing of the rows that
 * it holds, and a table that dbt builds on the way cannot be counted beforehand. */
#pragma once

#include "mbplan/verify/verify.h"

typedef struct MbCountsAfterDbt MbCountsAfterDbt;

MbCountsAfterDbt *mb_counts_after_dbt_new(const MbProject *project);
void mb_counts_after_dbt_free(MbCountsAfterDbt *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbCountsAfterDbt, mb_counts_after_dbt_free)

void mb_counts_after_dbt_add(MbCountsAfterDbt *counts, const MbModel *model, MbWindow batch);

/* The batches that were added for the model, or NULL. */
const MbWindows *mb_counts_after_dbt_batches(const MbCountsAfterDbt *counts, const MbModel *model);

/* Records what the counts show. A failure is only a warning, since the next --verify makes up for
 * most of it. */
void mb_counts_after_dbt_take(const MbCountsAfterDbt *counts, const MbInspectOptions *options,
                              MbReader *reader);

/* Taking the counts also runs the audits. The first tells whether a model's have not run, and the
 * second warns of that, and of what they have found. */
bool mb_counts_after_dbt_missed_audits(const MbCountsAfterDbt *counts, const MbModel *model);
void mb_counts_after_dbt_warn_of_audits(const MbCountsAfterDbt *counts,
                                        const MbInspectOptions *options);
