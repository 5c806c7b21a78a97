/* Prints a plan, for `plan` and `backfill`. */
#include "cli/actions.h"

#include "cli/terminal.h"
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/ledger/facts.h"
#include "mbplan/report/answers.h"
#include "mbplan/report/plan.h"
#include "mbplan/run/builders.h"
#include "mbplan/run/check/estimate.h"
#include "mbplan/run/compile.h"

static const MbDialect *choose_dialect(const MbContext *context, GError **error)
{
    const char *given = mb_arguments_text(context->arguments, MB_FLAG_DIALECT);
    const char *name = given != NULL ? given : context->project->target.type;
    if (name == NULL) {
        mb_fail(error, MB_ERROR_INPUT,
                "the project has no target to take SQL's dialect from; name one, as in --dialect "
                "postgres");
        return NULL;
    }
    return mb_dialect_find(name, error);
}

/* Remembered types are the target's, and mean nothing to another engine. */
static void forget_types(G_GNUC_UNUSED void *table, void *columns, G_GNUC_UNUSED void *unused)
{
    mb_foreach (MbColumn, column, (GArray *)columns) {
        column->type[0] = '\0';
    }
}

static void warn_of_tables_between(const MbPlan *plan)
{
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        if (step->between->len > 0) {
            g_autofree char *names = mb_models_names(step->model->between);
            mb_log(MB_LOG_WARNING,
                   "%s reads its parents through %s, which must be rebuilt first; --format shell "
                   "does that, and this script does not",
                   step->model->name, names);
        }
    }
}

static bool print_sql(const MbContext *context, MbLedger *ledger, const MbSurvey *survey,
                      const MbPlan *plan, GError **error)
{
    const MbDialect *dialect = choose_dialect(context, error);
    g_autoptr(GHashTable) known_columns =
        dialect != NULL ? mb_ledger_columns(ledger, context->invocation.target, error) : NULL;
    if (known_columns != NULL &&
        g_strcmp0(mb_dialect_name(dialect), context->project->target.type) != 0) {
        g_hash_table_foreach(known_columns, forget_types, NULL);
    }
    warn_of_tables_between(plan);
    MbScriptOptions options = {survey, dialect, known_columns, context->invocation.allow_create};
    return known_columns != NULL && mb_plan_print_sql(context->out, plan, &options, error);
}

static void print_dbt_commands(const MbContext *context, const MbPlan *plan)
{
    g_autoptr(GPtrArray) calls = mb_builders_calls(plan);
    g_auto(GStrv) commands = mb_builders_foreign_commands(&context->invocation, plan, calls);
    if (commands[0] != NULL) {
        mb_page_line(context->out, MB_TONE_PLAIN, "In dbt's words:");
    }
    for (char **command = commands; *command != NULL; command++) {
        mb_page_command(context->out, 2, *command);
    }
}

static void warn_of_refusals(const MbPlan *plan)
{
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        g_autoptr(GError) refusal = NULL;
        const MbBuilder *builder = mb_builder_of(step->model);
        if (builder->check != NULL && !builder->check(step, &refusal)) {
            mb_log(MB_LOG_WARNING, "%s%s: %s", step->model->name,
                   builder->program != NULL ? " gets no dbt command" : "", refusal->message);
        }
        if (mb_model_is_classic(step->model) && !mb_model_is_direct(step->model)) {
            mb_log(MB_LOG_WARNING,
                   "%s is a classic incremental model, so without --direct it is skipped and its "
                   "children are held",
                   step->model->name);
        }
    }
}

static void print_text(const MbContext *context, const MbPlan *plan, const GArray *estimates,
                       bool is_backfill)
{
    mb_plan_print_text(context->out, plan, context->invocation.target);
    if (context->project->dbt != NULL) {
        print_dbt_commands(context, plan);
    }
    if (estimates != NULL && plan->batches > 0) {
        mb_estimates_print_text(context->out, estimates);
    }
    bool builds_any = false;
    uint64_t added = MB_FLAG_BIT(MB_FLAG_EXECUTE);
    bool only_classics = true;
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        only_classics &= mb_model_is_classic(step->model);
        builds_any |= !mb_model_is_tracked(step->model);
    }
    if (is_backfill && builds_any) {
        bool lacks_direct = only_classics && !context->invocation.direct;
        added |= lacks_direct ? MB_FLAG_BIT(MB_FLAG_DIRECT) : 0;
        g_autofree char *command = mb_context_backfill_command(context, added);
        mb_page_line(context->out, MB_TONE_PLAIN,
                     "To build %s, add %s--execute:", plan->batches == 1 ? "it" : "them",
                     lacks_direct ? "--direct and " : "");
        mb_page_command(context->out, 2, command);
    }
}

bool mb_preview(MbContext *context, GError **error)
{
    const MbArguments *arguments = context->arguments;
    if (mb_arguments_has(arguments, MB_FLAG_DIALECT) && choose_dialect(context, error) == NULL) {
        return false;
    }
    MbRequest request = mb_context_request(context);
    g_autoptr(MbLedger) ledger = mb_context_read_ledger(context, error);
    g_autoptr(MbSurvey) survey = ledger != NULL ? mb_context_survey(context, ledger, error) : NULL;
    g_autoptr(MbPlan) plan = survey != NULL ? mb_plan_make(survey, &request, NULL, error) : NULL;
    if (plan == NULL) {
        return false;
    }
    bool estimates_direct =
        mb_arguments_has(arguments, MB_FLAG_ESTIMATE) && context->invocation.direct;
    if ((mb_arguments_format_is(arguments, "sql") || estimates_direct) &&
        !mb_plan_compile(context->compiler, context->project, plan, NULL, error)) {
        return false;
    }
    g_autoptr(GArray) estimates = NULL;
    if (mb_arguments_has(arguments, MB_FLAG_ESTIMATE)) {
        estimates = mb_estimate(context->project, plan, request.coalesce, error);
        if (estimates == NULL) {
            return false;
        }
        mb_foreach (const MbEstimate, estimate, estimates) {
            mb_context_complain(context, estimate->step->model->name, estimate->error);
        }
    }
    mb_terminal_log_each(MB_LOG_NOTICE, plan->notices);
    mb_terminal_log_each(MB_LOG_WARNING, plan->warnings);
    warn_of_refusals(plan);
    mb_advise_on_downstream(context, plan, false);
    if (mb_arguments_format_is(arguments, "text")) {
        print_text(context, plan, estimates, request.backfill);
        return true;
    }
    if (plan->left_out > 0) {
        mb_log(MB_LOG_NOTICE, "--max-batches leaves out %s",
               mb_count(plan->left_out, "more batch", "more batches").text);
    }
    if (mb_arguments_format_is(arguments, "sql")) {
        return print_sql(context, ledger, survey, plan, error);
    }
    if (mb_arguments_format_is(arguments, "shell")) {
        bool is_away = mb_arguments_has(arguments, MB_FLAG_PROJECT_DIR);
        mb_plan_print_shell(context->out, plan, &context->invocation,
                            is_away ? context->project->dir : NULL);
    } else {
        mb_plan_print_json(context->out, plan, estimates, context->clock.now, &context->invocation);
    }
    return true;
}
