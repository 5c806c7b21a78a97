#include "mbplan/plan/load/retries.h"

#include "mbplan/judge/retry.h"
#include "mbplan/plan/load/survey.h"

/* The batches of one span failed together, so its first stands for all. */
static bool read_model(MbSurvey *survey, MbLedger *ledger, const MbModel *model, GError **error)
{
    MbCoverage *coverage = survey->coverages->pdata[model->index];
    coverage->retries = mb_windows_new();
    mb_foreach (const MbSpan, span, coverage->spans) {
        if (span->state != MB_STATE_FAILED) {
            continue;
        }
        MbWindow instant = {span->window.start, span->window.start + 1};
        g_autoptr(GPtrArray) entries =
            mb_ledger_entries(ledger, mb_series(survey->project, model), instant, error);
        if (entries == NULL) {
            return false;
        }
        if (mb_retry_time(entries, span->as_of) <= survey->now) {
            mb_windows_add(coverage->retries, span->window);
        }
    }
    return true;
}

bool mb_survey_read_retries(MbSurvey *survey, MbLedger *ledger, GError **error)
{
    return mb_survey_read_more(survey, ledger, read_model, error);
}
