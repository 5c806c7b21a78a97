/* Sending the nightly report to its readers. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/report/nightly.h"

#include <gio/gio.h>

typedef struct {
    const MbNightly *nightly;
    MbLedger *ledger;
    bool remembers; /* Whether a delivery is the one that `when: changed` next compares with. */
    GCancellable *stop;
    void (*on_failure)(const char *message); /* Called for each channel that fails. */
} MbNotifyOptions;

/* Sends the report to each MbChannel whose `when` says so, and logs what it did. One that fails
 * does not keep the report from the others, but the whole then fails. */
bool mb_notify(const MbNotifyOptions *options, const GPtrArray *channels, GError **error);

/* Whether any of them gets the HTML page. `channels` may be NULL. */
bool mb_notify_sends_html(const GPtrArray *channels);
