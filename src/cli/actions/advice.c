/* What to do after a run. */
#include "cli/actions.h"

#include "cli/terminal.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/plan/commands/remainder.h"
#include "mbplan/report/gaps.h"

/* A hint is pasted where the command was typed, which need not be the project's folder. */
static MbInvocation invocation_here(const MbContext *context)
{
    MbInvocation invocation = context->invocation;
    invocation.project_dir = mb_arguments_text(context->arguments, MB_FLAG_PROJECT_DIR);
    return invocation;
}

/* The same command would only be refused again. `gaps` knows the vars, and what a hold awaits. */
static bool is_for_gaps_to_say(const MbPlan *outcome)
{
    bool is = outcome->leaves_gaps;
    mb_foreach_ptr (const MbStep, step, outcome->steps) {
        is |= step->lacking_vars != NULL;
    }
    return is;
}

bool mb_advise_resuming(const MbContext *context, const MbSurvey *before, const MbPlan *outcome,
                        bool interrupted)
{
    MbRequest request = mb_context_request(context);
    bool has_range = mb_range_is_given(request.range);
    if (request.due ||
        (!request.backfill && !has_range && !interrupted && outcome->left_out == 0)) {
        return false; /* What a regular run leaves is a gap, or is for the next one. */
    }
    if (!interrupted && outcome->left_out == 0 && is_for_gaps_to_say(outcome)) {
        return false;
    }
    MbInvocation invocation = invocation_here(context);
    g_auto(MbRemainder) remainder = mb_remainder_of(outcome, before, request, &invocation);
    GPtrArray *commands = remainder.commands;
    if (!remainder.is_unknown && commands->len == 0) {
        return false;
    }
    bool is_repair = request.backfill && (request.only_gaps || !has_range);
    if (remainder.is_unknown || (is_repair && !remainder.includes_fed)) {
        g_ptr_array_set_size(commands, 0);
        g_ptr_array_add(commands, mb_context_repair_command(context, NULL));
    }
    bool needs_fixing = !interrupted && context->status != MB_EXIT_FINE;
    mb_terminal_hint(
        "%s still to build. %s:", mb_count(remainder.batches, "batch is", "batches are").text,
        needs_fixing ? "Once the cause is fixed, pick up what is left" : "To pick up what is left");
    mb_foreach_ptr (const char, command, commands) {
        mb_terminal_hint_command(command);
    }
    return true;
}

/* Whether to suggest --downstream: not if it was given, if the plan leaves gaps, or if a step has
 * an error. */
static bool would_downstream_help(const MbContext *context, const MbPlan *plan)
{
    bool would = !plan->leaves_gaps && !mb_context_request(context).downstream;
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        would &= step->error == NULL;
    }
    return would;
}

void mb_advise_on_downstream(const MbContext *context, const MbPlan *plan, bool has_run)
{
    g_autoptr(GPtrArray) plain = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    mb_foreach_ptr (MbModel, table, plan->downstream) {
        g_ptr_array_add(mb_model_is_plain_table(table) ? plain : others, table);
    }
    g_autofree char *plain_names = mb_models_names(plain);
    g_autofree char *other_names = mb_models_names(others);
    MbLogLevel level = has_run ? MB_LOG_WARNING : MB_LOG_NOTICE;
    const char *remedy =
        has_run ? "; --downstream does that with the repair" : "; --downstream rebuilds them too";
    if (plain->len > 0) {
        mb_log(level, "%s out of date until dbt next builds %s: %s%s",
               has_run ? "now" : "this leaves tables", plain->len == 1 && has_run ? "it" : "them",
               plain_names, would_downstream_help(context, plan) ? remedy : "");
    }
    if (others->len > 0) {
        mb_log(level,
               "%s may miss the repaired rows, even after dbt's next run; see to that in dbt",
               other_names);
    }
}

void mb_advise_on_gaps(const MbContext *context, MbLedger *ledger, const MbSurvey *unchanged)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MbSurvey) fresh =
        unchanged == NULL ? mb_context_survey(context, ledger, &error) : NULL;
    const MbSurvey *survey = unchanged != NULL ? unchanged : fresh;
    g_autoptr(MbGaps) found = survey != NULL ? mb_gaps_find(survey, (MbRange){0}, &error) : NULL;
    if (found == NULL) {
        mb_log(MB_LOG_WARNING, "cannot tell whether gaps remain: %s", error->message);
        return;
    }
    const MbGap *oldest = NULL;
    mb_foreach (const MbGap, gap, found->gaps) {
        oldest = oldest == NULL || gap->window.start < oldest->window.start ? gap : oldest;
    }
    if (oldest != NULL) {
        MbInvocation invocation = invocation_here(context);
        g_autofree char *command = mb_pasteable_command(&invocation, "gaps", NULL);
        mb_terminal_hint("%s (%s), starting with %s %s. For the details and the repair:",
                         mb_count(found->gaps->len, "gap remains", "gaps remain").text,
                         mb_count(mb_gaps_tally(found).batches, "batch", "batches").text,
                         oldest->model->name,
                         mb_grid_label(&oldest->model->grid, oldest->window.start).text);
        mb_terminal_hint_command(command);
    }
}
