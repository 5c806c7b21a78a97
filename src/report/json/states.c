/* `status`, `history` and `record` as JSON: the states of a model's batches, and its entries. */
#include "mbplan/report/diff.h"
#include "mbplan/report/document.h"
#include "mbplan/report/history.h"
#include "mbplan/report/status.h"

static json_t *span_json(const MbModel *model, const MbBatchSpan *span)
{
    json_t *item = mb_document_batches(model, span->window);
    json_object_set_new(item, "state", json_string(mb_state_name(span->state)));
    json_object_set_new(item, "gap", json_boolean(span->is_gap));
    return item;
}

static json_t *model_json(const MbStatus *status, guint index)
{
    const MbModel *model = status->survey->models->pdata[index];
    g_autoptr(GArray) spans = mb_status_spans(status, index);
    int64_t by_state[MB_STATE_COUNT] = {0};
    int64_t in_gaps = 0;
    json_t *states = json_array();
    mb_foreach (const MbBatchSpan, span, spans) {
        int64_t batches = mb_grid_count(&model->grid, span->window);
        by_state[span->state] += batches;
        in_gaps += span->is_gap ? batches : 0;
        json_array_append_new(states, span_json(model, span));
    }
    json_t *counts = json_object();
    for (MbState state = 0; state < MB_STATE_COUNT; state++) {
        json_object_set_new(counts, mb_state_name(state), json_integer(by_state[state]));
    }
    json_t *object = mb_document_batches(model, status->windows[index]);
    json_object_set_new(object, "gap_batches", json_integer(in_gaps));
    json_object_set_new(object, "counts", counts);
    json_object_set_new(object, "compared",
                        mb_compared_json(mb_survey_compared(status->survey, model)));
    json_object_set_new(object, "states", states);
    return object;
}

void mb_status_print_json(const MbPage *page, const MbStatus *status)
{
    const MbSurvey *survey = status->survey;
    MbDocument document = mb_document_open(page, survey->now, survey->project->target.name);
    mb_document_open_list(&document, "models");
    for (guint i = 0; i < survey->models->len; i++) {
        mb_document_item(&document, model_json(status, i));
    }
    mb_document_close(&document);
}

static json_t *entry_json(const MbEntry *entry)
{
    bool failed = entry->status == MB_ENTRY_FAILED;
    json_t *item = json_object();
    json_object_set_new(item, "start", mb_document_time(entry->window.start));
    json_object_set_new(item, "end", mb_document_time(entry->window.end));
    json_object_set_new(item, "status", json_string(mb_entry_status_name(entry->status)));
    json_object_set_new(item, "as_of", mb_document_time(entry->as_of));
    json_object_set_new(item, "origin", json_string(mb_origin_name(entry->origin)));
    json_object_set_new(item, "rows", mb_document_count(mb_entry_rows(entry)));
    json_object_set_new(item, "stray_rows", mb_document_count(entry->stray_rows));
    json_object_set_new(item, "bytes_billed", mb_document_count(entry->bytes_billed));
    json_object_set_new(item, "seconds", mb_document_seconds(entry->duration));
    json_object_set_new(item, "error", mb_document_text(failed ? entry->note : NULL));
    json_object_set_new(item, "reason", mb_document_text(failed ? NULL : entry->note));
    json_object_set_new(item, "sql_hash", mb_document_text(entry->sql_hash));
    return item;
}

void mb_history_print_json(const MbPage *page, const MbHistory *history, const char *target)
{
    const GArray *spans = history->spans;
    const GPtrArray *entries = history->entries;
    MbDocument document = mb_document_open(page, history->now, target);
    mb_document_field(&document, "model", mb_document_text(history->model->name));
    mb_document_field(&document, "advice", mb_document_text(history->advice));
    mb_document_field(
        &document, "compared",
        mb_compared_json(mb_compared_of(history->model, history->coverage, history->now)));
    mb_document_open_list(&document, "states");
    for (guint i = mb_history_first(history, spans->len); i < spans->len; i++) {
        const MbBatchSpan *span = &g_array_index(spans, MbBatchSpan, i);
        g_autofree char *why = mb_batch_span_explain(history->model, span);
        json_t *item = span_json(history->model, span);
        json_object_set_new(item, "detail", mb_document_text(why));
        mb_document_item(&document, item);
    }

    mb_document_open_list(&document, "low_volume");
    mb_foreach (const MbNotice, notice, history->coverage->notices) {
        if (mb_history_shows_notice(history, notice)) {
            json_t *item = mb_document_batches(history->model, notice->window);
            json_object_set_new(item, "detail", mb_document_text(notice->detail));
            mb_document_item(&document, item);
        }
    }

    mb_document_open_list(&document, "attempts");
    for (guint i = mb_history_first(history, entries->len); i < entries->len; i++) {
        mb_document_item(&document, entry_json(entries->pdata[i]));
    }
    mb_document_close(&document);
}

void mb_recorded_print_json(const MbPage *page, const MbModel *model, const MbEntry *entry,
                            MbTime now, const char *target)
{
    json_t *recorded = mb_document_batches(model, entry->window);
    json_object_set_new(recorded, "status", json_string(mb_entry_status_name(entry->status)));
    json_object_set_new(recorded, "as_of", mb_document_time(entry->as_of));
    MbDocument document = mb_document_open(page, now, target);
    mb_document_field(&document, "recorded", recorded);
    mb_document_close(&document);
}
