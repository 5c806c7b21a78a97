#include "cli/actions.h"
#include "cli/commands.h"
#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/text.h"
#include "mbplan/report/gaps.h"

static bool check_rows(const MbContext *context, GError **error)
{
    return context->arguments->numbers[MB_FLAG_ROWS] <= MB_MAX_DIFFERING_ROWS ||
           mb_fail(error, MB_ERROR_INPUT, "--rows shows at most %s rows of each model",
                   mb_number(MB_MAX_DIFFERING_ROWS).text);
}

static bool print_result(MbContext *context, const GArray *diffs, GError **error)
{
    g_autoptr(MbSurvey) survey = mb_context_read_verdict(context, error);
    g_autoptr(MbGaps) found =
        survey != NULL ? mb_gaps_find(survey, mb_context_range(context), error) : NULL;
    if (found == NULL) {
        return false;
    }
    if (mb_arguments_format_is(context->arguments, "json")) {
        mb_gaps_print_json(context->out, survey, found, NULL, diffs, &context->invocation);
    } else {
        if (!mb_arguments_has(context->arguments, MB_FLAG_SELECT)) {
            mb_unwatched_print_text(context->out, context->project);
        }
        g_autofree char *repair_all = mb_context_repair_command(context, found);
        mb_gaps_print_text(context->out, survey, found, diffs, &context->invocation, repair_all);
    }
    bool needs_attention = found->gaps->len > 0;
    mb_foreach (const MbModelDiff, diff, diffs) {
        needs_attention |= diff->differences->len > 0;
    }
    mb_context_raise(context, needs_attention ? MB_EXIT_ATTENTION : MB_EXIT_FINE);
    return true;
}

/* What was found before an interrupt, or before the warehouse went away, is shown all the same. */
bool mb_cli_diff(MbContext *context, GError **error)
{
    const int64_t *numbers = context->arguments->numbers;
    MbDiffLimits limits = {numbers[MB_FLAG_BUDGET], numbers[MB_FLAG_MAX_BATCHES],
                           numbers[MB_FLAG_MAX_BYTES]};
    g_autoptr(GArray) diffs = NULL;
    if (!check_rows(context, error) || !mb_diff_check_limits(context->project, limits, error) ||
        !mb_watch_classics(context, &limits, error)) {
        return false;
    }
    if (mb_compare_selected(context, limits, &diffs, error)) {
        return print_result(context, diffs, error);
    }
    if (diffs != NULL && mb_diffs_compared(diffs) > 0) {
        print_result(context, diffs, NULL);
    }
    return false;
}
