/* A builder builds a range of a model's batches: with mbplan's own SQL, with the model's command,
 * or through dbt. Each is one constant MbBuilder in src/run/builders, and the rest of mbplan asks
 * these members, never which builder it has. Every builder has `show`. Any other function may be
 * NULL, and then has nothing to do; without `build`, the model is only tracked. */
#pragma once

#include "mbplan/plan/commands/calls.h"
#include "mbplan/plan/commands/pasteable.h"

typedef struct MbWorker MbWorker;
typedef struct MbTask MbTask;

typedef struct {
    const char *how; /* Ends the sentence "It is built ...". */

    /* ---- Can it build this? ---- */

    /* MB_ERROR_REFUSED if it must not be given the step. It does not connect. */
    bool (*check)(const MbStep *step, GError **error);

    /* ---- How is that shown as a command? ---- */

    /* The program whose commands these are, if that is not mbplan; else NULL. */
    const char *program;

    /* Has a call from the index `earliest` on take `window` of the step too, or else appends one,
     * and returns its index. Without this, no call is shared. */
    guint (*join)(GPtrArray *calls, guint earliest, MbStep *step, MbWindow window);

    /* The shell commands that build `window` of the step, which is in one of `calls`. NULL if
     * `check` refuses it. */
    GStrv (*show)(const MbInvocation *invocation, const GPtrArray *calls, const MbStep *step,
                  MbWindow window);

    /* ---- Building it. An error here is the step's, and ends it. ---- */

    bool uses_connection; /* It writes through mbplan's driver. */
    bool takes_several;   /* `build` can be given several quick tasks of a step: see attempt.c. */
    bool stages_refresh;  /* A full refresh goes to a staging table, and `finish` records it. */

    /* It cuts ranges into batches itself, and has its own threads. So it gets a model only once the
     * parents are over, and gets all the tasks that can start at once. */
    bool takes_ranges;

    /* Whether the model's table is to be looked up before the plan is settled. */
    bool (*wants_lookup)(MbWorker *worker, const MbModel *model);

    /* Clears up after a dead run, given the MB_LOCK_NOTE_STAGING that it left. */
    bool (*recover)(MbWorker *worker, const MbModel *model, char *note, GError **error);

    bool (*prepare)(MbWorker *worker, const MbStep *step, GError **error);
    bool (*build)(MbWorker *worker, const MbTask *tasks, guint count, GError **error);
    bool (*finish)(MbWorker *worker, const MbStep *step, GError **error);

    /* ---- What can be known of the result? ---- */

    /* It creates and fills the table that the model names, from the inputs that the model lists. So
     * the table is guarded. A command may read and write anywhere. */
    bool owns_table;

    /* Without that: whether the table is there and can be counted. `release` follows the counts. */
    bool (*find_table)(MbWorker *worker, const MbModel *model);
    void (*release)(MbWorker *worker);
} MbBuilder;

/* `show` for a builder that mbplan's own commands drive. */
static inline GStrv mb_show_own_commands(const MbInvocation *invocation, const GPtrArray *calls,
                                         const MbStep *step, MbWindow window)
{
    (void)calls;
    return mb_pasteable_build(invocation, step, window);
}
