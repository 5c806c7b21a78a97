#include "mbplan/report/status.h"

bool mb_status_windows(const MbSurvey *survey, MbRange range, MbWindow *windows, GError **error)
{
    for (guint i = 0; i < survey->models->len; i++) {
        const MbModel *model = survey->models->pdata[i];
        MbWindow window;
        if (!mb_range_resolve(range, model, survey->now, &window, error)) {
            return false;
        }
        window = mb_window_intersect(window, mb_model_lifetime(model, survey->now));
        windows[i] = mb_window_is_empty(window) ? (MbWindow){model->begin, model->begin}
                                                : mb_grid_widen(&model->grid, window);
    }
    return true;
}

GArray *mb_status_spans(const MbStatus *status, guint index)
{
    const MbModel *model = status->survey->models->pdata[index];
    return mb_batch_spans(model, mb_survey_coverage(status->survey, model), status->windows[index],
                          status->survey->now);
}
