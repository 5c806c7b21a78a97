/* Running dbt to build something, with the ledger looking on. */
#pragma once

#include "mbplan/dbt/process/recorder.h"
#include "mbplan/plan/commands/pasteable.h"
#include "run/session.h"

typedef struct {
    GError *failure; /* Why dbt did not exit with 0, or NULL. */
    bool has_failed_test;
} MbDbtExit;

static inline void mb_dbt_exit_clear(MbDbtExit *exit)
{
    g_clear_error(&exit->failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbDbtExit, mb_dbt_exit_clear)

/* What the commands of a run have in common. */
MbInvocation mb_dbt_invocation_of(const MbRunOptions *options);

/* Of `recording` it takes only the callbacks and who started it. An error is the ledger's. */
bool mb_dbt_launch(const MbRunOptions *options, GStrv argv, MbDbtRecording recording,
                   MbDbtExit *exit, GError **error);

/* Has dbt rebuild the MbModel of unbatched `tables`, and with `runs_tests` test them. */
bool mb_dbt_rebuild_tables(const MbRunOptions *options, const GPtrArray *tables, bool runs_tests,
                           GError **error);

/* The same for the step's `between`, unless the run has done so already. */
bool mb_dbt_rebuild_between(MbWorker *worker, const MbStep *step, GError **error);
