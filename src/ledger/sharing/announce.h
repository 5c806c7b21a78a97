/* A run's plan stands in for the starts of its batches. It is a running entry of origin `plan` for
 * each window of batches, which outranks what they held and is outranked by the attempts that
 * follow. Other machines read it as failed. So the run can keep its records to itself for minutes:
 * if it vanishes, whatever it may have touched without saying so is a gap. Once all its records are
 * in the log, it withdraws the plan by giving it an outcome, and then the plan counts for nothing.
 * Nor does it, while the run lives, in the file that made it, which has the attempts themselves. */
#pragma once

#include "state.h"

/* Crosses the transaction's starts off the plan. False if one of them was not announced. */
bool mb_announce_covers_starts(MbLedger *ledger);

bool mb_announce_is_due(const MbSharing *sharing);

/* Adds the plan of all that is expected. */
bool mb_announce_expected(MbLedger *ledger, GError **error);

/* For the owner of the model's lock. */
bool mb_announce_withdraw(MbLedger *ledger, MbSeries series, GError **error);
