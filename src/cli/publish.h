/* Where the nightly report goes: standard output or a file, the channels, and the ledger. */
#pragma once

#include "context.h"
#include "mbplan/plan/report.h"

/* Writes the report, sends it even if the writing failed, and only if both worked remembers it for
 * the next to compare with. `channels` is NULL without --notify. */
bool mb_publish(const MbContext *context, MbLedger *ledger, const MbReport *report,
                const GPtrArray *channels, GError **error);
