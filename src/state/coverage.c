#include "mbplan/state/coverage.h"

const char *mb_state_name(MbState state)
{
    static const char *const names[MB_STATE_COUNT] = {
        [MB_STATE_EMPTY] = "empty",       [MB_STATE_DONE] = "done",
        [MB_STATE_ACCEPTED] = "accepted", [MB_STATE_RUNNING] = "running",
        [MB_STATE_PARTIAL] = "partial",   [MB_STATE_STALE] = "stale",
        [MB_STATE_LATE] = "late",         [MB_STATE_MISSING] = "missing",
        [MB_STATE_DRIFTED] = "drifted",   [MB_STATE_FAILED] = "failed",
    };
    return names[state];
}

static void clear_span(void *element)
{
    MbSpan *span = element;
    g_free(span->note);
}

GArray *mb_spans_new(void)
{
    return mb_array_new(sizeof(MbSpan), clear_span);
}

static bool continues(const MbSpan *earlier, const MbSpan *later)
{
    return earlier->window.end == later->window.start && earlier->state == later->state &&
           earlier->shrunk == later->shrunk && earlier->as_of == later->as_of &&
           g_strcmp0(earlier->note, later->note) == 0;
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
    MbSpan copy = *span;
    copy.note = g_strdup(span->note);
    g_array_append_val(spans, copy);
}

static void insert_part(GArray *spans, guint place, const MbSpan *span, MbWindow window)
{
    MbSpan part = *span;
    part.window = mb_window_intersect(span->window, window);
    if (place == spans->len) {
        mb_spans_append(spans, &part);
    } else if (!mb_window_is_empty(part.window)) {
        part.note = g_strdup(span->note);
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

static void clear_notice(void *notice)
{
    g_free(((MbNotice *)notice)->detail);
}

MbCoverage *mb_coverage_new(void)
{
    MbCoverage *coverage = g_new0(MbCoverage, 1);
    coverage->spans = mb_spans_new();
    coverage->notices = mb_array_new(sizeof(MbNotice), clear_notice);
    return coverage;
}

void mb_coverage_free(MbCoverage *coverage)
{
    if (coverage != NULL) {
        g_array_unref(coverage->spans);
        g_array_unref(coverage->notices);
        g_free(coverage);
    }
}
