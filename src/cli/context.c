#include "context.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/load/project.h"
#include "mbplan/plan/load/low_volume.h"
#include "mbplan/plan/load/retries.h"
#include "mbplan/plan/load/survey.h"
#include "mbplan/time/parse.h"
#include "mbplan/verify/expiry.h"
#include "mbplan/verify/reader/choose.h"
#include "terminal.h"

MbExit mb_exit_for(const GError *error)
{
    return g_error_matches(error, MB_ERROR, MB_ERROR_INPUT) ? MB_EXIT_BAD_INPUT : MB_EXIT_COULD_NOT;
}

void mb_context_clear(MbContext *context)
{
    g_clear_pointer(&context->models, g_ptr_array_unref);
    g_clear_pointer(&context->parents, g_ptr_array_unref);
    g_clear_pointer(&context->project, mb_project_free);
    g_clear_pointer(&context->ledger_path, g_free);
    g_clear_pointer(&context->compiler, mb_compiler_free);
    g_clear_pointer(&context->store.sharing, mb_sharing_free);
    g_clear_error(&context->store.trouble);
}

void mb_context_locate_ledger(MbContext *context, const char *dir)
{
    const char *given = mb_arguments_text(context->arguments, MB_FLAG_LEDGER);
    g_free(context->ledger_path);
    context->ledger_path = mb_project_ledger_path(dir, given);
}

void mb_context_raise(MbContext *context, MbExit status)
{
    context->status = MAX(context->status, status);
}

void mb_context_complain(MbContext *context, const char *name, const GError *trouble)
{
    if (trouble != NULL) {
        g_autofree char *prefix = g_strconcat(name, ": ", NULL);
        g_autofree char *named = g_strconcat(prefix, trouble->message, NULL);
        mb_terminal_error(g_str_has_prefix(trouble->message, prefix) ? trouble->message : named);
        mb_context_raise(context, mb_exit_for(trouble));
    }
}

const MbModel *mb_context_select_operand(MbContext *context, GError **error)
{
    const MbModel *model =
        mb_project_model(context->project, context->arguments->operands->pdata[0], error);
    if (model != NULL) {
        g_ptr_array_set_size(context->models, 0);
        g_ptr_array_add(context->models, (void *)model);
    }
    return model;
}

MbRange mb_context_range(const MbContext *context)
{
    return (MbRange){mb_arguments_text(context->arguments, MB_FLAG_START),
                     mb_arguments_text(context->arguments, MB_FLAG_END)};
}

MbRequest mb_context_request(const MbContext *context)
{
    const MbArguments *arguments = context->arguments;
    return (MbRequest){
        .backfill = g_str_equal(arguments->command->name, "backfill"),
        .range = mb_context_range(context),
        .only_gaps = mb_arguments_has(arguments, MB_FLAG_ONLY_GAPS),
        .outdated = context->invocation.outdated,
        .allow_shrink = context->invocation.allow_shrink,
        .downstream = context->invocation.downstream,
        .is_for_script =
            mb_arguments_format_is(arguments, "sql") || mb_arguments_format_is(arguments, "shell"),
        .parents = context->parents,
        .full_refresh = mb_arguments_has(arguments, MB_FLAG_FULL_REFRESH),
        .catchup = mb_arguments_has(arguments, MB_FLAG_CATCHUP),
        .due = mb_arguments_has(arguments, MB_FLAG_DUE),
        .has_lookback = mb_arguments_has(arguments, MB_FLAG_LOOKBACK),
        .lookback = (int)arguments->numbers[MB_FLAG_LOOKBACK],
        .coalesce = context->invocation.coalesce,
        .newest_first = mb_arguments_has(arguments, MB_FLAG_NEWEST_FIRST),
        .max_batches = arguments->numbers[MB_FLAG_MAX_BATCHES],
    };
}

bool mb_context_check_target(const MbContext *context, GError **error)
{
    g_autoptr(MbReader) reader = mb_project_reader(context->project, true, NULL, error);
    return reader != NULL;
}

static MbLedger *open_ledger(const MbContext *context, MbLedgerMode mode, GError **error)
{
    g_autoptr(MbLedger) ledger = mb_ledger_open(context->ledger_path, mode, error);
    if (ledger != NULL && context->store.sharing != NULL) {
        mb_sharing_attach(context->store.sharing, ledger);
    }
    bool ok =
        ledger != NULL && (context->project == NULL ||
                           mb_freeze_expired(ledger, context->project, context->clock.now, error));
    return ok ? g_steal_pointer(&ledger) : NULL;
}

MbLedger *mb_context_read_ledger(const MbContext *context, GError **error)
{
    return open_ledger(context, MB_LEDGER_READ, error);
}

