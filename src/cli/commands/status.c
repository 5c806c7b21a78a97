#include "mbplan/report/status.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "mbplan/base/error.h"

static int output_columns(void)
{
    const char *variable = g_getenv("COLUMNS");
    guint64 columns = 0;
    if (variable == NULL ||
        !g_ascii_string_to_unsigned(variable, 10, 1, G_MAXUINT16, &columns, NULL)) {
        columns = (guint64)mb_terminal_columns(stdout);
    }
    return MAX((int)columns, MB_STATUS_LEAST_COLUMNS);
}

static bool select_operand(MbContext *context, GError **error)
{
    const MbArguments *arguments = context->arguments;
    if (arguments->operands->len == 0) {
        return true;
    }
    if (mb_arguments_has(arguments, MB_FLAG_SELECT) ||
        mb_arguments_has(arguments, MB_FLAG_EXCLUDE)) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "status takes a MODEL, or --select and --exclude, but not both");
    }
    return mb_context_select_operand(context, error) != NULL;
}

bool mb_cli_status(MbContext *context, GError **error)
{
    if (!select_operand(context, error)) {
        return false;
    }
    MbRange range = mb_context_range(context);
    g_autoptr(MbSurvey) survey = mb_context_read_verdict(context, error);
    g_autoptr(MbGaps) gaps = survey != NULL ? mb_gaps_find(survey, range, error) : NULL;
    g_autofree MbWindow *windows = g_new(MbWindow, context->models->len);
    if (gaps == NULL || !mb_status_windows(survey, range, windows, error)) {
        return false;
    }
    MbStatus status = {.survey = survey,
                       .gaps = gaps,
                       .windows = windows,
                       .has_start = range.start != NULL,
                       .columns = output_columns()};
    if (mb_arguments_format_is(context->arguments, "json")) {
        mb_status_print_json(context->out, &status);
    } else {
        mb_status_print_text(context->out, &status);
    }
    return true;
}
