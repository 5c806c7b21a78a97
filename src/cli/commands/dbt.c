#include "cli/actions.h"
#include "cli/actions/interrupt.h"
#include "cli/commands.h"
#include "cli/sharing.h"
#include "mbplan/run/around_dbt/watch.h"

static MbLedger *open_ledger(const char *dir, void *context, GError **error)
{
    mb_context_locate_ledger(context, dir);
    return mb_context_write_ledger(context, error);
}

static void catch_up(void *watch)
{
    mb_dbt_watch_catch_up(watch);
}

/* Whoever has stopped dbt does not want to wait for counts. */
static void finish(MbDbtWatch *watch, MbForegroundEnd end)
{
    MbInterrupt interrupt;
    if (end.was_signalled || !mb_interrupt_watch(&interrupt, NULL)) {
        g_autoptr(GCancellable) stopped = g_cancellable_new();
        g_cancellable_cancel(stopped);
        mb_dbt_watch_end(watch, end.status == 0, stopped);
        return;
    }
    mb_dbt_watch_end(watch, end.status == 0, interrupt.stop);
    mb_interrupt_end(&interrupt);
}

bool mb_cli_dbt(MbContext *context, GError **error)
{
    const MbArguments *arguments = context->arguments;
    g_auto(MbDbtLaunch) launch =
        mb_dbt_launch_new(arguments->rest, mb_arguments_text(arguments, MB_FLAG_TARGET),
                          mb_arguments_text(arguments, MB_FLAG_PROJECT_DIR),
                          mb_arguments_text(arguments, MB_FLAG_PROFILES_DIR));
    MbDbtWatchOptions options = {&context->clock,
                                 mb_arguments_text(arguments, MB_FLAG_LEDGER),
                                 {mb_context_begin_sharing, context},
                                 open_ledger};
    g_autoptr(MbDbtWatch) watch = mb_dbt_watch_new(&launch, options);
    g_auto(GStrv) argv = mb_dbt_launch_argv(&launch);
    MbForegroundEnd end = {0};
    if (!mb_foreground_run(argv, launch.environment, catch_up, watch, &end, error)) {
        g_prefix_error(error, "cannot run dbt (MBPLAN_DBT can say where it is): ");
        return false;
    }
    finish(watch, end);
    context->status = (MbExit)end.status;
    return true;
}
