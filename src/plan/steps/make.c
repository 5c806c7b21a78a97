/* From the windows chosen for each model to a plan that lists their batches. */
#include "mbplan/plan/plan.h"

#include "choose.h"
#include "dbt_work.h"
#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/text.h"
#include "mbplan/state/entry.h"

static int64_t count_batches(const MbModel *model, const MbWindows *set)
{
    int64_t count = 0;
    for (guint i = 0; i < set->len; i++) {
        count += mb_grid_count(&model->grid, set->at[i]);
    }
    return count;
}

/* Keeps the first `wanted` batches of the set, or the last. */
static void keep_batches(const MbModel *model, MbWindows *set, int64_t wanted, bool newest)
{
    for (guint i = 0; i < set->len; i++) {
        MbWindow window = set->at[newest ? set->len - 1 - i : i];
        int64_t count = mb_grid_count(&model->grid, window);
        if (count > wanted) {
            MbTime cut = mb_grid_step(&model->grid, window.start, newest ? count - wanted : wanted);
            mb_windows_clip(set,
                            newest ? (MbWindow){cut, MB_TIME_MAX} : (MbWindow){MB_TIME_MIN, cut});
            return;
        }
        wanted -= count;
    }
}

static bool runs_newest_first(const MbRequest *request, const MbModel *model)
{
    return request->newest_first && !model->reads_this;
}

/* Takes the batches that are known to be waiting out of the choice, and returns them. */
static MbWindows *take_waiting(const MbChooser *chooser, const MbModel *model)
{
    const MbChoice *choice = &chooser->choices[model->index];
    MbWindows *waiting = mb_windows_new();
    if (chooser->request->max_batches == 0 || !choice->may_wait || choice->full_refresh) {
        return waiting;
    }
    mb_foreach (const MbSpan, span, mb_survey_coverage(chooser->survey, model)->spans) {
        MbWindow batches = mb_grid_widen(&model->grid, span->window);
        for (guint i = 0; span->state == MB_STATE_WAITING && i < choice->all->len; i++) {
            mb_windows_add(waiting, mb_window_intersect(batches, choice->all->at[i]));
        }
    }
    mb_windows_remove_all(choice->all, waiting);
    return waiting;
}

/* Counts the plan and cuts it to max_batches, all before any batch is listed. A batch that is
 * waiting takes up none of that room until it is found ready, or it could keep all others out for
 * good. */
static bool size_plan(MbPlan *plan, const MbChooser *chooser, GError **error)
{
    const MbRequest *request = chooser->request;
    plan->room = request->max_batches > 0 ? request->max_batches : INT64_MAX;
    for (guint i = 0; i < chooser->survey->models->len; i++) {
        const MbModel *model = chooser->survey->models->pdata[i];
        const MbChoice *choice = &chooser->choices[model->index];
        g_autoptr(MbWindows) waiting = take_waiting(chooser, model);
        int64_t count = count_batches(model, choice->all);
        int64_t room = plan->room;
        if (count > room) {
            /* Part of a full refresh would replace the table with that part. */
            room = choice->full_refresh ? 0 : room;
            keep_batches(model, choice->all, room, runs_newest_first(request, model));
            plan->left_out += count - room;
        }
        plan->room -= MIN(count, room);
        plan->batches += MIN(count, room) + count_batches(model, waiting);
        mb_windows_add_all(choice->all, waiting);
        if (plan->batches > MB_MAX_PLAN_BATCHES) {
            return mb_fail(error, MB_ERROR_INPUT,
                           "%s adds %s, which takes the plan past the limit of %s; check its "
                           "begin and batch_size, or narrow the plan with --start and --end",
                           model->name, mb_count(count, "batch", "batches").text,
                           mb_number(MB_MAX_PLAN_BATCHES).text);
        }
    }
    return true;
}

static void note_history(MbBatch *batch, const MbCoverage *coverage)
{
    const GArray *spans = coverage->spans;
    for (guint i = mb_array_first_above(spans, offsetof(MbSpan, window.end), batch->window.start);
         i < spans->len && g_array_index(spans, MbSpan, i).window.start < batch->window.end; i++) {
        const MbSpan *span = &g_array_index(spans, MbSpan, i);
        batch->differed |= span->state == MB_STATE_DIFFERS || mb_span_is_unstable(span);
        batch->was_waiting |= span->state == MB_STATE_WAITING;
    }
}

