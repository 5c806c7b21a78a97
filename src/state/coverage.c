#include "mbplan/state/coverage.h"

const char *mb_state_name(MbState state)
{
    static const char *const names[MB_STATE_COUNT] = {
        [MB_STATE_EMPTY] = "empty",       [MB_STATE_DONE] = "done",
        [MB_STATE_ACCEPTED] = "accepted", [MB_STATE_RUNNING] = "running",
        [MB_STATE_PARTIAL] = "partial",   [MB_STATE_STALE] = "stale",
        [MB_STATE_LATE] = "late",         [MB_STATE_MISSING] = "missing",
        [MB_STATE_DRIFTED] = "drifted",   [MB_STATE_FAILED] = "failed",
        [MB_STATE_SHRUNK] = "shrunk",     [MB_STATE_OUTDATED] = "outdated",
        [MB_STATE_DIFFERS] = "differs",   [MB_STATE_TEST_FAILED] = "test_failed",
        [MB_STATE_WAITING] = "waiting",
    };
    return names[state];
}

bool mb_state_is_worse(MbState state, MbState than)
{
    static const MbState best_first[MB_STATE_COUNT] = {
        MB_STATE_EMPTY,   MB_STATE_DONE,     MB_STATE_ACCEPTED,    MB_STATE_RUNNING,
        MB_STATE_SHRUNK,  MB_STATE_OUTDATED, MB_STATE_PARTIAL,     MB_STATE_STALE,
        MB_STATE_LATE,    MB_STATE_DIFFERS,  MB_STATE_TEST_FAILED, MB_STATE_WAITING,
        MB_STATE_MISSING, MB_STATE_DRIFTED,  MB_STATE_FAILED,
    };
    const MbState *better = best_first;
    while (*better != state && *better != than) {
        better++;
    }
    return *better != state;
}

const char *const mb_checked_by_names[] = {"ledger", "counts", "checksums", NULL};

static void clear_span(void *element)
{
    MbSpan *span = element;
    g_free(span->note);
    g_free(span->loss_note);
    g_free(span->audit_note);
}

static MbSpan copy_of(const MbSpan *span)
{
    MbSpan copy = *span;
    copy.note = g_strdup(span->note);
    copy.loss_note = g_strdup(span->loss_note);
    copy.audit_note = g_strdup(span->audit_note);
    return copy;
}

GArray *mb_spans_new(void)
{
    return mb_array_new(sizeof(MbSpan), clear_span);
}

static bool continues(const MbSpan *earlier, const MbSpan *later)
{
    return earlier->window.end == later->window.start && earlier->state == later->state &&
           earlier->as_of == later->as_of && g_strcmp0(earlier->note, later->note) == 0 &&
           mb_loss_equal(earlier->loss, later->loss) &&
           g_strcmp0(earlier->loss_note, later->loss_note) == 0 &&
           earlier->definition == later->definition &&
           earlier->has_odd_strays == later->has_odd_strays &&
           g_strcmp0(earlier->audit_note, later->audit_note) == 0 &&
           earlier->stale_from == later->stale_from &&
           earlier->awaits_decision == later->awaits_decision;
}

void mb_spans_append(GArray *spans, const MbSpan *span)
{
    if (mb_window_is_empty(span->window)) {
        return;
    }
    if (spans->len > 0) {
        MbSpan *last = &g_array_index(spans, MbSpan, spans->len - 1);
        if (continues(last, span)) {
            last->window.end = span->window.end;
            return;
        }
    }
    MbSpan copy = copy_of(span);
    g_array_append_val(spans, copy);
}

static void insert_part(GArray *spans, guint place, const MbSpan *span, MbWindow window)
{
    MbSpan part = *span;
    part.window = mb_window_intersect(span->window, window);
    if (place == spans->len) {
        mb_spans_append(spans, &part);
    } else if (!mb_window_is_empty(part.window)) {
        part = copy_of(&part);
        g_array_insert_val(spans, place, part);
    }
}

