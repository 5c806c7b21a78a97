#include "cli/actions.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "mbplan/base/error.h"
#include "mbplan/project/settings/channel.h"
#include "mbplan/report/load/nightly.h"

/* A report goes out though it could not look at the warehouse, unless the user said stop. */
static bool go_on_after(GError **failure, const char *what, GError **error)
{
    if (g_error_matches(*failure, MB_ERROR, MB_ERROR_CANCELLED)) {
        return mb_fail_with(error, failure);
    }
    if (*failure != NULL) {
        g_autofree char *message = g_strdup_printf("cannot %s: %s", what, (*failure)->message);
        mb_terminal_error(message);
    }
    return true;
}

bool mb_cli_report(MbContext *context, GError **error)
{
    const MbArguments *arguments = context->arguments;
    bool notifies = mb_arguments_has(arguments, MB_FLAG_NOTIFY);
    g_autoptr(GPtrArray) channels = notifies ? mb_project_channels(context->project, error) : NULL;
    if (notifies && channels == NULL) {
        return false;
    }
    MbDiffLimits limits = {.duration = arguments->numbers[MB_FLAG_DIFF]};
    g_autoptr(GError) diff_error = NULL;
    mb_watch_classics(context, &limits, &diff_error);
    if (g_error_matches(diff_error, MB_ERROR, MB_ERROR_CANCELLED)) {
        return mb_fail_with(error, &diff_error);
    }
    g_autoptr(GError) verify_error = NULL;
    g_autoptr(GArray) verified = mb_arguments_has(arguments, MB_FLAG_VERIFY)
                                     ? mb_inspect(context, mb_verify, &verify_error)
                                     : NULL;
    if (!go_on_after(&verify_error, "verify", error)) {
        return false;
    }
    g_autoptr(GArray) diffs = NULL;
    if (mb_arguments_has(arguments, MB_FLAG_DIFF) && diff_error == NULL) {
        mb_compare_selected(context, limits, &diffs, &diff_error);
    }
    if (!go_on_after(&diff_error, "compare", error)) {
        return false;
    }
    g_autoptr(MbLedger) ledger = !mb_report_remembers(context)
                                     ? mb_context_read_ledger(context, error)
                                     : mb_context_write_ledger(context, error);
    g_autoptr(MbReport) report =
        ledger != NULL
            ? mb_report_gather(ledger, context->project, context->models, context->clock.now, error)
            : NULL;
    if (report == NULL) {
        return false;
    }
    report->verified = verified;
    report->verify_error = verify_error != NULL ? verify_error : context->store.trouble;
    report->diffs = diffs;
    report->diff_error = diff_error;
    MbExit by_gaps = report->gaps->gaps->len > 0 ? MB_EXIT_ATTENTION : MB_EXIT_FINE;
    context->status = mb_report_verify_failed(report) ? MB_EXIT_COULD_NOT : by_gaps;
    return mb_publish(context, ledger, report, channels, error);
}
