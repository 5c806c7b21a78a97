#include "mbplan/import/import.h"
#include "cli/commands.h"
#include "mbplan/report/import.h"

/* Whether the import included a run of dbt. Only that shows that the manifest fits the target; an
 * export has its own `parsed` fact.
 */
static bool has_run_of_dbt(const MbImportSummary *summary)
{
    bool has = false;
    mb_foreach (const MbImportedModel, imported, summary->models) {
        has |= mb_imported_any(imported);
    }
    return has;
}

bool mb_cli_import(MbContext *context, GError **error)
{
    MbImportOptions options = {
        .project = context->project,
        .profiles_dir = context->invocation.profiles_dir,
        .now = context->clock.now,
        .paths = context->arguments->operands,
        .ledger_path = context->ledger_path,
    };
    g_autoptr(MbImportSummary) summary =
        mb_context_begin_writing(context, error) ? mb_import(&options, error) : NULL;
    if (summary == NULL) {
        return false;
    }
    if (has_run_of_dbt(summary)) {
        mb_context_accept_manifest(context);
    }
    if (mb_arguments_format_is(context->arguments, "json")) {
        mb_import_print_json(context->out, summary, context->clock.now, context->invocation.target);
    } else {
        mb_import_print_text(context->out, summary);
    }
    return true;
}
