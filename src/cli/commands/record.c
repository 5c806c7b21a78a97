#include "cli/commands.h"
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/plan/load/staleness.h"
#include "mbplan/plan/load/survey.h"
#include "mbplan/report/document.h"
#include "mbplan/report/words.h"
#include "mbplan/time/parse.h"

static MbEntryStatus status_named(const char *name)
{
    MbEntryStatus status = MB_ENTRY_SUCCESS;
    while (!g_str_equal(mb_entry_status_name(status), name)) {
        status++;
    }
    return status;
}

static bool check_needed(const MbArguments *arguments, GError **error)
{
    static const MbFlag needed[] = {MB_FLAG_START, MB_FLAG_END, MB_FLAG_STATUS};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (!mb_arguments_has(arguments, needed[i])) {
            return mb_fail(error, MB_ERROR_INPUT,
                           "record needs --%s: mbplan record MODEL --start TIME --end TIME "
                           "--status success|failed|stale|accepted",
                           mb_flags[needed[i]].name);
        }
    }
    return true;
}

static bool check_details(const MbArguments *arguments, MbEntryStatus status, GError **error)
{
    bool is_work = status == MB_ENTRY_SUCCESS || status == MB_ENTRY_FAILED;
    const char *reason = mb_arguments_text(arguments, MB_FLAG_REASON);
    if (mb_arguments_has(arguments, MB_FLAG_ROWS) && !is_work) {
        return mb_fail(error, MB_ERROR_INPUT, "--rows goes with --status success or failed");
    }
    if (mb_arguments_has(arguments, MB_FLAG_ERROR) && status != MB_ENTRY_FAILED) {
        return mb_fail(error, MB_ERROR_INPUT, "--error goes with --status failed");
    }
    if (reason != NULL && is_work) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "--reason goes with --status accepted or stale; a failure takes --error");
    }
    g_autofree char *words = g_strstrip(g_strdup(reason != NULL ? reason : ""));
    if (status == MB_ENTRY_ACCEPTED && words[0] == '\0') {
        return mb_fail(error, MB_ERROR_INPUT,
                       "--status accepted needs --reason, so that whoever finds the hole later "
                       "knows why it stays");
    }
    return true;
}

static bool read_as_of(const MbContext *context, const MbModel *model, MbTime *as_of,
                       GError **error)
{
    const char *text = mb_arguments_text(context->arguments, MB_FLAG_AS_OF);
    *as_of = context->clock.now;
    if (text != NULL && !mb_time_parse(text, model->grid.zone, context->clock.now, as_of, error)) {
        g_prefix_error(error, "--as-of: ");
        return false;
    }
    if (*as_of > context->clock.now) {
        mb_log(MB_LOG_WARNING,
               "--as-of %s is in the future, so it outranks what is recorded before then", text);
    }
    return true;
}

static MbEntry *entry_from_flags(const MbContext *context, const MbModel *model, GError **error)
{
    const MbArguments *arguments = context->arguments;
    MbEntryStatus status = status_named(mb_arguments_text(arguments, MB_FLAG_STATUS));
    MbWindow asked;
    MbTime as_of = 0;
    if (!check_details(arguments, status, error) ||
        !mb_range_resolve(mb_context_range(context), model, context->clock.now, &asked, error) ||
        !read_as_of(context, model, &as_of, error)) {
        return NULL;
    }
    MbWindow window = mb_grid_widen(&model->grid, asked);
    if (!mb_window_equal(window, asked)) {
        mb_log(MB_LOG_NOTICE, "%s: the range was widened to whole batches", model->name);
    }
    if (status == MB_ENTRY_SUCCESS && as_of < window.end) {
        mb_log(MB_LOG_NOTICE, "%s: the work started at %s, so batches that end later are partial",
               model->name, mb_zone_format(model->grid.zone, as_of).text);
    }
    MbEntry *entry = mb_entry_new(window, status, MB_ORIGIN_RECORD, as_of);
    entry->note = g_strdup(
        mb_arguments_text(arguments, status == MB_ENTRY_FAILED ? MB_FLAG_ERROR : MB_FLAG_REASON));
    if (mb_arguments_has(arguments, MB_FLAG_ROWS)) {
        entry->rows = arguments->numbers[MB_FLAG_ROWS];
    }
    return entry;
}

static bool add(const MbContext *context, MbLedger *ledger, MbSeries series, MbEntry *entry,
                GError **error)
{
    if (mb_arguments_has(context->arguments, MB_FLAG_AS_OF)) {
        return mb_ledger_add(ledger, series, entry, NULL, error);
    }
    return mb_ledger_add_own(ledger, series, entry, error);
}

static void confirm(const MbContext *context, const MbModel *model, const MbEntry *entry)
{
    const char *status = mb_entry_status_name(entry->status);
    if (mb_arguments_format_is(context->arguments, "json")) {
        json_t *recorded = mb_document_batches(model, entry->window);
        json_object_set_new(recorded, "status", json_string(status));
        json_object_set_new(recorded, "as_of", mb_document_time(entry->as_of));
        MbDocument document =
            mb_document_open(context->out, context->clock.now, context->invocation.target);
        mb_document_field(&document, "recorded", recorded);
        mb_document_close(&document);
        return;
    }
    g_autofree char *name = mb_words_model(model);
    g_autofree char *range = mb_words_batches(model, entry->window);
    mb_page_line(context->out, MB_TONE_PLAIN, "Recorded %s %s, as %s on target %s.", name, range,
                 status, context->invocation.target);
}

bool mb_cli_record(MbContext *context, GError **error)
{
    const MbModel *model = mb_context_operand_model(context, error);
    if (model == NULL || !check_needed(context->arguments, error)) {
        return false;
    }
    g_autoptr(MbEntry) entry = entry_from_flags(context, model, error);
    g_autoptr(MbLedger) ledger = entry != NULL ? mb_context_write_ledger(context, error) : NULL;
    MbSeries series = mb_series(context->project, model);
    if (ledger == NULL || !mb_ledger_begin(ledger, error) ||
        !mb_ledger_end(ledger, add(context, ledger, series, entry, error), error)) {
        return false;
    }
    mb_staleness_settle(ledger, context->project);
    confirm(context, model, entry);
    return true;
}
