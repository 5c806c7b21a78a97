/* No time of the last run is kept. A model is due if the ledger shows that a regular run has work
 * to do in a batch that has ended, so a run that was killed or skipped is made up for by the next.
 *
 *   A batch that has ended is      It makes the model due     Or else it is built
 *   missing or partial             yes
 *   stale, late or differs         yes
 *   shrunk or outdated             yes
 *   waiting                        once it is found ready,
 *                                  for the batches up to it
 *   failed                         no                         when its next try has come
 *   anything else                  no                         along with those that do
 *
 * A batch that would be left alone to keep its rows counts for nothing, or it would be tried at
 * every tick. */
#include "due.h"

#include "mbplan/plan/batch_spans.h"
#include "mbplan/plan/waiting.h"

static GArray *ended_spans(const MbChooser *chooser, const MbModel *model, MbWindow within)
{
    MbTime now = chooser->survey->now;
    MbWindow ended = mb_window_intersect(mb_model_ended(model, now), mb_model_writable(model, now));
    return mb_batch_spans(model, mb_survey_coverage(chooser->survey, model),
                          mb_window_intersect(ended, within), now);
}

static bool may_build(const MbChooser *chooser, const MbModel *model, const MbBatchSpan *span,
                      MbPurpose purpose)
{
    return mb_shrink_permits(model, mb_batch_span_loss(span), purpose,
                             chooser->request->allow_shrink);
}

/* Whether building it once takes it out of its state. */
static bool wants_building(const MbBatchSpan *span)
{
    return span->state == MB_STATE_MISSING || span->state == MB_STATE_PARTIAL ||
           span->state == MB_STATE_LATE || span->state == MB_STATE_DIFFERS ||
           span->state == MB_STATE_SHRUNK || span->state == MB_STATE_OUTDATED ||
           (span->state == MB_STATE_STALE && span->cause->stale_from == NULL);
}

static bool is_retried(const MbChooser *chooser, const MbModel *model, const MbBatchSpan *span)
{
    const MbWindows *retries = mb_survey_coverage(chooser->survey, model)->retries;
    return span->state == MB_STATE_FAILED && retries != NULL &&
           mb_windows_overlap(retries, span->window);
}

static void drop(MbChoice *choice, MbWindow window)
{
    mb_windows_remove(choice->all, window);
    mb_windows_remove(choice->regular, window);
}

/* A run may have been held up, or the machine down, for longer than the lookback. Holes further
 * back are gaps like any other. */
static void add_ended_since(const MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    const MbCoverage *coverage = mb_survey_coverage(chooser->survey, model);
    MbWindow since = mb_ended_since_last_run(model, coverage, chooser->survey->now);
    if (!mb_window_is_empty(since)) {
        mb_windows_add(choice->regular, mb_grid_widen(&model->grid, since));
        mb_windows_add_all(choice->all, choice->regular);
    }
}

bool mb_keep_due(const MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    drop(choice, (MbWindow){mb_model_ended(model, chooser->survey->now).end, MB_TIME_MAX});
    choice->from_begin = false;
    if (!choice->full_refresh) {
        add_ended_since(chooser, model, choice);
    }
    g_autoptr(GArray) spans = ended_spans(chooser, model, mb_windows_hull(choice->all));
    g_autoptr(MbWindows) waiting = mb_windows_new();
    bool is_due = false;
    mb_foreach (const MbBatchSpan, span, spans) {
        bool counts = mb_windows_overlap(choice->all, span->window) &&
                      may_build(chooser, model, span, MB_FOR_REGULAR);
        is_due |= counts && (wants_building(span) ||
                             (choice->full_refresh && is_retried(chooser, model, span)));
        if (counts && span->state == MB_STATE_WAITING) {
            mb_windows_add(waiting, span->window);
        } else if (span->state == MB_STATE_FAILED && !choice->full_refresh) {
            drop(choice, span->window);
        }
    }
    if (!is_due && waiting->len == 0) {
        drop(choice, MB_ALL_TIME);
    } else if (!is_due) {
        drop(choice, (MbWindow){choice->full_refresh ? MB_TIME_MAX : mb_windows_hull(waiting).end,
                                MB_TIME_MAX});
        mb_windows_add_all(choice->incidental, choice->all);
        mb_windows_remove_all(choice->incidental, waiting);
    }
    return is_due;
}

void mb_choose_due_repairs(const MbChooser *chooser, const MbModel *model, bool gaps,
                           MbChoice *choice)
{
    const MbWindows *retries = mb_survey_coverage(chooser->survey, model)->retries;
    if (!gaps && (retries == NULL || retries->len == 0)) {
        return;
    }
    g_autoptr(GArray) spans = ended_spans(chooser, model, MB_ALL_TIME);
    mb_foreach (const MbBatchSpan, span, spans) {
        bool is_untried = gaps && span->is_gap && wants_building(span);
        if ((is_untried || is_retried(chooser, model, span)) &&
            may_build(chooser, model, span, MB_FOR_REPAIR)) {
            mb_windows_add(choice->repairs, span->window);
        }
    }
    mb_windows_remove_all(choice->repairs, choice->all);
}
