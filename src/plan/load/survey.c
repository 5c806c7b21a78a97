#include "mbplan/plan/load/survey.h"

#include "mbplan/plan/load/staleness.h"

static bool read_coverages(MbLedger *ledger, MbSurvey *survey, GError **error)
{
    mb_foreach_ptr (const MbModel, model, survey->models) {
        MbCoverage *coverage = mb_staleness_coverage(ledger, survey->project, model, error);
        if (coverage == NULL) {
            return false;
        }
        survey->coverages->pdata[model->index] = coverage;
    }
    return true;
}

MbSurvey *mb_survey_read(MbLedger *ledger, const MbProject *project, GPtrArray *models, MbTime now,
                         GError **error)
{
    g_autoptr(MbSurvey) survey = mb_survey_new(project, models, now);
    bool read = mb_ledger_begin(ledger, error) &&
                mb_ledger_end(ledger, read_coverages(ledger, survey, error), error);
    return read ? g_steal_pointer(&survey) : NULL;
}
