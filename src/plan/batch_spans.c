#include "mbplan/plan/batch_spans.h"

#include "mbplan/base/definition.h"
#include "mbplan/base/text.h"
#include "mbplan/judge/definition.h"
#include "mbplan/plan/range.h"
#include "mbplan/plan/waiting.h"
#include "mbplan/project/gates.h"

/* When a batch that may be written becomes a gap. */
typedef enum {
    NEVER,
    AT_ONCE,
    WHEN_DUE,            /* It ended at least `grace` ago. */
    OUT_OF_REACH,        /* It is due, and no regular run rebuilds it. */
    WHEN_OVERDUE,        /* Its `wait_timeout` has passed. */
    WHEN_PARENT_OVERDUE, /* The same, since the end of the batches upstream that it waits for. */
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
    [MB_STATE_SHRUNK] = {OUT_OF_REACH, "an input has lost rows since it was built"},
    [MB_STATE_OUTDATED] = {OUT_OF_REACH, NULL}, /* Only with rebuild_on_change. */
    [MB_STATE_PARTIAL] = {OUT_OF_REACH, NULL},  /* See explain_partial(). */
    [MB_STATE_STALE] = {OUT_OF_REACH, "marked stale"},
    [MB_STATE_LATE] = {OUT_OF_REACH, "an input changed after it was built"},
    [MB_STATE_DIFFERS] = {OUT_OF_REACH, "it differs from a rebuild"},
    [MB_STATE_TEST_FAILED] = {AT_ONCE, "a test failed"}, /* See append_judged(). */
    [MB_STATE_WAITING] = {WHEN_OVERDUE, "not ready"},
    [MB_STATE_MISSING] = {WHEN_DUE, "never built"},
    [MB_STATE_DRIFTED] = {AT_ONCE, "the table no longer holds what was written"},
    [MB_STATE_FAILED] = {AT_ONCE, "the last attempt failed"},
};

/* Where one model's batches are gaps, as of now. */
typedef struct {
    MbWindow writable;
    MbTime before[GAP_TIME_COUNT];
    const MbModel *model;
    const GArray *failed_tests;
} GapLimits;

/* `run --due` leaves a batch until its margin has ended too. A plain run builds it before, which
 * leaves it partial; so only where none is, may a batch that was never built wait that long. */
static MbTime missing_until(const MbModel *model, const MbCoverage *coverage, MbTime time)
{
    MbTime due = mb_grid_floor(&model->grid, time);
    MbTime margin = mb_model_reads_after(model, (MbWindow){time, time});
    if (margin == 0 || !mb_model_can_wait(model)) {
        return due;
    }
    MbTime ended = mb_grid_floor(&model->grid, time - margin);
    mb_foreach (const MbSpan, span, coverage->spans) {
        if (span->state == MB_STATE_PARTIAL && span->window.end > ended) {
            return due;
        }
    }
    return ended;
}

static GapLimits limits_of(const MbModel *model, const MbCoverage *coverage, MbTime now)
{
    MbTime past_grace = mb_period_before(model->grace, model->grid.zone, now);
    MbTime reach =
        MIN(mb_grid_floor(&model->grid, past_grace), mb_model_in_reach(model, now).start);
    MbOverdue overdue = mb_spans_have(coverage->spans, MB_STATE_WAITING)
                            ? mb_waits_overdue_until(model, now)
                            : (MbOverdue){MB_TIME_MIN, MB_TIME_MIN};
    return (GapLimits){
        mb_model_writable(model, now),
        {[NEVER] = MB_TIME_MIN,
         [AT_ONCE] = MB_TIME_MAX,
         [WHEN_DUE] = missing_until(model, coverage, past_grace),
         [OUT_OF_REACH] = reach,
         [WHEN_OVERDUE] = overdue.for_condition,
         [WHEN_PARENT_OVERDUE] = overdue.for_parent},
        model,
        coverage->failed_tests,
    };
}

/* Nobody knows when another tool writes a table that is only observed, so it is given its time. */
static MbTime gaps_end(const GapLimits *limits, const MbBatchSpan *span)
{
    MbState state = span->state;
    GapTime when = states[state].is_gap;
    if (state == MB_STATE_EMPTY && (!limits->model->expect_rows || span->is_day_off)) {
        when = NEVER;
    } else if (limits->model->observe && (state == MB_STATE_MISSING || state == MB_STATE_DRIFTED)) {
        when = OUT_OF_REACH;
    } else if (state == MB_STATE_WAITING && mb_span_waits_for_parent(span->cause)) {
        when = WHEN_PARENT_OVERDUE;
    }
    return limits->before[when];
}

static void append(GArray *batch_spans, MbBatchSpan batch_span)
{
    if (mb_window_is_empty(batch_span.window)) {
        return;
    }
    if (batch_spans->len > 0) {
        MbBatchSpan *last = &g_array_index(batch_spans, MbBatchSpan, batch_spans->len - 1);
        if (last->cause == batch_span.cause && last->is_gap == batch_span.is_gap &&
            last->at_risk == batch_span.at_risk && last->outdated == batch_span.outdated &&
            last->is_day_off == batch_span.is_day_off) {
            last->window.end = batch_span.window.end;
            return;
        }
    }
    g_array_append_val(batch_spans, batch_span);
}

static MbState state_of(const MbModel *model, const MbSpan *span)
{
    if (span == NULL || mb_state_is_worse(span->state, MB_STATE_DONE)) {
        return span != NULL ? span->state : MB_STATE_MISSING;
    }
    if (model->rebuild_on_change && mb_span_is_outdated(model, span)) {
        return MB_STATE_OUTDATED;
    }
    bool is_shrunk = span->loss.kind == MB_LOSS_DELETED &&
                     mb_shrink_policy(model, span->loss) != MB_ON_SHRINK_KEEP;
    return is_shrunk ? MB_STATE_SHRUNK : span->state;
}

