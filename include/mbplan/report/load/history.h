/* Reads one model's history from the ledger. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/project/project.h"
#include "mbplan/report/history.h"

/* Fills in a history that has its `model` and `now`. Without a range it has the states of the
 * expected batches, and every attempt. Call it outside a transaction. */
bool mb_history_read(MbHistory *history, MbLedger *ledger, const MbProject *project, MbRange range,
                     GError **error);
void mb_history_clear(MbHistory *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbHistory, mb_history_clear)
