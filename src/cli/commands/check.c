#include "mbplan/run/check/check.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "mbplan/dbt/process/errand.h"
#include "mbplan/report/answers.h"

static bool can_ask_dbt(const MbDbtProject *dbt)
{
    return dbt != NULL && dbt->connect != MB_CONNECT_DRIVER && mb_dbt_is_installed(dbt);
}

static bool can_look(const MbProject *project)
{
    return project->target.type != NULL || can_ask_dbt(project->dbt);
}

/* What is wrong with a classic model that is not watched is no problem of the project's. */
static GArray *check_incrementals(MbContext *context, GError **error)
{
    const MbProject *project = context->project;
    MbInspectOptions options = {project, context->models, .clock = context->clock};
    bool is_of_all = !mb_arguments_has(context->arguments, MB_FLAG_SELECT);
    g_autoptr(GArray) incrementals =
        mb_check_incrementals(&options, context->compiler, is_of_all, can_look(project));
    return project->dbt == NULL || mb_context_drop_unwatched(context, error)
               ? g_steal_pointer(&incrementals)
               : NULL;
}

bool mb_cli_check(MbContext *context, GError **error)
{
    mb_terminal_log_each(MB_LOG_WARNING, context->project->warnings);
    g_autoptr(GArray) incrementals = check_incrementals(context, error);
    if (incrementals == NULL) {
        return false;
    }
    g_autoptr(MbLedger) ledger = mb_context_read_ledger(context, error);
    bool is_sound = ledger != NULL && mb_ledger_check(ledger, error);
    g_autoptr(MbSurvey) survey = is_sound ? mb_context_survey(context, ledger, error) : NULL;
    if (survey == NULL || !mb_check_commands(survey, error)) {
        return false;
    }
    g_autofree char *target_flags = mb_pasteable_flags(&context->invocation);
    g_autoptr(GArray) tables = can_look(context->project)
                                   ? mb_check_tables(survey, target_flags, error)
                                   : g_array_new(FALSE, FALSE, sizeof(MbTableCheck));
    if (tables == NULL) {
        return false;
    }
    mb_foreach (const MbTableCheck, check, tables) {
        mb_context_complain(context, check->table->key, check->problem);
    }
    if (mb_arguments_format_is(context->arguments, "json")) {
        mb_check_print_json(context->out, survey, tables, incrementals);
    } else {
        mb_check_print_text(context->out, survey, tables, incrementals);
    }
    return true;
}
