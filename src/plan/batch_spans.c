#include "mbplan/plan/batch_spans.h"

#include "mbplan/base/text.h"
#include "mbplan/plan/range.h"

/* The boundaries on which the table of states turns. */
typedef struct {
    MbWindow writable;
    MbTime due;   /* Batches before it ended at least `grace` ago. */
    MbTime reach; /* Batches before it are due, and no regular run rebuilds them. */
    bool expect_rows;
} Horizon;

static Horizon horizon_of(const MbModel *model, MbTime now)
{
    MbTime due = mb_grid_floor(&model->grid, mb_period_before(model->grace, model->grid.zone, now));
    return (Horizon){
        .writable = mb_model_writable(model, now),
        .due = due,
        .reach = MIN(due, mb_model_regular_run(model, now, model->lookback).start),
        .expect_rows = model->expect_rows,
    };
}

/* Batches in `state` are gaps if they are writable and lie before this time. */
static MbTime gaps_end(const Horizon *horizon, MbState state)
{
    switch (state) {
    case MB_STATE_FAILED:
    case MB_STATE_DRIFTED:
        return MB_TIME_MAX;
    case MB_STATE_MISSING:
        return horizon->due;
    case MB_STATE_PARTIAL:
    case MB_STATE_LATE:
    case MB_STATE_STALE:
        return horizon->reach;
    case MB_STATE_EMPTY:
        return horizon->expect_rows ? horizon->reach : MB_TIME_MIN;
    case MB_STATE_DONE:
    case MB_STATE_RUNNING:
    case MB_STATE_ACCEPTED:
        break;
    }
    return MB_TIME_MIN;
}

static void append(GArray *batch_spans, MbBatchSpan batch_span)
{
    if (mb_window_is_empty(batch_span.window)) {
        return;
    }
    if (batch_spans->len > 0) {
        MbBatchSpan *last = &g_array_index(batch_spans, MbBatchSpan, batch_spans->len - 1);
        if (last->cause == batch_span.cause && last->is_gap == batch_span.is_gap) {
            last->window.end = batch_span.window.end;
            return;
        }
    }
    g_array_append_val(batch_spans, batch_span);
}

static MbState state_of(const MbSpan *span)
{
    return span != NULL ? span->state : MB_STATE_MISSING;
}

/* Appends `window` as up to three stretches: before its gap, the gap, and after it. */
static void append_cut(GArray *batch_spans, const Horizon *horizon, MbWindow window,
                       const MbSpan *span)
{
    MbState state = state_of(span);
    MbTime from = CLAMP(horizon->writable.start, window.start, window.end);
    MbTime to = CLAMP(MIN(horizon->writable.end, gaps_end(horizon, state)), from, window.end);
    append(batch_spans, (MbBatchSpan){{window.start, from}, state, false, span});
    append(batch_spans, (MbBatchSpan){{from, to}, state, true, span});
    append(batch_spans, (MbBatchSpan){{to, window.end}, state, false, span});
}

/* Walks forward through spans and the holes between them. */
typedef struct {
    const GArray *spans;
    guint next;
} Cursor;

/* The span at `time`, or NULL in a hole. `until` is where that span or hole ends. */
static const MbSpan *part_at(Cursor *cursor, MbTime time, MbTime *until)
{
    for (; cursor->next < cursor->spans->len; cursor->next++) {
        const MbSpan *span = &g_array_index(cursor->spans, MbSpan, cursor->next);
        if (time < span->window.end) {
            bool inside = time >= span->window.start;
            *until = inside ? span->window.end : span->window.start;
            return inside ? span : NULL;
        }
    }
    *until = MB_TIME_MAX;
    return NULL;
}

GArray *mb_batch_spans(const MbModel *model, const MbCoverage *coverage, MbWindow window,
                       MbTime now)
{
    GArray *batch_spans = g_array_new(FALSE, FALSE, sizeof(MbBatchSpan));
    if (mb_window_is_empty(window)) {
        return batch_spans;
    }
    window = mb_grid_widen(&model->grid, window);
    Horizon horizon = horizon_of(model, now);
    Cursor cursor = {coverage->spans, 0};
    for (MbTime start = window.start; start < window.end;) {
        MbTime until = 0;
        const MbSpan *worst = part_at(&cursor, start, &until);
        MbTime end = mb_grid_floor(&model->grid, MIN(until, window.end));
        if (end <= start) {
            /* This one batch has several parts. */
            end = mb_grid_batch(&model->grid, start).end;
            while (until < end) {
                const MbSpan *part = part_at(&cursor, until, &until);
                worst = state_of(part) > state_of(worst) ? part : worst;
            }
        }
        append_cut(batch_spans, &horizon, (MbWindow){start, end}, worst);
        start = end;
    }
    return batch_spans;
}

static char *explain_partial(const MbModel *model, const MbBatchSpan *batch_span)
{
    MbTime read = batch_span->cause->as_of;
    const char *when = batch_span->window.start <= read ? "ended" : "began";
    return g_strdup_printf("last read at %s, before the batch %s",
                           mb_zone_format(model->grid.zone, read).text, when);
}

char *mb_batch_span_explain(const MbModel *model, const MbBatchSpan *batch_span)
{
    static const char *const plain[] = {
        [MB_STATE_EMPTY] = "built, with no rows",
        [MB_STATE_DONE] = "built after it ended",
        [MB_STATE_ACCEPTED] = "accepted",
        [MB_STATE_RUNNING] = "being built now",
        [MB_STATE_STALE] = "marked stale",
        [MB_STATE_LATE] = "an input changed after it was built",
        [MB_STATE_MISSING] = "never built",
        [MB_STATE_DRIFTED] = "the table no longer holds what was written",
        [MB_STATE_FAILED] = "the last attempt failed",
    };
    if (batch_span->state == MB_STATE_PARTIAL &&
        (batch_span->cause->note == NULL || batch_span->cause->shrunk)) {
        return explain_partial(model, batch_span);
    }
    bool has_note =
        batch_span->cause != NULL && batch_span->cause->note != NULL && !batch_span->cause->shrunk;
    return g_strdup(has_note ? batch_span->cause->note : plain[batch_span->state]);
}
