#include "cli/actions.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "mbplan/base/error.h"
#include "mbplan/report/answers.h"

static bool check_execute(const MbArguments *arguments, GError **error)
{
    if (mb_arguments_format_is(arguments, "sql") || mb_arguments_format_is(arguments, "shell")) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "--format %s prints a script, and --execute builds the batches itself; "
                       "leave out one of them",
                       mb_arguments_text(arguments, MB_FLAG_FORMAT));
    }
    return !mb_arguments_has(arguments, MB_FLAG_DIALECT) ||
           mb_fail(error, MB_ERROR_INPUT,
                   "--execute always speaks the target's dialect; leave out --dialect");
}

static bool check_estimate(const MbArguments *arguments, GError **error)
{
    if (mb_arguments_has(arguments, MB_FLAG_EXECUTE)) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "--estimate runs nothing, and --execute builds the batches; leave out one "
                       "of them");
    }
    return mb_arguments_format_is(arguments, "text") || mb_arguments_format_is(arguments, "json") ||
           mb_fail(error, MB_ERROR_INPUT, "--estimate prints text or json; leave out --format %s",
                   mb_arguments_text(arguments, MB_FLAG_FORMAT));
}

/* A model that could not be verified leaves the plan in doubt, so none is made. */
static bool verify(MbContext *context, GError **error)
{
    g_autoptr(GArray) verified = mb_inspect(context, mb_verify, error);
    if (verified == NULL) {
        return false;
    }
    if (context->status != MB_EXIT_FINE) {
        return mb_fail(error,
                       context->status == MB_EXIT_BAD_INPUT ? MB_ERROR_INPUT : MB_ERROR_REFUSED,
                       "not every model could be verified, so nothing was planned; mend that, "
                       "--exclude those models, or leave out --verify");
    }
    if (!mb_terminal_is_quiet()) {
        mb_verified_print_text(mb_terminal_lock(), verified);
        mb_terminal_unlock();
    }
    return true;
}

bool mb_cli_backfill(MbContext *context, GError **error)
{
    const MbArguments *arguments = context->arguments;
    bool execute = mb_arguments_has(arguments, MB_FLAG_EXECUTE);
    if ((mb_arguments_has(arguments, MB_FLAG_ESTIMATE) && !check_estimate(arguments, error)) ||
        (execute && !check_execute(arguments, error)) ||
        (mb_arguments_has(arguments, MB_FLAG_VERIFY) && !verify(context, error))) {
        return false;
    }
    return execute ? mb_execute(context, error) : mb_preview(context, error);
}
