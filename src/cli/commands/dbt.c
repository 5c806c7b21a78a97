#include "cli/actions.h"
#include "cli/commands.h"
#include "mbplan/run/watch_dbt.h"

static MbLedger *open_ledger(const char *dir, void *context, GError **error)
{
    mb_context_locate_ledger(context, dir);
    return mb_context_write_ledger(context, error);
}

static void catch_up(void *watch)
{
    mb_dbt_watch_catch_up(watch);
}

bool mb_cli_dbt(MbContext *context, GError **error)
{
    const MbArguments *arguments = context->arguments;
    g_auto(MbDbtLaunch) launch =
        mb_dbt_launch_new(arguments->rest, mb_arguments_text(arguments, MB_FLAG_TARGET),
                          mb_arguments_text(arguments, MB_FLAG_PROJECT_DIR),
                          mb_arguments_text(arguments, MB_FLAG_PROFILES_DIR));
    g_autoptr(MbDbtWatch) watch = mb_dbt_watch_new(&launch, context->clock, open_ledger, context);
    g_auto(GStrv) argv = mb_dbt_launch_argv(&launch);
    int status = 0;
    if (!mb_foreground_run(argv, launch.environment, catch_up, watch, &status, error)) {
        g_prefix_error(error, "cannot run dbt (MBPLAN_DBT can say where it is): ");
        return false;
    }
    mb_dbt_watch_end(watch, status == 0);
    context->status = (MbExit)status;
    return true;
}