bool mb_context_begin_writing(MbContext *context, GError **error)
{
    const GError *trouble = context->store.trouble;
    if (trouble != NULL && !context->arguments->command->takes_the_rest) {
        return mb_fail(error, trouble->code, "%s", trouble->message);
    }
    context->store.is_owed = context->store.sharing != NULL;
    return true;
}

MbLedger *mb_context_write_ledger(MbContext *context, GError **error)
{
    if (!mb_context_begin_writing(context, error)) {
        return NULL;
    }
    if (context->clock.frozen && context->clock.now > g_get_real_time()) {
        mb_log(MB_LOG_WARNING,
               "--now %s is in the future, so the ledger may call batches done that have not ended",
               mb_time_iso(context->clock.now).text);
    }
    MbLedger *ledger = open_ledger(context, MB_LEDGER_WRITE, error);
    MbManifestCheck manifest = context->manifest;
    if (ledger != NULL && manifest.vars != NULL &&
        (!manifest.is_in_doubt || context->arguments->command->accepts_manifest)) {
        mb_manifest_remember(ledger, context->project, manifest.vars, context->clock.now);
    }
    return ledger;
}

void mb_context_accept_manifest(const MbContext *context)
{
    g_autoptr(MbLedger) ledger = context->manifest.vars != NULL
                                     ? mb_ledger_open(context->ledger_path, MB_LEDGER_WRITE, NULL)
                                     : NULL;
    if (ledger != NULL) {
        mb_manifest_remember(ledger, context->project, context->manifest.vars, context->clock.now);
    }
}

MbSurvey *mb_context_survey(const MbContext *context, MbLedger *ledger, GError **error)
{
    /* --verify may have learnt of an expiry since the ledger was opened. */
    if (!mb_freeze_expired(ledger, context->project, context->clock.now, error)) {
        return NULL;
    }
    g_autoptr(MbSurvey) survey =
        mb_survey_read(ledger, context->project, context->models, context->clock.now, error);
    bool ok = survey != NULL && (!mb_arguments_has(context->arguments, MB_FLAG_DUE) ||
                                 mb_survey_read_retries(survey, ledger, error));
    return ok ? g_steal_pointer(&survey) : NULL;
}

MbSurvey *mb_context_read_survey(const MbContext *context, GError **error)
{
    g_autoptr(MbLedger) ledger = mb_context_read_ledger(context, error);
    return ledger != NULL ? mb_context_survey(context, ledger, error) : NULL;
}

MbSurvey *mb_context_read_verdict(const MbContext *context, GError **error)
{
    g_autoptr(MbLedger) ledger = mb_context_read_ledger(context, error);
    g_autoptr(MbSurvey) survey = ledger != NULL ? mb_context_survey(context, ledger, error) : NULL;
    return survey != NULL && mb_survey_read_volumes(survey, ledger, error)
               ? g_steal_pointer(&survey)
               : NULL;
}

static char *as_backfill(const MbContext *context, uint64_t added, const char *vars)
{
    /* That limit is on what a diff compares, and not on what is then repaired. */
    bool is_diff = mb_command_takes(context->arguments->command, MB_FLAG_BUDGET);
    GString *command = mb_arguments_repeat(context->arguments, "backfill", added,
                                           MB_FLAG_BIT(MB_FLAG_VARS) |
                                               (is_diff ? MB_FLAG_BIT(MB_FLAG_MAX_BATCHES) : 0));
    mb_pasteable_append_vars(command,
                             context->invocation.vars != NULL ? context->invocation.vars : vars);
    if (!mb_arguments_has(context->arguments, MB_FLAG_TARGET)) {
        mb_text_append_flag(command, "target", context->invocation.target);
    }
    return g_string_free(command, FALSE);
}

char *mb_context_backfill_command(const MbContext *context, uint64_t added)
{
    return as_backfill(context, added, NULL);
}

char *mb_context_repair_command(const MbContext *context, const MbGaps *gaps)
{
    uint64_t added = MB_FLAG_BIT(MB_FLAG_EXECUTE);
    if (mb_range_is_given(mb_context_range(context))) {
        added |= MB_FLAG_BIT(MB_FLAG_ONLY_GAPS);
    }
    if (gaps != NULL && mb_gaps_need_direct(gaps)) {
        added |= MB_FLAG_BIT(MB_FLAG_DIRECT);
    }
    bool has_proposals = gaps != NULL && gaps->backfills->len > 0;
    return as_backfill(context, added,
                       has_proposals ? g_array_index(gaps->backfills, MbProposal, 0).vars : NULL);
}
