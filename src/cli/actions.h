/* The work behind the commands, each in the file of its name. */
#pragma once

#include "context.h"
#include "mbplan/plan/report.h"
#include "mbplan/verify/verify.h"

/* `plan`, and a `backfill` without --execute: prints the plan that the flags ask for, in their
 * format. It writes nothing, and connects only for --estimate. */
bool mb_preview(MbContext *context, GError **error);

/* `run` and `backfill --execute`: builds that plan, reports on it, and sets the exit status. */
bool mb_execute(MbContext *context, GError **error);

typedef GArray *(*MbInspect)(const MbInspectOptions *options, GError **error);

/* Runs mb_verify() or mb_adopt() on the selected models. Each model that could not be looked at is
 * reported as an error, and sets the exit status. */
GArray *mb_inspect(MbContext *context, MbInspect inspect, GError **error);

/* Writes the nightly report, sends it even if the writing failed, and only if both worked remembers
 * it for the next to compare with. `channels` is NULL without --notify. */
bool mb_publish(const MbContext *context, MbLedger *ledger, const MbReport *report,
                const GPtrArray *channels, GError **error);

/* Writes share/init's project into `dir`, and names each file on `page`. It overwrites nothing. */
bool mb_sample_write(const char *dir, const MbPage *page, GError **error);
