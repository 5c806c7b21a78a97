#include "cli/commands.h"
#include "cli/execute.h"

bool mb_cli_run(MbContext *context, GError **error)
{
    return mb_execute(context, error);
}
