#include "mbplan/report/load/history.h"

#include "mbplan/plan/gaps/advice.h"
#include "mbplan/plan/load/low_volume.h"
#include "mbplan/plan/load/survey.h"
#include "mbplan/plan/survey.h"

static int oldest_first(const void *a, const void *b)
{
    const MbEntry *first = *(const MbEntry *const *)a;
    const MbEntry *second = *(const MbEntry *const *)b;
    if (first->as_of != second->as_of) {
        return mb_compare(first->as_of, second->as_of);
    }
    return mb_entry_compare_recorded(first, second);
}

bool mb_history_read(MbHistory *history, MbLedger *ledger, const MbProject *project, MbRange range,
                     GError **error)
{
    const MbModel *model = history->model;
    MbTime now = history->now;
    MbWindow of_states = mb_model_lifetime(model, now);
    MbWindow of_attempts = MB_ALL_TIME;
    if (mb_range_is_given(range)) {
        if (!mb_range_resolve(range, model, now, &of_states, error)) {
            return false;
        }
        of_states = of_attempts = mb_grid_widen(&model->grid, of_states);
    }
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    g_ptr_array_add(models, (void *)model);
    g_autoptr(MbSurvey) survey = mb_survey_read(ledger, project, models, now, error);
    if (survey == NULL || !mb_survey_read_volumes(survey, ledger, error) ||
        !mb_ledger_begin(ledger, error)) {
        return false;
    }
    MbSeries series = mb_series(project, model);
    history->coverage = g_steal_pointer(&survey->coverages->pdata[model->index]);
    history->entries = mb_ledger_entries(ledger, series, of_attempts, error);
    g_autoptr(GPtrArray) recent =
        history->entries != NULL
            ? mb_ledger_entries(ledger, series, mb_advice_window(model, now), error)
            : NULL;
    if (!mb_ledger_end(ledger, recent != NULL, error)) {
        return false;
    }
    history->advice = mb_advice_on_lookback(model, recent, now);
    history->window = of_states;
    history->spans = mb_batch_spans(model, history->coverage, of_states, now);
    g_ptr_array_sort(history->entries, oldest_first);
    return true;
}

void mb_history_clear(MbHistory *history)
{
    g_clear_pointer(&history->spans, g_array_unref);
    g_clear_pointer(&history->coverage, mb_coverage_free);
    g_clear_pointer(&history->entries, g_ptr_array_unref);
    g_free(history->advice);
}
