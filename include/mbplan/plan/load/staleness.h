/* Applies the rules of judge/staleness.h to the ledger. The answer is stored there, and only the
 * time that has been written to since is worked out again. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/project/project.h"

/* The model's coverage, with its stale time marked. Call it in a transaction; it writes nothing. */
MbCoverage *mb_staleness_coverage(MbLedger *ledger, const MbProject *project, const MbModel *model,
                                  GError **error);

/* Whether rows that `batch` reads have been rewritten since it was last built. If the ledger cannot
 * be read they are taken to be, which at worst costs its readers a rebuild. */
bool mb_staleness_was_rewritten(MbLedger *ledger, const MbProject *project, const MbModel *model,
                                MbWindow batch);

/* Stores what is stale in the whole project, in a transaction of its own. Commands that write end
 * with it, so that those that only read have nothing to work out. A failure costs them only time.
 */
void mb_staleness_settle(MbLedger *ledger, const MbProject *project);
