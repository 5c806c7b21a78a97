#include "mbplan/report/load/history.h"
#include "cli/commands.h"

enum {
    SHOWN_IN_TEXT = 20
};

bool mb_cli_history(MbContext *context, GError **error)
{
    const MbArguments *arguments = context->arguments;
    MbRange range = mb_context_range(context);
    const MbModel *model = mb_context_select_operand(context, error);
    if (model == NULL || !mb_range_check(range, context->models, context->clock.now, error)) {
        return false;
    }
    g_autoptr(MbLedger) ledger = mb_context_read_ledger(context, error);
    guint limit = (guint)arguments->numbers[MB_FLAG_LIMIT];
    g_auto(MbHistory) history = {.model = model, .now = context->clock.now, .limit = limit};
    if (ledger == NULL || !mb_history_read(&history, ledger, context->project, range, error)) {
        return false;
    }
    if (mb_arguments_format_is(arguments, "json")) {
        mb_history_print_json(context->out, &history, context->invocation.target);
    } else {
        history.limit = mb_arguments_has(arguments, MB_FLAG_LIMIT) ? limit : SHOWN_IN_TEXT;
        mb_history_print_text(context->out, &history, context->invocation.target);
    }
    return true;
}
