/* Counts sources before a dbt that mbplan only watches has started, for the batches that its
 * arguments suggest. A parent is not counted, since dbt may rewrite it before the child reads. */
#pragma once

#include "mbplan/project/project.h"
#include "mbplan/state/entry.h"

typedef struct MbCountsBeforeDbt MbCountsBeforeDbt;

/* `words` are dbt's arguments. What cannot be counted is left out, and no connection stays open.
 * `project` must outlive the result. */
MbCountsBeforeDbt *mb_counts_before_dbt_take(const MbProject *project, char **words, MbTime now);
void mb_counts_before_dbt_free(MbCountsBeforeDbt *counts);

/* Sets the inputs of an attempt, as far as they were counted. `model` may be of a project that was
 * loaded later. */
void mb_counts_before_dbt_apply(const MbCountsBeforeDbt *counts, const MbModel *model,
                                MbEntry *entry);
