#include "cli/actions.h"
#include "cli/commands.h"
#include "mbplan/report/answers.h"

bool mb_cli_adopt(MbContext *context, GError **error)
{
    g_autoptr(GArray) inspections =
        mb_watch_classics(context, NULL, error) ? mb_inspect(context, mb_adopt, error) : NULL;
    g_autoptr(MbLedger) ledger =
        inspections != NULL ? mb_context_read_ledger(context, error) : NULL;
    if (ledger == NULL) {
        return false;
    }
    if (mb_arguments_format_is(context->arguments, "json")) {
        mb_adopted_print_json(context->out, inspections, context->clock.now,
                              context->invocation.target);
    } else {
        mb_adopted_print_text(context->out, inspections, context->invocation.target);
    }
    mb_advise_on_gaps(context, ledger, NULL);
    return true;
}
