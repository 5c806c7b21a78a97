/* Records the batches of a dbt that the user runs through `mbplan dbt`. dbt must run whatever goes
 * wrong in mbplan, so every failure here is only a warning. */
#pragma once

#include "mbplan/base/clock.h"
#include "mbplan/dbt/process/launch.h"
#include "mbplan/ledger/ledger.h"
#include "mbplan/project/project.h"

#include <gio/gio.h>

typedef struct MbDbtWatch MbDbtWatch;

typedef struct {
    const MbClock *clock; /* `on_target` may set it. */
    const char *ledger;   /* These two are as in MbProjectOptions. */
    MbTargetHook on_target;

    /* Opens for writing the ledger of the project in `dir`. It gets the context of `on_target`, and
     * is not called unless there is a model to lock or something to record. */
    MbLedger *(*open_ledger)(const char *dir, void *context, GError **error);
} MbDbtWatchOptions;

/* Finds the project, locks the models, counts their sources, and changes `launch` so that dbt's log
 * can be followed. `launch` must outlive the result. */
MbDbtWatch *mb_dbt_watch_new(MbDbtLaunch *launch, MbDbtWatchOptions options);
void mb_dbt_watch_free(MbDbtWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbDbtWatch, mb_dbt_watch_free)

/* Records what dbt has logged since the last call. */
void mb_dbt_watch_catch_up(MbDbtWatch *watch);

/* Records the rest, once dbt has exited, and counts what it built until `stop` is cancelled. */
void mb_dbt_watch_end(MbDbtWatch *watch, bool dbt_succeeded, GCancellable *stop);
