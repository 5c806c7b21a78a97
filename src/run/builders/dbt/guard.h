/* dbt commits whatever a batch yields, so all that protects a table is settled before it starts. */
#pragma once

#include "run/journal.h"

/* Whether mbplan has a driver and a profile to look at the target with. If not, dbt may still have,
 * so that is said once and is no error. */
bool mb_dbt_can_look(MbWorker *worker, const MbModel *model);

/* Counts the inputs of a build task, and withholds the batches that would lose rows. Returns an
 * MbEntry for each batch; they are only drafts, but for those that were withheld. */
GPtrArray *mb_dbt_check_batches(MbWorker *worker, const MbTask *task, GError **error);
