#include "mbplan/plan/commands/job_vars.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "mbplan/project/graph/unbatched.h"
#include "mbplan/project/vars.h"

/* A table without batches and with no job on record is most likely built along with the model that
 * heads the list. */
static const MbJob *job_for(const MbSurvey *survey, const GPtrArray *tables, const MbModel *table)
{
    const MbJob *own = mb_survey_job(survey, table);
    bool is_unbatched = table->dbt != NULL && table->dbt->batch_size == NULL;
    return own == NULL && is_unbatched ? mb_survey_job(survey, tables->pdata[0]) : own;
}

/* Whether the table's job gives it a var that it reads. */
static bool depends_on_vars(const MbJob *job, const MbModel *table)
{
    return job != NULL && mb_vars_any_among(job->vars, table->dbt->vars);
}

const char *mb_survey_lacking_vars(const MbSurvey *survey, const GPtrArray *tables)
{
    const char *given = survey->project->vars;
    const char *needed = NULL;
    bool lacks = false;
    mb_foreach_ptr (const MbModel, table, tables) {
        const MbJob *job = job_for(survey, tables, table);
        if (depends_on_vars(job, table)) {
            needed = mb_vars_merge(needed, job->vars);
            lacks |= given == NULL || (!g_str_equal(given, MB_NO_VARS) &&
                                       mb_vars_lack(given, job->vars, table->dbt->vars));
        }
    }
    return lacks ? needed : NULL;
}

bool mb_check_no_vars_lack(const char *vars, GError **error)
{
    g_autofree char *word = vars != NULL ? mb_text_shell_word(vars) : NULL;
    return vars == NULL ||
           mb_fail(error, MB_ERROR_REFUSED,
                   "its latest run had vars that it uses, and without them it would get other "
                   "rows; add --vars %s%s, or --vars '{}' if none are wanted",
                   word, mb_vars_are_masked(vars) ? " with the real values" : "");
}

/* Adds the model, and all that a repair rebuilds for its sake. */
static void add_with_tables_between(GPtrArray *tables, const MbProject *project,
                                    const MbModel *model)
{
    g_ptr_array_add(tables, (void *)model);
    g_ptr_array_extend_and_steal(tables, mb_project_with_views(project, model->between));
}

/* A table of whose job nothing is known is taken to agree with any. */
static bool find_common_vars(const MbSurvey *survey, const GPtrArray *tables, const char **vars)
{
    *vars = NULL;
    mb_foreach_ptr (const MbModel, table, tables) {
        const MbJob *job = job_for(survey, tables, table);
        *vars = depends_on_vars(job, table) ? mb_vars_merge(*vars, job->vars) : *vars;
    }
    bool agree = true;
    mb_foreach_ptr (const MbModel, table, tables) {
        const MbJob *job = job_for(survey, tables, table);
        agree &= job == NULL || mb_vars_agree(*vars, job->vars, table->dbt->vars);
    }
    return agree;
}

static void add_children(GPtrArray *tables, const MbProject *project, const MbModel *model)
{
    g_autoptr(GPtrArray) below = mb_project_below(project, model);
    mb_foreach_ptr (const MbModel, child, below) {
        if (mb_model_has_dbt_batches(child)) {
            add_with_tables_between(tables, project, child);
        }
    }
}

static const char *as_proposed(const MbProject *project, const char *vars)
{
    return vars == project->vars || mb_vars_are_masked(vars) ? NULL : vars;
}

bool mb_repair_reads_vars(const MbProject *project, const MbModel *model)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    add_with_tables_between(tables, project, model);
    add_children(tables, project, model);
    bool reads = false;
    mb_foreach_ptr (const MbModel, table, tables) {
        reads |= mb_model_reads_vars(table);
    }
    return reads;
}

MbRepairVars mb_survey_repair_vars(const MbSurvey *survey, const MbModel *model, bool refreshes)
{
    const MbProject *project = survey->project;
    MbRepairVars found = {0};
    if (!survey->has_job_vars) {
        return found;
    }
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_ptr_array_add(own, (void *)model);
    g_autoptr(GPtrArray) tables =
        refreshes ? mb_project_with_views(project, own) : g_ptr_array_new();
    add_with_tables_between(tables, project, model);
    found.is_in_conflict = !find_common_vars(survey, tables, &found.vars);

    add_children(tables, project, model);
    const char *with_children = NULL;
    found.spares_children = !find_common_vars(survey, tables, &with_children);
    found.vars = as_proposed(project, found.spares_children ? found.vars : with_children);
    return found;
}