/* Goes through the holes from the last one back, since spans mostly come in time order. */
void mb_spans_fill(GArray *spans, const MbSpan *span)
{
    MbTime hole_end = MB_TIME_MAX;
    for (guint place = spans->len; hole_end > span->window.start; place--) {
        MbWindow before = place > 0 ? g_array_index(spans, MbSpan, place - 1).window
                                    : (MbWindow){MB_TIME_MIN, MB_TIME_MIN};
        insert_part(spans, place, span, (MbWindow){before.end, hole_end});
        hole_end = before.start;
    }
}

static bool takes_mark(const MbSpan *span, const MbSpan *mark)
{
    return mb_state_is_worse(mark->state, span->state) && span->state != MB_STATE_ACCEPTED &&
           span->state != MB_STATE_RUNNING;
}

/* Appends `span` as far as the end of `mark`, and leaves the rest of it in `span`. */
static void append_marked(GArray *spans, MbSpan *span, const MbSpan *mark)
{
    MbSpan head = *span;
    MbSpan marked = *span;
    marked.window = mb_window_intersect(mark->window, span->window);
    marked.state = mark->state;
    marked.as_of = mark->as_of;
    marked.note = mark->note;
    marked.stale_from = mark->stale_from;
    marked.awaits_decision = mark->awaits_decision;
    head.window.end = marked.window.start;
    mb_spans_append(spans, &head);
    mb_spans_append(spans, &marked);
    span->window.start = marked.window.end;
}

void mb_spans_mark(GArray **spans, const GArray *marks)
{
    if (marks->len == 0) {
        return;
    }
    g_autoptr(GArray) before = *spans;
    *spans = mb_spans_new();
    mb_foreach (const MbSpan, span, before) {
        MbSpan rest = *span;
        guint first = mb_array_first_above(marks, offsetof(MbSpan, window.end), rest.window.start);
        for (guint i = first; i < marks->len; i++) {
            const MbSpan *mark = &g_array_index(marks, MbSpan, i);
            if (!mb_window_overlaps(mark->window, rest.window)) {
                break;
            }
            if (takes_mark(span, mark)) {
                append_marked(*spans, &rest, mark);
            }
        }
        mb_spans_append(*spans, &rest);
    }
}

const MbSpan *mb_spans_find(const GArray *spans, MbWindow window)
{
    guint i = mb_array_first_above(spans, offsetof(MbSpan, window.end), window.start);
    const MbSpan *span = i < spans->len ? &g_array_index(spans, MbSpan, i) : NULL;
    return span != NULL && span->window.start < window.end ? span : NULL;
}

bool mb_spans_have(const GArray *spans, MbState state)
{
    mb_foreach (const MbSpan, span, spans) {
        if (span->state == state) {
            return true;
        }
    }
    return false;
}

static void clear_notice(void *notice)
{
    g_free(((MbNotice *)notice)->detail);
}

GArray *mb_notices_new(void)
{
    return mb_array_new(sizeof(MbNotice), clear_notice);
}

MbCoverage *mb_coverage_new(void)
{
    MbCoverage *coverage = g_new0(MbCoverage, 1);
    coverage->spans = mb_spans_new();
    coverage->notices = mb_notices_new();
    coverage->compared = mb_compared_new();
    return coverage;
}

void mb_coverage_free(MbCoverage *coverage)
{
    if (coverage != NULL) {
        g_array_unref(coverage->spans);
        g_array_unref(coverage->notices);
        g_array_unref(coverage->compared);
        g_clear_pointer(&coverage->failed_tests, g_array_unref);
        g_clear_pointer(&coverage->held, g_array_unref);
        g_clear_pointer(&coverage->awaited, g_array_unref);
        g_clear_pointer(&coverage->retries, mb_windows_free);
        g_free(coverage);
    }
}