/* `part` is NULL for a hole. */
static void add_part(MbBatchSpan *whole, const MbModel *model, const MbSpan *part, bool is_first)
{
    MbState state = state_of(model, part);
    if (is_first || mb_state_is_worse(state, whole->state)) {
        whole->state = state;
        whole->cause = part;
    }
    if (part != NULL && mb_shrink_is_graver(model, part->loss, mb_batch_span_loss(whole))) {
        whole->at_risk = part;
    }
    if (part != NULL && whole->outdated == NULL && mb_span_is_outdated(model, part)) {
        whole->outdated = part;
    }
}

/* A batch that is a gap anyway stays that gap, since its repair may be what the test needs. */
static void append_judged(GArray *batch_spans, const GapLimits *limits, MbBatchSpan rest)
{
    bool can_fail = limits->failed_tests != NULL && !rest.is_gap && rest.cause != NULL &&
                    rest.state != MB_STATE_ACCEPTED && rest.state != MB_STATE_RUNNING;
    for (guint i = 0; can_fail && i < limits->failed_tests->len; i++) {
        const MbSpan *test = &g_array_index(limits->failed_tests, MbSpan, i);
        MbWindow judged = mb_window_intersect(mb_grid_widen(&limits->model->grid, test->window),
                                              mb_window_intersect(rest.window, limits->writable));
        if (!mb_window_is_empty(judged)) {
            MbBatchSpan before = rest;
            before.window.end = judged.start;
            append(batch_spans, before);
            append(batch_spans, (MbBatchSpan){judged, MB_STATE_TEST_FAILED, true, test,
                                              .at_risk = rest.at_risk, .outdated = rest.outdated});
            rest.window.start = judged.end;
        }
    }
    append(batch_spans, rest);
}

/* Appends `whole` as up to three spans: before its gap, the gap, and after it. */
static void append_cut(GArray *batch_spans, const GapLimits *limits, MbBatchSpan whole)
{
    MbWindow window = whole.window;
    MbTime from = CLAMP(limits->writable.start, window.start, window.end);
    MbTime to = CLAMP(MIN(limits->writable.end, gaps_end(limits, &whole)), from, window.end);
    const MbTime cuts[] = {window.start, from, to, window.end};
    for (int i = 0; i < 3; i++) {
        whole.window = (MbWindow){cuts[i], cuts[i + 1]};
        whole.is_gap = i == 1;
        if (!mb_window_is_empty(whole.window)) {
            append_judged(batch_spans, limits, whole);
        }
    }
}

/* The same, with the empty batches of days off apart from the others. */
static void append_by_calendar(GArray *batch_spans, const GapLimits *limits, MbBatchSpan whole)
{
    const MbModel *model = limits->model;
    if (whole.state != MB_STATE_EMPTY || mb_workdays_are_all(&model->calendar)) {
        append_cut(batch_spans, limits, whole);
        return;
    }
    MbGrid days = {{1, MB_UNIT_DAY}, model->grid.zone, G_DATE_MONDAY};
    const MbGrid *grid = mb_grid_is_whole_days(&model->grid) ? &model->grid : &days;
    for (MbWindow rest = whole.window; !mb_window_is_empty(rest); rest.start = whole.window.end) {
        whole.window = mb_window_intersect(mb_grid_batch(grid, rest.start), rest);
        whole.is_day_off = !mb_model_works_in(model, whole.window);
        append_cut(batch_spans, limits, whole);
    }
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
    GapLimits limits = limits_of(model, coverage, now);
    Cursor cursor = {coverage->spans, 0};
    for (MbTime start = window.start; start < window.end;) {
        MbTime until = 0;
        MbBatchSpan whole = {0};
        add_part(&whole, model, part_at(&cursor, start, &until), true);
        MbTime end = mb_grid_floor(&model->grid, MIN(until, window.end));
        if (end <= start) {
            /* This one batch has several parts. */
            end = mb_grid_batch(&model->grid, start).end;
            while (until < end) {
                add_part(&whole, model, part_at(&cursor, until, &until), false);
            }
        }
        whole.window = (MbWindow){start, end};
        append_by_calendar(batch_spans, &limits, whole);
        start = end;
    }
    return batch_spans;
}

static char *explain_partial(const MbModel *model, const MbBatchSpan *batch_span)
{
    MbTime read = batch_span->cause->as_of;
    MbWindow window = batch_span->window;
    const char *when = read < window.start ? "the batch began"
                       : read < window.end ? "the batch ended"
                                           : "the end of all that it reads";
    return g_strdup_printf("last read at %s, before %s",
                           mb_zone_format(model->grid.zone, read).text, when);
}

char *mb_batch_span_explain(const MbModel *model, const MbBatchSpan *batch_span)
{
    const MbSpan *cause = batch_span->cause;
    MbState state = batch_span->state;
    if (cause == NULL) {
        return g_strdup(states[state].why);
    }
    if (state == MB_STATE_EMPTY && batch_span->is_day_off) {
        return g_strdup("built, with no rows, on a day off in its calendar");
    }
    if (state == MB_STATE_OUTDATED) {
        return mb_definition_changes(cause->definition, model->definition);
    }
    const char *note = state == MB_STATE_SHRUNK ? cause->loss_note : cause->note;
    if (note == NULL && state == MB_STATE_PARTIAL) {
        return explain_partial(model, batch_span);
    }
    return g_strdup(note != NULL ? note : states[state].why);
}
