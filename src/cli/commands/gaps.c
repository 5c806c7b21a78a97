#include "mbplan/report/gaps.h"
#include "cli/actions.h"
#include "cli/commands.h"
#include "mbplan/report/answers.h"

bool mb_cli_gaps(MbContext *context, GError **error)
{
    bool verify = mb_arguments_has(context->arguments, MB_FLAG_VERIFY);
    g_autoptr(GArray) verified = verify ? mb_inspect(context, mb_verify, error) : NULL;
    if (verify && verified == NULL) {
        return false;
    }
    MbRange range = mb_context_range(context);
    g_autoptr(MbSurvey) survey = mb_context_read_verdict(context, error);
    g_autoptr(MbGaps) found = survey != NULL ? mb_gaps_find(survey, range, error) : NULL;
    if (found == NULL) {
        return false;
    }
    if (mb_arguments_format_is(context->arguments, "json")) {
        mb_gaps_print_json(context->out, survey, found, verified, NULL, &context->invocation);
    } else {
        g_autofree char *repair_all = mb_context_repair_command(context, found);
        if (verify) {
            mb_verified_print_text(context->out, verified);
        }
        mb_gaps_print_text(context->out, survey, found, NULL, &context->invocation, repair_all);
    }
    mb_context_raise(context, found->gaps->len > 0 ? MB_EXIT_ATTENTION : MB_EXIT_FINE);
    return true;
}
