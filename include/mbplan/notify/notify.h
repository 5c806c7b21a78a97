/* Sending the nightly report to its readers. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/project/channel.h"
#include "mbplan/report/nightly.h"

#include <gio/gio.h>

typedef struct {
    const MbNightly *nightly;
    MbLedger *ledger;
    bool remembers; /* Whether a delivery is the one that `when: changed` next compares with. */
    GCancellable *stop;
} MbNotifyOptions;

/* Sends the report if the channel's `when` says so, and logs which it was. */
bool mb_notify(const MbNotifyOptions *options, const MbChannel *channel, GError **error);
