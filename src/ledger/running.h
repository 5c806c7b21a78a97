/* Which running entries have a process behind them. An entry is *in flight* from when its own
 * process adds it until it gets an outcome, or until the next owner of the model's lock finds it
 * left behind. One that came from another ledger is never in flight here. */
#pragma once

#include "internal.h"

/* `seq` is that of the running entry's record. */
bool mb_running_begin(MbLedger *ledger, MbSeries series, int64_t seq, GError **error);
bool mb_running_end(MbLedger *ledger, MbSeries series, const MbEntry *entry, GError **error);

/* Whether the current snapshot has entries in flight whose process was gone when it was taken. */
bool mb_running_have_died(MbLedger *ledger, MbSeries series, bool *died, GError **error);

/* For the new owner of the lock: whatever is in flight has failed. It has its own transaction. */
bool mb_running_abandon(MbLedger *ledger, MbSeries series, GError **error);