static MbStep *list_batches(const MbChooser *chooser, const MbModel *model)
{
    const MbChoice *choice = &chooser->choices[model->index];
    const MbCoverage *coverage = mb_survey_coverage(chooser->survey, model);
    MbStep *step = g_new(MbStep, 1);
    *step = (MbStep){
        .model = model,
        .batches = mb_batches_new(),
        .may_wait = choice->may_wait,
        .unready = mb_batches_new(),
        .first_build = choice->first_build,
        .from_begin = choice->from_begin,
        .full_refresh = choice->full_refresh,
        .newest_first = runs_newest_first(chooser->request, model),
    };
    for (guint i = 0; i < choice->all->len; i++) {
        for (MbTime start = choice->all->at[i].start; start < choice->all->at[i].end;) {
            MbWindow window = mb_grid_batch(&model->grid, start);
            MbBatch batch = {
                .window = window,
                .is_regular = mb_windows_overlap(choice->regular, window),
                .is_repair = mb_windows_overlap(choice->repairs, window),
                .is_needed =
                    choice->full_refresh || (mb_windows_overlap(choice->repairs, window) &&
                                             !mb_windows_overlap(choice->optional, window)),
                .is_incidental = mb_windows_overlap(choice->incidental, window),
                .rows = MB_UNKNOWN,
                .stray_rows = MB_UNKNOWN,
                .duration = MB_UNKNOWN,
            };
            note_history(&batch, coverage);
            g_array_append_val(step->batches, batch);
            step->fed_batches += mb_windows_overlap(choice->fed, window);
            start = window.end;
        }
    }
    mb_step_add_dbt_work(step, chooser);
    return step;
}

static bool fill_plan(MbPlan *plan, MbChooser *chooser, GError **error)
{
    const GPtrArray *models = chooser->survey->models;
    for (guint i = 0; i < models->len; i++) {
        if (!mb_choose(chooser, models->pdata[i], error)) {
            return false;
        }
    }
    if (!size_plan(plan, chooser, error)) {
        return false;
    }
    for (guint i = 0; i < models->len; i++) {
        const MbModel *model = models->pdata[i];
        const MbChoice *choice = &chooser->choices[model->index];
        if (choice->all->len > 0) {
            g_ptr_array_add(plan->steps, list_batches(chooser, model));
        }
        plan->leaves_gaps |= choice->is_held;
        if (choice->may_go_stale) {
            g_ptr_array_add(plan->may_go_stale, (void *)model);
        }
    }
    mb_plan_find_downstream(plan, chooser->survey, chooser->request->downstream, false);
    return true;
}

static bool check_request(const MbSurvey *survey, const MbRequest *request, GError **error)
{
    if (request->full_refresh && (mb_range_is_given(request->range) || request->max_batches > 0)) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "--full-refresh replaces the whole table, so it takes no range and no "
                       "--max-batches; to rebuild part of a table, leave it out");
    }
    if (request->due && (request->full_refresh || mb_range_is_given(request->range))) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "--due chooses the batches itself, so it takes no range and no "
                       "--full-refresh; leave out one of them");
    }
    return mb_range_check(request->range, survey->models, survey->now, error);
}

MbPlan *mb_plan_make(const MbSurvey *survey, const MbRequest *request, const MbPresence *presence,
                     GError **error)
{
    if (!check_request(survey, request, error)) {
        return NULL;
    }
    g_autoptr(MbPlan) plan = mb_plan_new();
    guint model_count = survey->project->models->len;
    g_autofree MbChoice *choices = g_new0(MbChoice, model_count);
    MbChooser chooser = {survey, request, presence, choices, plan->notices, plan->warnings};
    bool filled = fill_plan(plan, &chooser, error);
    for (guint i = 0; i < model_count; i++) {
        mb_choice_clear(&choices[i]);
    }
    return filled ? g_steal_pointer(&plan) : NULL;
}
