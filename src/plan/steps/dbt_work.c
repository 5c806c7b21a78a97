#include "dbt_work.h"

#include "mbplan/plan/commands/job_vars.h"
#include "mbplan/project/graph/unbatched.h"

/* A range, a repair, a first build or a full refresh. */
static bool goes_beyond_regular_run(const MbStep *step)
{
    mb_foreach (const MbBatch, batch, step->batches) {
        if (!batch->is_regular) {
            return true;
        }
    }
    return false;
}

/* The ledger does not know when a plain table was built, so any repair takes it to be behind. */
static bool needs_tables_between(const MbStep *step, const MbChooser *chooser)
{
    bool needs = goes_beyond_regular_run(step);
    mb_foreach (const MbParent, parent, step->model->parents) {
        const MbWindows *chosen = chooser->choices[parent->model->index].all;
        needs |= parent->through[0] != NULL && chosen != NULL && chosen->len > 0;
    }
    return needs && step->model->between->len > 0;
}

static GPtrArray *views_dropped_by(const MbStep *step, const MbProject *project)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_ptr_array_add(own, (void *)step->model);
    GPtrArray *views = mb_project_with_views(project, own);
    g_ptr_array_remove_index(views, 0);
    return views;
}

/* A scheduled `mbplan run` is the job itself, so whatever vars it has are the right ones. One that
 * builds a model whole, which another job has skipped, is not. */
static bool is_repair(const MbStep *step, const MbChooser *chooser)
{
    const MbRequest *request = chooser->request;
    return request->backfill || request->full_refresh || step->first_build ||
           mb_range_is_given(request->range) ||
           chooser->choices[step->model->index].repairs->len > 0;
}

static void check_vars(MbStep *step, const MbChooser *chooser)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_ptr_array_add(tables, (void *)step->model);
    g_ptr_array_extend(tables, step->between, NULL, NULL);
    g_ptr_array_extend(tables, step->views, NULL, NULL);
    const char *lacking = mb_survey_lacking_vars(chooser->survey, tables);
    if (is_repair(step, chooser)) {
        step->lacking_vars = lacking;
    } else if (lacking != NULL) {
        g_ptr_array_add(chooser->warnings,
                        g_strdup_printf("%s: its latest run had the vars %s, which this run lacks; "
                                        "later repairs will go by this one",
                                        step->model->name, lacking));
    }
}

void mb_step_add_dbt_work(MbStep *step, const MbChooser *chooser)
{
    const MbSurvey *survey = chooser->survey;
    const MbModel *model = step->model;
    step->between = needs_tables_between(step, chooser)
                        ? mb_project_with_views(survey->project, model->between)
                        : g_ptr_array_new();
    step->views = model->dbt != NULL && step->full_refresh ? views_dropped_by(step, survey->project)
                                                           : g_ptr_array_new();
    const MbJob *job = mb_survey_job(survey, model);
    step->runs_tests = job != NULL && job->runs_tests;
    step->tests =
        step->runs_tests ? mb_project_tests_around(survey->project, model) : g_ptr_array_new();
    check_vars(step, chooser);
}

/* The tables in between come first, so batches that failed by themselves have had them too. */
static bool got_past_tables_between(const MbStep *step)
{
    return mb_step_count(step, MB_BATCH_SUCCESS) > 0 ||
           (step->error == NULL && mb_step_count(step, MB_BATCH_FAILED) > 0);
}

static bool is_rebuilt_between(const MbPlan *plan, const MbModel *table, bool has_run)
{
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        if (g_ptr_array_find(step->between, table, NULL) &&
            (!has_run || got_past_tables_between(step))) {
            return true;
        }
    }
    return false;
}

/* Rows on which a test has failed must not get any further. */
static char *why_not_rebuilt(const MbSurvey *survey, const GPtrArray *tables)
{
    mb_foreach_ptr (const MbModel, table, tables) {
        if (mb_survey_held_by_test(survey, table) != NULL) {
            return g_strconcat("--downstream: ", mb_survey_held_by_test(survey, table), NULL);
        }
    }
    const char *lacking = mb_survey_lacking_vars(survey, tables);
    return lacking != NULL ? g_strdup_printf("--downstream: no table is rebuilt, since some were "
                                             "last built with the vars %s",
                                             lacking)
                           : NULL;
}

/* All of them or none, since they read one another. */
static void choose_rebuilt_after(MbPlan *plan, const MbSurvey *survey, bool has_run)
{
    g_autoptr(GPtrArray) plain = g_ptr_array_new();
    mb_foreach_ptr (MbModel, table, plan->downstream) {
        if (mb_model_is_plain_table(table)) {
            g_ptr_array_add(plain, table);
        }
    }
    g_autoptr(GPtrArray) rebuilt = mb_project_with_views(survey->project, plain);
    g_autofree char *obstacle = why_not_rebuilt(survey, rebuilt);
    if (obstacle == NULL) {
        g_ptr_array_extend(plan->rebuilt_after, rebuilt, NULL, NULL);
        mb_foreach_ptr (MbModel, table, plain) {
            g_ptr_array_remove(plan->downstream, table);
        }
        return;
    }
    plan->leaves_gaps |= has_run;
    if (!g_ptr_array_find_with_equal_func(plan->warnings, obstacle, g_str_equal, NULL)) {
        g_ptr_array_add(plan->warnings, g_steal_pointer(&obstacle));
    }
}

void mb_plan_find_downstream(MbPlan *plan, const MbSurvey *survey, bool rebuilds, bool has_run)
{
    const MbProject *project = survey->project;
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (guint i = 0; project->dbt != NULL && i < plan->steps->len; i++) {
        const MbStep *step = plan->steps->pdata[i];
        if ((rebuilds || (goes_beyond_regular_run(step) && !step->first_build)) &&
            (!has_run || mb_step_count(step, MB_BATCH_SUCCESS) > 0)) {
            g_ptr_array_add(changed, (void *)step->model);
        }
    }
    if (changed->len == 0 && !has_run) {
        return;
    }
    g_autoptr(GPtrArray) below = mb_project_tables_below(project, changed);
    g_ptr_array_set_size(plan->downstream, 0);
    g_ptr_array_set_size(plan->rebuilt_after, 0);
    mb_foreach_ptr (MbModel, table, below) {
        if (!is_rebuilt_between(plan, table, has_run)) {
            g_ptr_array_add(plan->downstream, table);
        }
    }
    if (rebuilds) {
        choose_rebuilt_after(plan, survey, has_run);
    }
}

bool mb_plan_runs_tests(const MbPlan *plan)
{
    bool runs_tests = false;
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        runs_tests |= step->runs_tests;
    }
    return runs_tests;
}
