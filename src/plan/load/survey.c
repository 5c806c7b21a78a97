#include "mbplan/plan/load/survey.h"

#include "mbplan/ledger/facts.h"
#include "mbplan/plan/inherit.h"
#include "mbplan/plan/load/holds.h"
#include "mbplan/plan/load/staleness.h"
#include "mbplan/plan/waiting.h"

/* By MbModel.index: the selected models, and all that they read by the batch. */
static bool *with_ancestors(const MbSurvey *survey)
{
    const GPtrArray *all = survey->project->models;
    bool *is_needed = g_new0(bool, all->len);
    mb_foreach_ptr (const MbModel, model, survey->models) {
        is_needed[model->index] = true;
    }
    for (guint i = all->len; i-- > 0;) {
        const MbModel *model = all->pdata[i];
        mb_foreach (const MbParent, parent, model->parents) {
            is_needed[parent->model->index] |= is_needed[i] && parent->by_window;
        }
    }
    return is_needed;
}

/* A hook that was taken out of the model is owed no longer. */
static void mark_failed_hook(const MbModel *model, MbCoverage *coverage)
{
    mb_foreach (const MbNotice, notice, coverage->notices) {
        if (model->post_hooks->len > 0 && g_str_equal(notice->kind, MB_NOTICE_POST_HOOK)) {
            g_autoptr(GArray) marks = mb_spans_new();
            mb_spans_append(marks, &(MbSpan){notice->window, MB_STATE_FAILED, notice->at,
                                             .note = notice->detail});
            mb_spans_mark(&coverage->spans, marks);
        }
    }
}

static const char *missing_table(const MbSurvey *survey, const MbModel *model)
{
    mb_foreach (const MbSpan, span, mb_survey_coverage(survey, model)->spans) {
        if (span->loss.kind == MB_LOSS_TABLE && span->state == MB_STATE_DRIFTED) {
            return model->name;
        }
    }
    mb_foreach (const MbParent, parent, model->parents) {
        const MbCoverage *above = mb_survey_coverage(survey, parent->model);
        if (above != NULL && above->lacks_table_of != NULL) {
            return above->lacks_table_of;
        }
    }
    return NULL;
}

/* A failed parent without audits keeps back only what is waiting already. */
static void find_awaited(const MbSurvey *survey, const MbModel *model, MbCoverage *coverage)
{
    MbAwait which =
        mb_spans_have(coverage->spans, MB_STATE_WAITING) ? MB_AWAIT_FAILED : MB_AWAIT_WAITING;
    coverage->awaited = mb_spans_new();
    mb_foreach (const MbParent, parent, model->parents) {
        const MbCoverage *above = mb_survey_coverage(survey, parent->model);
        if (above != NULL) {
            mb_awaited_add(coverage->awaited, model, parent, above, which, survey->now);
        }
    }
}

static bool read_jobs(MbLedger *ledger, MbSurvey *survey, GHashTable *by_id, GError **error)
{
    g_autoptr(GList) models = g_hash_table_get_values(by_id);
    for (const GList *item = models; item != NULL; item = item->next) {
        const MbModel *model = item->data;
        bool matters = mb_model_reads_vars(model) || (mb_model_has_dbt_batches(model) &&
                                                      mb_survey_coverage(survey, model) != NULL);
        MbJob job = {.at = MB_TIME_MIN};
        if (matters && !mb_ledger_job(ledger, mb_series(survey->project, model), &job, error)) {
            return false;
        }
        if (job.at != MB_TIME_MIN) {
            g_hash_table_insert(survey->jobs, item->data, g_memdup2(&job, sizeof job));
            survey->has_job_vars |= job.vars != NULL;
        }
    }
    return true;
}

static bool read_for_dbt(MbLedger *ledger, MbSurvey *survey, GError **error)
{
    const MbDbtProject *dbt = survey->project->dbt;
    return dbt == NULL || (read_jobs(ledger, survey, dbt->models_by_id, error) &&
                           read_jobs(ledger, survey, dbt->unbatched_by_id, error) &&
                           mb_holds_mark(ledger, survey, error));
}

static bool read_refusal(MbLedger *ledger, const MbSurvey *survey, const MbModel *model,
                         GError **error)
{
    MbRefusal refusal;
    MbCoverage *coverage = survey->coverages->pdata[model->index];
    bool ok = mb_ledger_refusal(ledger, mb_series(survey->project, model), &refusal, error);
    bool holds = refusal.definition == NULL || refusal.definition == model->definition;
    coverage->direct_refusal = holds ? refusal.reason : NULL;
    return ok;
}

static bool read_coverages(MbLedger *ledger, MbSurvey *survey, GError **error)
{
    g_autofree bool *is_needed = with_ancestors(survey);
    mb_foreach_ptr (const MbModel, model, survey->project->models) {
        if (!is_needed[model->index]) {
            continue;
        }
        MbCoverage *coverage = mb_staleness_coverage(ledger, survey->project, model, error);
        if (coverage == NULL) {
            return false;
        }
        survey->coverages->pdata[model->index] = coverage;
        if (model->dbt != NULL && !read_refusal(ledger, survey, model, error)) {
            return false;
        }
        coverage->lacks_table_of = missing_table(survey, model);
        mark_failed_hook(model, coverage);
        mb_inherit_staleness(survey, model);
        find_awaited(survey, model, coverage);
    }
    if (!read_for_dbt(ledger, survey, error)) {
        return false;
    }
    mb_foreach_ptr (const MbModel, model, survey->models) {
        is_needed[model->index] = false;
    }
    for (guint i = 0; i < survey->coverages->len; i++) {
        if (is_needed[i]) {
            mb_coverage_free(g_steal_pointer(&survey->coverages->pdata[i]));
        }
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

bool mb_survey_read_more(MbSurvey *survey, MbLedger *ledger, MbReadMore read, GError **error)
{
    if (!mb_ledger_begin(ledger, error)) {
        return false;
    }
    bool ok = true;
    mb_foreach_ptr (const MbModel, model, survey->models) {
        ok = ok && read(survey, ledger, model, error);
    }
    return mb_ledger_end(ledger, ok, error);
}
