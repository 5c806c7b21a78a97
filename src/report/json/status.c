#include "mbplan/report/status.h"

#include "mbplan/plan/batch_spans.h"
#include "mbplan/report/document.h"

static json_t *describe(const MbSurvey *survey, const MbModel *model, MbWindow window)
{
    g_autoptr(GArray) spans =
        mb_batch_spans(model, mb_survey_coverage(survey, model), window, survey->now);
    int64_t by_state[MB_STATE_COUNT] = {0};
    int64_t in_gaps = 0;
    json_t *states = json_array();
    for (guint i = 0; i < spans->len; i++) {
        const MbBatchSpan *span = &g_array_index(spans, MbBatchSpan, i);
        int64_t batches = mb_grid_count(&model->grid, span->window);
        by_state[span->state] += batches;
        in_gaps += span->is_gap ? batches : 0;
        json_t *item = mb_document_batches(model, span->window);
        json_object_set_new(item, "state", json_string(mb_state_name(span->state)));
        json_object_set_new(item, "gap", json_boolean(span->is_gap));
        json_array_append_new(states, item);
    }
    json_t *counts = json_object();
    for (MbState state = 0; state < MB_STATE_COUNT; state++) {
        json_object_set_new(counts, mb_state_name(state), json_integer(by_state[state]));
    }
    json_t *object = mb_document_batches(model, window);
    json_object_set_new(object, "gap_batches", json_integer(in_gaps));
    json_object_set_new(object, "counts", counts);
    json_object_set_new(object, "states", states);
    return object;
}

void mb_status_print_json(const MbPage *page, const MbStatus *status)
{
    const MbSurvey *survey = status->survey;
    MbDocument document = mb_document_open(page, survey->now, survey->project->target.name);
    mb_document_open_list(&document, "models");
    for (guint i = 0; i < survey->models->len; i++) {
        mb_document_item(&document, describe(survey, survey->models->pdata[i], status->windows[i]));
    }
    mb_document_close_list(&document);
    mb_document_close(&document);
}
