#include "cli/commands.h"
#include "cli/preview.h"

bool mb_cli_plan(MbContext *context, GError **error)
{
    return mb_preview(context, error);
}
