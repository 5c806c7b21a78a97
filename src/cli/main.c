/* Parses the command line, runs the command, and turns its result into the exit status. */
#include "cli/syntax/help.h"
#include "commands.h"
#include "complete.h"
#include "mbplan/base/secret.h"
#include "sharing.h"
#include "terminal.h"

static bool dispatch(MbContext *context, GError **error)
{
    const MbArguments *arguments = context->arguments;
    if (mb_arguments_has(arguments, MB_FLAG_VERSION)) {
        mb_page_line(context->out, MB_TONE_PLAIN, "mbplan %s", MB_VERSION);
        return true;
    }
    if (mb_arguments_has(arguments, MB_FLAG_HELP)) {
        mb_help_print(context->out, mb_commands, arguments->command);
        return true;
    }
    return mb_context_load(context, error) && arguments->command->run(context, error);
}

int main(int argc, char **argv)
{
    if (argc > 1 && g_str_equal(argv[1], MB_COMPLETE_COMMAND)) {
        mb_complete(&(MbPage){.file = stdout}, mb_commands, argv + 2);
        return MB_EXIT_FINE;
    }
    mb_secret_register_environment();
    g_autoptr(GError) error = NULL;
    g_auto(MbArguments) arguments = {0};
    bool parsed = mb_arguments_parse(&arguments, mb_commands, argv + MIN(argc, 1), &error);
    g_auto(MbContext) context = {.arguments = &arguments, .out = mb_terminal_open(&arguments)};
    if (argc <= 1) {
        mb_help_print(mb_terminal_lock(), mb_commands, NULL);
        mb_terminal_unlock();
        return MB_EXIT_BAD_INPUT;
    }
    if (!parsed || !dispatch(&context, &error) || !mb_terminal_close(&error)) {
        mb_terminal_error(error->message);
        context.status = mb_exit_for(error);
    }
    mb_context_end_sharing(&context);
    /* The system takes a project's memory back far faster than it can be freed piece by piece. */
    static MbProject *volatile left_to_the_system;
    left_to_the_system = g_steal_pointer(&context.project);
    (void)left_to_the_system;
    return (int)context.status;
}
