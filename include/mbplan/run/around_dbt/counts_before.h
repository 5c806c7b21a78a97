/* Counts sources, and views of them, before a dbt that mbplan only watches has started, for the
 * batches that its arguments suggest. A table is not counted, since dbt may rewrite it first. */
#pragma once

#include "mbplan/project/project.h"
#include "mbplan/state/entry.h"
#include "mbplan/verify/reader/reader.h"

typedef struct MbCountsBeforeDbt MbCountsBeforeDbt;

/* `words` are dbt's arguments. What cannot be counted is left out, and no connection stays open.
 * `project` must outlive the result. */
MbCountsBeforeDbt *mb_counts_before_dbt_take(const MbProject *project, const GPtrArray *models,
                                             char **words, MbTime now);
void mb_counts_before_dbt_free(MbCountsBeforeDbt *counts);

/* Sets the inputs of an attempt, as far as they were counted. `model` may be of a project that was
 * loaded later. */
void mb_counts_before_dbt_apply(const MbCountsBeforeDbt *counts, const MbModel *model,
                                MbEntry *entry);

/* Whether the warehouse was out of reach, as has been said. */
bool mb_counts_before_dbt_failed(const MbCountsBeforeDbt *counts);

/* The reader for these counts and those after dbt; NULL, without a warning, if there can be none.
 */
MbReader *mb_counts_around_dbt_reader(const MbProject *project, GCancellable *stop);

/* Whether dbt will refresh a microbatch model and what it will build, going by its command line. */
bool mb_dbt_will_refresh(const MbModel *model, char **words);
MbWindow mb_dbt_likely_window(const MbModel *model, bool has_table, char **words, MbTime now);
