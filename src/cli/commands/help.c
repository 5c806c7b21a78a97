#include "cli/syntax/help.h"
#include "cli/commands.h"

bool mb_cli_help(MbContext *context, GError **error)
{
    const MbArguments *arguments = context->arguments;
    const MbCommand *command = NULL;
    if (arguments->operands->len > 0) {
        command = mb_command_find(arguments->commands, arguments->operands->pdata[0], error);
        if (command == NULL) {
            return false;
        }
    }
    if (mb_arguments_format_is(arguments, "man")) {
        return mb_man_print(context->out, arguments->commands, error);
    }
    mb_help_print(context->out, arguments->commands, command);
    return true;
}
