#include "mbplan/plan/gaps/news.h"

#include "mbplan/plan/batch_spans.h"
#include "mbplan/state/entry.h"

MbGapAge mb_news_age(const GArray *before, MbWindow gap, MbTime now)
{
    MbGapAge age = {.first_reported = now};
    guint low = mb_array_first_above(before, offsetof(MbReported, window.end), gap.start);
    MbTime known_to = gap.start;
    for (guint i = low; i < before->len; i++) {
        const MbReported *old = &g_array_index(before, MbReported, i);
        if (old->window.start >= gap.end) {
            break;
        }
        age.is_new |= old->window.start > known_to;
        age.first_reported = MIN(age.first_reported, old->first_reported);
        known_to = MAX(known_to, old->window.end);
    }
    age.is_new |= known_to < gap.end;
    return age;
}

/* A partial batch can also stop being a gap because a longer lookback now reaches it. */
static bool is_repaired(const MbBatchSpan *span, MbTime reported_at)
{
    if (span->state == MB_STATE_PARTIAL) {
        return !span->is_gap && span->cause->as_of >= reported_at;
    }
    return !span->is_gap && mb_state_is_done(span->state);
}

void mb_news_repaired(const MbSurvey *survey, const MbModel *model, const GArray *before,
                      MbTime reported_at, GArray *repaired, GArray *pending)
{
    if (before->len == 0) {
        return;
    }
    g_autoptr(GArray) spans = mb_batch_spans(model, mb_survey_coverage(survey, model),
                                             mb_model_writable(model, survey->now), survey->now);
    for (guint i = 0, j = 0; i < before->len && j < spans->len;) {
        const MbReported *old = &g_array_index(before, MbReported, i);
        const MbBatchSpan *span = &g_array_index(spans, MbBatchSpan, j);
        MbReported part = {mb_window_intersect(old->window, span->window), old->first_reported};
        if (!mb_window_is_empty(part.window) && is_repaired(span, reported_at)) {
            mb_batches_add(repaired, model, part.window);
        } else if (!mb_window_is_empty(part.window) && span->state == MB_STATE_RUNNING) {
            g_array_append_val(pending, part);
        }
        if (old->window.end <= span->window.end) {
            i++;
        } else {
            j++;
        }
    }
}

/* A batch that was still open had few rows to build, so it counts only if there is no other. */
int64_t mb_news_usual_duration(const MbModel *model, const GPtrArray *entries)
{
    g_autoptr(GArray) whole = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(int64_t));
    mb_foreach_ptr (const MbEntry, entry, entries) {
        if (entry->status == MB_ENTRY_SUCCESS && entry->duration != MB_UNKNOWN) {
            int64_t each = entry->duration / mb_grid_count(&model->grid, entry->window);
            g_array_append_val(entry->as_of >= entry->window.end ? whole : open, each);
        }
    }
    GArray *durations = whole->len > 0 ? whole : open;
    g_array_sort(durations, mb_compare_first_member);
    return durations->len > 0 ? g_array_index(durations, int64_t, durations->len / 2) : MB_UNKNOWN;
}
