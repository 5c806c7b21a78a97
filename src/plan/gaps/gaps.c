#include "mbplan/plan/gaps/gaps.h"

#include "notices.h"
#include "proposals.h"

void mb_gaps_free(MbGaps *gaps)
{
    g_array_unref(gaps->gaps);
    g_array_unref(gaps->notices);
    g_array_unref(gaps->backfills);
    g_array_unref(gaps->decisions);
    g_array_unref(gaps->waits);
    g_free(gaps);
}

static int in_order(const void *a, const void *b)
{
    const MbGap *first = a;
    const MbGap *second = b;
    if (first->model != second->model) {
        return mb_compare(first->model->index, second->model->index);
    }
    return mb_compare(first->window.start, second->window.start);
}

static void find_in_model(MbGaps *gaps, const MbSurvey *survey, const MbModel *model,
                          MbWindow asked)
{
    const MbCoverage *coverage = mb_survey_coverage(survey, model);
    MbWindow window = mb_window_intersect(asked, mb_model_writable(model, survey->now));
    g_autoptr(GArray) spans = mb_batch_spans(model, coverage, window, survey->now);
    mb_foreach (const MbBatchSpan, span, spans) {
        if (span->is_gap) {
            mb_gap_list_add(gaps->gaps, mb_gap_of(model, coverage, span));
        }
    }
    mb_notices_add(gaps->notices, survey, model, spans, asked);
    mb_proposals_add(gaps, survey, model, spans);
}

MbGaps *mb_gaps_find(const MbSurvey *survey, MbRange range, GError **error)
{
    if (!mb_range_check(range, survey->models, survey->now, error)) {
        return NULL;
    }
    g_autoptr(MbGaps) gaps = g_new(MbGaps, 1);
    *gaps = (MbGaps){mb_gap_list_new(), mb_gap_list_new(), mb_proposals_new(), mb_proposals_new(),
                     mb_proposals_new()};
    mb_foreach_ptr (const MbModel, model, survey->models) {
        MbWindow asked;
        if (!mb_range_resolve(range, model, survey->now, &asked, error)) {
            return NULL;
        }
        asked.start = range.start != NULL ? asked.start : MB_TIME_MIN;
        find_in_model(gaps, survey, model, asked);
    }
    g_array_sort(gaps->notices, in_order);
    return g_steal_pointer(&gaps);
}

bool mb_gaps_need_direct(const MbGaps *gaps)
{
    bool need = false;
    mb_foreach (const MbProposal, backfill, gaps->backfills) {
        need |= backfill->is_direct;
    }
    return need;
}
