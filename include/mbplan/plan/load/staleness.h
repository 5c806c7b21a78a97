/* Questions that take the entries of a model and of its parents together. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/project/project.h"

/* Marks the stale time in a model's coverage. Call it in a transaction; it writes nothing. */
bool mb_lineage_mark_stale(MbLedger *ledger, const MbProject *project, const MbModel *model,
                           MbCoverage *coverage, GError **error);

/* Stores what is stale in the whole project, in a transaction of its own. Commands that write end
 * with it, so that those that only read have nothing to work out. Leaving it out costs only time.
 */
bool mb_lineage_settle(MbLedger *ledger, const MbProject *project, GError **error);

/* An input has fewer rows in a window than when a model read it. */
typedef struct {
    const MbTable *input;
    MbWindow window;
    MbTime read_at;
    int64_t rows_left;
} MbLoss;

/* Whether the input is, or derives from, a parent that has been rebuilt there since, and still
 * holds what was then written. The rows were then removed on purpose; they did not expire. */
bool mb_lineage_explains(MbLedger *ledger, const MbProject *project, const MbModel *model,
                         const MbLoss *loss, bool *explained, GError **error);
