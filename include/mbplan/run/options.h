/* What a run is asked to do, and who hears how it goes. */
#pragma once

#include "mbplan/base/clock.h"
#include "mbplan/ledger/ledger.h"
#include "mbplan/plan/plan.h"
#include "mbplan/verify/compiler.h"

#include <gio/gio.h>

/* Called from any thread, but never two at once. Any may be NULL. `planned` is called again for the
 * second pass of a regular run. */
typedef struct {
    void (*planned)(const MbPlan *plan, void *context);
    void (*finished)(const MbStep *step, const MbBatch *batch, void *context);
    bool (*confirm_erasure)(int64_t rows, void *context); /* Whether to go on. */
    void *context;
} MbObserver;

typedef struct {
    const MbProject *project;
    GPtrArray *models;
    MbLedger *ledger;
    MbCompiler *compiler;
    MbClock clock;
    MbRequest request;
    bool allow_create;
    const char
        *target_flags;  /* " --target T ...": ends a suggested command, so that it acts here. */
    int threads;        /* 0: the target's. */
    GCancellable *stop; /* Cancels what is under way and starts nothing new. Or NULL. */
    MbObserver observer;
} MbRunOptions;
