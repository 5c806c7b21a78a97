#include "cli/commands.h"
#include "mbplan/ledger/exchange.h"

bool mb_cli_export(MbContext *context, GError **error)
{
    g_autoptr(MbLedger) ledger = mb_context_read_ledger(context, error);
    return ledger != NULL && mb_ledger_export(ledger, context->out->file, error);
}
