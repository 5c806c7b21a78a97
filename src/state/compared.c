#include "mbplan/state/compared.h"

GArray *mb_compared_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(MbComparedSpan));
}

static MbComparedSpan *span_at(const GArray *spans, guint index)
{
    return &g_array_index(spans, MbComparedSpan, index);
}

/* Puts back what an old span had beside the new one. It joins that if their times agree. */
static void keep_rest(GArray *spans, guint *place, MbComparedSpan rest)
{
    MbComparedSpan *new = span_at(spans, *place);
    bool is_before = rest.window.start < new->window.start;
    if (rest.at == new->at) {
        new->window = mb_window_hull(new->window, rest.window);
    } else if (!mb_window_is_empty(rest.window)) {
        g_array_insert_val(spans, is_before ? (*place)++ : *place + 1, rest);
    }
}

void mb_compared_put(GArray *spans, MbComparedSpan span)
{
    guint first =
        mb_array_first_above(spans, offsetof(MbComparedSpan, window.end), span.window.start - 1);
    guint end = first;
    while (end < spans->len && span_at(spans, end)->window.start <= span.window.end) {
        end++;
    }
    MbComparedSpan before = first < end ? *span_at(spans, first) : span;
    MbComparedSpan after = first < end ? *span_at(spans, end - 1) : span;
    before.window.end = span.window.start;
    after.window.start = span.window.end;
    g_array_remove_range(spans, first, end - first);
    g_array_insert_val(spans, first, span);
    keep_rest(spans, &first, before);
    keep_rest(spans, &first, after);
}

/* The first of the two neighbours whose times are closest, or `spans->len` if none touch. */
static guint closest_pair(const GArray *spans)
{
    guint closest = spans->len;
    MbTime least = G_MAXINT64;
    for (guint i = 0; i + 1 < spans->len; i++) {
        const MbComparedSpan *span = span_at(spans, i);
        if (span->window.end == span[1].window.start && ABS(span->at - span[1].at) < least) {
            least = ABS(span->at - span[1].at);
            closest = i;
        }
    }
    return closest;
}

static guint oldest_span(const GArray *spans)
{
    guint oldest = 0;
    for (guint i = 1; i < spans->len; i++) {
        oldest = span_at(spans, i)->at < span_at(spans, oldest)->at ? i : oldest;
    }
    return oldest;
}

void mb_compared_limit(GArray *spans, guint most)
{
    for (guint i = 0; spans->len > most && (i = closest_pair(spans)) < spans->len;) {
        MbComparedSpan *span = span_at(spans, i);
        *span =
            (MbComparedSpan){{span->window.start, span[1].window.end}, MIN(span->at, span[1].at)};
        g_array_remove_index(spans, i + 1);
    }
    while (spans->len > 10 * most) {
        g_array_remove_index(spans, oldest_span(spans));
    }
}

MbTime mb_compared_latest(const GArray *spans)
{
    MbTime latest = MB_TIME_MIN;
    mb_foreach (const MbComparedSpan, span, spans) {
        latest = MAX(latest, span->at);
    }
    return latest;
}
