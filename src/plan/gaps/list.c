#include "mbplan/plan/gaps/list.h"

#include <string.h>

static void clear_gap(void *gap)
{
    g_free(((MbGap *)gap)->detail);
}

GArray *mb_gap_list_new(void)
{
    return mb_array_new(sizeof(MbGap), clear_gap);
}

/* Batches with different details share one gap. It shows the first, and says that it does. */
static void join_detail(MbGap *gap, const char *detail)
{
    if (strcmp(gap->detail, detail) != 0 &&
        !g_str_has_suffix(gap->detail, MB_GAP_HAS_OTHER_DETAILS)) {
        g_autofree char *first = gap->detail;
        gap->detail = g_strconcat(first, MB_GAP_HAS_OTHER_DETAILS, NULL);
    }
}

void mb_gap_list_add(GArray *list, MbGap gap)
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

static const MbBatches *batches_at(const GArray *list, guint index)
{
    G_STATIC_ASSERT(offsetof(MbGap, model) == offsetof(MbBatches, model) &&
                    offsetof(MbGap, window) == offsetof(MbBatches, window) &&
                    offsetof(MbProposal, batches) == 0);
    size_t size = g_array_get_element_size((GArray *)list);
    return (const void *)(list->data + index * size);
}

MbSlice mb_gap_list_within(const GArray *list, const MbModel *model, MbWindow window)
{
    guint low = 0;
    for (guint high = list->len; low < high;) {
        guint middle = low + (high - low) / 2;
        const MbBatches *item = batches_at(list, middle);
        bool is_before = item->model != model ? item->model->index < model->index
                                              : item->window.end <= window.start;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    MbSlice slice = {low, low};
    while (slice.end < list->len && batches_at(list, slice.end)->model == model &&
           batches_at(list, slice.end)->window.start < window.end) {
        slice.end++;
    }
    return slice;
}

/* A batch that was never whole has been wrong since it ended; any other, since its entry. The
 * ledger keeps no time for a deletion or an edit. */
static MbTime troubled_since(const MbModel *model, const MbBatchSpan *span)
{
    bool never_whole = span->state == MB_STATE_MISSING || span->state == MB_STATE_PARTIAL ||
                       span->state == MB_STATE_EMPTY || span->state == MB_STATE_WAITING;
    if (span->state == MB_STATE_SHRUNK || span->state == MB_STATE_OUTDATED) {
        return MB_TIME_MAX;
    }
    return never_whole ? mb_grid_batch(&model->grid, span->window.start).end : span->cause->as_of;
}

MbGap mb_gap_of(const MbModel *model, const MbCoverage *coverage, const MbBatchSpan *span)
{
    return (MbGap){
        .model = model,
        .kind = mb_state_name(span->state),
        .state = span->state,
        .window = span->window,
        .since = troubled_since(model, span),
        .detail = coverage->has_history
                      ? mb_batch_span_explain(model, span)
                      : g_strdup("no history: run the model, or adopt or import what exists"),
    };
}
