#include "mbplan/plan/survey.h"

static void free_coverage(void *coverage)
{
    if (coverage != NULL) {
        mb_coverage_free(coverage);
    }
}

MbSurvey *mb_survey_new(const MbProject *project, GPtrArray *models, MbTime now)
{
    MbSurvey *survey = g_new(MbSurvey, 1);
    *survey = (MbSurvey){
        .project = project,
        .now = now,
        .models = g_ptr_array_ref(models),
        .coverages = g_ptr_array_new_with_free_func(free_coverage),
        .jobs = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .held_by_test = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    g_ptr_array_set_size(survey->coverages, (int)project->models->len);
    return survey;
}

void mb_survey_free(MbSurvey *survey)
{
    g_ptr_array_unref(survey->models);
    g_ptr_array_unref(survey->coverages);
    g_hash_table_unref(survey->jobs);
    g_hash_table_unref(survey->held_by_test);
    g_free(survey);
}

const char *mb_survey_direct_obstacle(const MbSurvey *survey, const MbModel *model)
{
    const MbProject *project = survey->project;
    const MbCoverage *coverage = mb_survey_coverage(survey, model);
    if (!mb_project_can_write(project) || project->target.obstacle != NULL ||
        project->dbt->connect == MB_CONNECT_DBT) {
        return "mbplan does not connect to this warehouse by itself";
    }
    if (model->full_refresh == MB_REFRESH_ALWAYS) {
        return "its config has full_refresh true";
    }
    return model->dbt->direct_refusal != NULL || coverage == NULL ? model->dbt->direct_refusal
                                                                  : coverage->direct_refusal;
}
