/* --direct: mbplan writes a table of dbt's itself, with the SQL that dbt has compiled. It never
 * creates the table or changes its columns, and it refuses whatever dbt might do otherwise. */
#pragma once

#include "mbplan/judge/classic.h"
#include "run/builders/sql/parts.h"

/* table.c: a builder's `check` and the start of its `prepare`, for either kind of model. */
bool mb_direct_check(const MbStep *step, GError **error);
bool mb_direct_prepare(MbWorker *worker, const MbStep *step, GError **error);

/* Records what the run has found, so that `gaps` does not go on proposing --direct. NULL withdraws
 * it. */
bool mb_direct_record_refusal(MbSession *session, const MbModel *model, const char *reason,
                              GError **error);

/* classic_write.c: replaces the `chosen` of the MbClassicWindow in one transaction, and records
 * that. `has_moved` is set if it wrote nothing because the rows are no longer as they were
 * compared.
 */
bool mb_classic_write(MbWorker *worker, const MbModel *model, const GArray *windows,
                      const MbWindows *chosen, bool *has_moved, GError **error);
