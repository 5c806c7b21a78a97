/* All that planning needs to know: a project, the coverage of its models, and the time. */
#pragma once

#include "mbplan/project/project.h"
#include "mbplan/state/coverage.h"
#include "mbplan/state/entry.h"

static inline MbSeries mb_series(const MbProject *project, const MbModel *model)
{
    return (MbSeries){project->target.name, model->name};
}

typedef struct {
    const MbProject *project;
    MbTime now;
    GPtrArray *models;    /* The selected MbModel, in dependency order. */
    GPtrArray *coverages; /* MbCoverage by MbModel.index; NULL for the others. */

    /* In a dbt project. Both have any MbModel as their keys, batched or not, selected or not. */
    GHashTable *jobs;         /* To its MbJob, if one is on record and matters. */
    GHashTable *held_by_test; /* To the reason why it must not be built. */
    bool has_job_vars;
} MbSurvey;

/* With no coverage yet. It keeps a reference to `models`. */
MbSurvey *mb_survey_new(const MbProject *project, GPtrArray *models, MbTime now);
void mb_survey_free(MbSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbSurvey, mb_survey_free)

static inline const MbCoverage *mb_survey_coverage(const MbSurvey *survey, const MbModel *model)
{
    return survey->coverages->pdata[model->index];
}

/* NULL if there is none. */
static inline const MbJob *mb_survey_job(const MbSurvey *survey, const MbModel *model)
{
    return g_hash_table_lookup(survey->jobs, model);
}

/* A sentence, or NULL. */
static inline const char *mb_survey_held_by_test(const MbSurvey *survey, const MbModel *model)
{
    return g_hash_table_lookup(survey->held_by_test, model);
}

/* Why --direct is known not to work for one of dbt's models, as a clause; or NULL. */
const char *mb_survey_direct_obstacle(const MbSurvey *survey, const MbModel *model);
