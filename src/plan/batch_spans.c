#include "mbplan/plan/batch_spans.h"

#include "mbplan/base/text.h"
#include "mbplan/plan/range.h"

/* When a batch that may be written becomes a gap. */
typedef enum {
    NEVER,
    AT_ONCE,
    WHEN_DUE,     /* It ended at least `grace` ago. */
    OUT_OF_REACH, /* It is due, and no regular run rebuilds it. */
    GAP_TIME_COUNT,
} GapTime;

/* Every state, and so every kind of gap. `why` serves where the ledger has no note. */
static const struct {
    GapTime is_gap;
    const char *why;
} states[MB_STATE_COUNT] = {
    [MB_STATE_EMPTY] = {OUT_OF_REACH, "built, with no rows"}, /* Only with expect_rows. */
    [MB_STATE_DONE] = {NEVER, "built after it ended"},
    [MB_STATE_ACCEPTED] = {NEVER, "accepted"},
    [MB_STATE_RUNNING] = {NEVER, "being built now"},
    [MB_STATE_PARTIAL] = {OUT_OF_REACH, NULL}, /* See explain_partial(). */
    [MB_STATE_STALE] = {OUT_OF_REACH, "marked stale"},
    [MB_STATE_LATE] = {OUT_OF_REACH, "an input changed after it was built"},
    [MB_STATE_MISSING] = {WHEN_DUE, "never built"},
    [MB_STATE_DRIFTED] = {AT_ONCE, "the table no longer holds what was written"},
    [MB_STATE_FAILED] = {AT_ONCE, "the last attempt failed"},
};

/* Where one model's batches are gaps, as of now. */
typedef struct {
    MbWindow writable;
    MbTime before[GAP_TIME_COUNT];
    bool expect_rows;
} GapLimits;

static GapLimits limits_of(const MbModel *model, MbTime now)
{
    MbTime due = mb_grid_floor(&model->grid, mb_period_before(model->grace, model->grid.zone, now));
    MbTime reach = MIN(due, mb_model_regular_run(model, now, model->lookback).start);
    return (GapLimits){
        mb_model_writable(model, now),
        {[NEVER] = MB_TIME_MIN, [AT_ONCE] = MB_TIME_MAX, [WHEN_DUE] = due, [OUT_OF_REACH] = reach},
        model->expect_rows,
    };
}

static MbTime gaps_end(const GapLimits *limits, MbState state)
{
    bool is_allowed = state == MB_STATE_EMPTY && !limits->expect_rows;
    return limits->before[is_allowed ? NEVER : states[state].is_gap];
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

/* Appends `window` as up to three spans: before its gap, the gap, and after it. */
static void append_cut(GArray *batch_spans, const GapLimits *limits, MbWindow window,
                       const MbSpan *span)
{
    MbState state = state_of(span);
    MbTime from = CLAMP(limits->writable.start, window.start, window.end);
    MbTime to = CLAMP(MIN(limits->writable.end, gaps_end(limits, state)), from, window.end);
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
    GapLimits limits = limits_of(model, now);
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
        append_cut(batch_spans, &limits, (MbWindow){start, end}, worst);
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
    const MbSpan *cause = batch_span->cause;
    if (cause != NULL && cause->note != NULL && !cause->shrunk) {
        return g_strdup(cause->note);
    }
    return cause != NULL && batch_span->state == MB_STATE_PARTIAL
               ? explain_partial(model, batch_span)
               : g_strdup(states[batch_span->state].why);
}
