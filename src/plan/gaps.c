#include "mbplan/plan/gaps.h"

#include "mbplan/plan/batch_spans.h"

#include <string.h>

static void clear_gap(void *gap)
{
    g_free(((MbGap *)gap)->detail);
}

static GArray *gap_list_new(void)
{
    return mb_array_new(sizeof(MbGap), clear_gap);
}

void mb_gaps_free(MbGaps *gaps)
{
    g_array_unref(gaps->gaps);
    g_array_unref(gaps->notices);
    g_array_unref(gaps->backfills);
    g_free(gaps);
}

/* Batches with different details share one gap. It shows the first, and says that it does. */
static void join_detail(MbGap *gap, const char *detail)
{
    static const char others[] = " (first batch; history shows the others)";
    if (strcmp(gap->detail, detail) != 0 && !g_str_has_suffix(gap->detail, others)) {
        g_autofree char *first = gap->detail;
        gap->detail = g_strconcat(first, others, NULL);
    }
}

/* Takes over the gap's detail. */
static void add_gap(GArray *list, MbGap gap)
{
    MbGap *last = list->len > 0 ? &g_array_index(list, MbGap, list->len - 1) : NULL;
    if (last != NULL && last->model == gap.model && last->window.end >= gap.window.start &&
        strcmp(last->kind, gap.kind) == 0) {
        last->window = mb_window_hull(last->window, gap.window);
        last->since = MIN(last->since, gap.since);
        join_detail(last, gap.detail);
        g_free(gap.detail);
    } else {
        g_array_append_val(list, gap);
        last = &g_array_index(list, MbGap, list->len - 1);
    }
    last->batches = mb_grid_count(&last->model->grid, last->window);
}

void mb_batches_add(GArray *windows, const MbModel *model, MbWindow window)
{
    MbBatches *last =
        windows->len > 0 ? &g_array_index(windows, MbBatches, windows->len - 1) : NULL;
    if (last == NULL || last->model != model || last->window.end != window.start) {
        g_array_append_vals(windows, &(MbBatches){model, window, 0}, 1);
        last = &g_array_index(windows, MbBatches, windows->len - 1);
    }
    last->window.end = window.end;
    last->count = mb_grid_count(&model->grid, last->window);
}

/* A batch that was never whole has been wrong since it ended; any other, since its entry. */
static MbTime troubled_since(const MbModel *model, const MbBatchSpan *span)
{
    bool never_whole = span->state == MB_STATE_MISSING || span->state == MB_STATE_PARTIAL ||
                       span->state == MB_STATE_EMPTY;
    return never_whole ? mb_grid_batch(&model->grid, span->window.start).end : span->cause->as_of;
}

static MbGap gap_of(const MbModel *model, const MbCoverage *coverage, const MbBatchSpan *span)
{
    return (MbGap){
        .model = model,
        .kind = mb_state_name(span->state),
        .window = span->window,
        .since = troubled_since(model, span),
        .detail = coverage->has_history
                      ? mb_batch_span_explain(model, span)
                      : g_strdup("no history: run the model, or adopt or import what exists"),
    };
}

static void add_notice(MbGaps *gaps, const MbModel *model, MbWindow within, const MbNotice *notice)
{
    MbWindow window = mb_window_intersect(notice->window, within);
    if (!mb_window_is_empty(window)) {
        add_gap(gaps->notices, (MbGap){
                                   .model = model,
                                   .kind = notice->kind,
                                   .window = mb_grid_widen(&model->grid, window),
                                   .detail = g_strdup(notice->detail),
                                   .since = notice->at,
                               });
    }
}

static void add_stored_notices(MbGaps *gaps, const MbModel *model, const MbCoverage *coverage,
                               MbWindow within, MbTime now)
{
    mb_foreach (const MbSpan, span, coverage->spans) {
        if (span->shrunk) {
            add_notice(gaps, model, within,
                       &(MbNotice){"shrunk", span->window, span->note, MB_TIME_MAX});
        }
    }
    mb_foreach (const MbNotice, notice, coverage->notices) {
        if (!g_str_equal(notice->kind, MB_NOTICE_RECREATED) ||
            now - notice->at < MB_RECREATED_SHOWN_FOR) {
            add_notice(gaps, model, within, notice);
        }
    }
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
                          MbWindow window)
{
    const MbCoverage *coverage = mb_survey_coverage(survey, model);
    g_autoptr(GArray) spans = mb_batch_spans(model, coverage, window, survey->now);
    mb_foreach (const MbBatchSpan, span, spans) {
        if (span->is_gap) {
            add_gap(gaps->gaps, gap_of(model, coverage, span));
            mb_batches_add(gaps->backfills, model, span->window);
        } else if (span->state == MB_STATE_EMPTY) {
            add_gap(gaps->notices, gap_of(model, coverage, span));
        }
    }
    add_stored_notices(gaps, model, coverage, window, survey->now);
}

MbGaps *mb_gaps_find(const MbSurvey *survey, MbRange range, GError **error)
{
    if (!mb_range_check(range, survey->models, survey->now, error)) {
        return NULL;
    }
    g_autoptr(MbGaps) gaps = g_new(MbGaps, 1);
    *gaps = (MbGaps){gap_list_new(), gap_list_new(), g_array_new(FALSE, FALSE, sizeof(MbBatches))};
    mb_foreach_ptr (const MbModel, model, survey->models) {
        MbWindow window;
        if (!mb_range_resolve(range, model, survey->now, &window, error)) {
            return NULL;
        }
        find_in_model(gaps, survey, model,
                      mb_window_intersect(window, mb_model_writable(model, survey->now)));
    }
    g_array_sort(gaps->notices, in_order);
    return g_steal_pointer(&gaps);
}
