#include "mbplan/plan/diff.h"

#include "mbplan/plan/range.h"
#include "mbplan/time/windows.h"

static int64_t batches_in(const MbModel *model, MbWindow window)
{
    return mb_window_is_empty(window) ? 0 : mb_grid_count(&model->grid, window);
}

int64_t mb_diffs_compared(const GArray *diffs)
{
    int64_t count = 0;
    mb_foreach (const MbModelDiff, diff, diffs) {
        count += mb_diff_compared(diff);
    }
    return count;
}

int64_t mb_diff_left_out(const MbModelDiff *diff)
{
    int64_t count = 0;
    for (int reason = 0; reason < MB_LEFT_OUT_COUNT; reason++) {
        count += diff->left_out[reason];
    }
    return diff->skipped != NULL ? batches_in(diff->model, diff->window) - mb_diff_compared(diff)
                                 : count;
}

int64_t mb_diff_not_reached(const MbModelDiff *diff)
{
    return batches_in(diff->model, diff->window) - mb_diff_compared(diff) - diff->failed -
           mb_diff_left_out(diff);
}

/* After a change of batch size, a batch counts only if all of it was compared. */
MbCompared mb_compared_of(const MbModel *model, const MbCoverage *coverage, MbTime now)
{
    MbWindow ended = mb_window_intersect(mb_model_ended(model, now), mb_model_writable(model, now));
    MbCompared compared = {batches_in(model, ended), 0, MB_TIME_MAX, MB_TIME_MIN};
    g_autoptr(MbWindows) covered = mb_windows_new();
    mb_foreach (const MbComparedSpan, span, coverage->compared) {
        if (mb_window_overlaps(span->window, ended)) {
            mb_windows_add(covered, mb_window_intersect(span->window, ended));
            compared.oldest = MIN(compared.oldest, span->at);
            compared.latest = MAX(compared.latest, span->at);
        }
    }
    for (guint i = 0; i < covered->len; i++) {
        compared.compared +=
            batches_in(model, (MbWindow){mb_grid_ceil(&model->grid, covered->at[i].start),
                                         mb_grid_floor(&model->grid, covered->at[i].end)});
    }
    return compared;
}

bool mb_survey_has_compared(const MbSurvey *survey)
{
    bool has = false;
    mb_foreach_ptr (const MbModel, model, survey->models) {
        has |= mb_survey_coverage(survey, model)->compared->len > 0;
    }
    return has;
}
