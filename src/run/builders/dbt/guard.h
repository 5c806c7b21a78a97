/* A run's models that dbt builds. Only one worker is at work while these are called. */
#pragma once

#include "mbplan/dbt/process/command.h"
#include "run/guard.h"
#include "run/session.h"

/* dbt_guard.c: whether mbplan has a driver and a profile to look at the target with. If not, dbt
 * may still have, so that is said once and is no error. */
bool mb_dbt_can_look(MbWorker *worker);

/* mb_guard_admit() for a step of dbt's, whether or not its table could be looked up. */
bool mb_dbt_admit(const MbSession *session, const MbStep *step, const MbLookup *lookup,
                  MbIntent intent, GError **error);

/* Counts the inputs of a build task, and fails the repairs that would lose rows. Returns an MbEntry
 * for each batch; they are only drafts, but for those that failed. */
GPtrArray *mb_dbt_vet(MbWorker *worker, const MbTask *task, GError **error);

/* dbt.c: hands dbt these MbTask, none of which waits for another. An error is the ledger's. */
bool mb_dbt_build(MbWorker *worker, const GArray *tasks, GError **error);
