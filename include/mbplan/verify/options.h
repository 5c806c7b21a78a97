/* What --verify and `adopt` are asked to look at. */
#pragma once

#include "mbplan/base/clock.h"
#include "mbplan/ledger/ledger.h"
#include "mbplan/plan/answers.h"

#include <gio/gio.h>

typedef struct {
    const MbProject *project;
    GPtrArray *models;
    MbLedger *ledger; /* Open for writing. */
    MbClock clock;
    MbRange range;
    GCancellable *stop; /* Or NULL. */
} MbInspectOptions;
