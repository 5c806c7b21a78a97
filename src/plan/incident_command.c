/* One command for an incident. A backfill over a range with --only-gaps builds every gap of its
 * models in that range, so it takes only the models in which each of those has a plain repair. */
#include "mbplan/plan/incidents.h"

#include "mbplan/plan/job_vars.h"
#include "proposals.h"

enum {
    MOST_NAMED = 8 /* With more models, a command names those to leave out, if they are fewer. */
};

typedef struct {
    const MbSurvey *survey;
    const MbGaps *gaps;
    MbJointRepair repair;
} Joiner;

static const MbProposal *backfill_at(const MbGaps *gaps, guint index)
{
    return &g_array_index(gaps->backfills, MbProposal, index);
}

/* The first backfill that meets one of the incident's gaps and that mbplan can run; or NULL. */
static const MbProposal *first_backfill(const MbGaps *gaps, const MbIncident *incident)
{
    for (guint place = 0; place < incident->gap_count; place++) {
        const MbGap *gap = mb_incident_gap(gaps, incident, place);
        MbSlice slice = mb_gap_list_within(gaps->backfills, gap->model, gap->window);
        if (slice.first < slice.end && !mb_model_is_tracked(gap->model)) {
            return backfill_at(gaps, slice.first);
        }
    }
    return NULL;
}

/* A classic model's gaps are repaired all together, so the range must take in all of them. */
static void choose_range_and_builder(Joiner *joiner, const MbIncident *incident)
{
    MbJointRepair *repair = &joiner->repair;
    repair->window = incident->window;
    for (guint i = 0; i < incident->gap_count; i++) {
        const MbGap *gap = mb_incident_gap(joiner->gaps, incident, i);
        MbSlice slice = mb_gap_list_within(joiner->gaps->backfills, gap->model, gap->window);
        for (guint j = slice.first; j < slice.end; j++) {
            const MbProposal *backfill = backfill_at(joiner->gaps, j);
            repair->is_direct |= backfill->is_direct;
            if (mb_model_is_classic(gap->model)) {
                repair->window = mb_window_hull(repair->window, backfill->batches.window);
            }
        }
    }
}

/* A backfill passes over a batch whose only trouble is a failed test. */
static bool is_plain(const Joiner *joiner, const MbProposal *backfill, MbWindow range)
{
    bool is_cut = mb_model_is_classic(backfill->batches.model) &&
                  !mb_window_equal(mb_window_hull(range, backfill->batches.window), range);
    return backfill->remedy == MB_REMEDY_TEST ||
           (backfill->upstream == NULL && !backfill->spares_children && !is_cut &&
            (!backfill->is_direct || joiner->repair.is_direct));
}

static bool can_join(const Joiner *joiner, const MbModel *model)
{
    const MbGaps *gaps = joiner->gaps;
    MbWindow range = mb_grid_widen(&model->grid, joiner->repair.window);
    g_autoptr(MbWindows) repaired = mb_windows_new();
    MbSlice backfills = mb_gap_list_within(gaps->backfills, model, range);
    bool can =
        !mb_model_is_tracked(model) && mb_survey_coverage(joiner->survey, model)->has_history;
    bool has_repair = false;
    for (guint i = backfills.first; i < backfills.end; i++) {
        can &= is_plain(joiner, backfill_at(gaps, i), range);
        has_repair |= backfill_at(gaps, i)->remedy == MB_REMEDY_REPAIR;
        mb_windows_add(repaired, backfill_at(gaps, i)->batches.window);
    }
    MbSlice its = mb_gap_list_within(gaps->gaps, model, range);
    for (guint i = its.first; i < its.end; i++) {
        MbWindow window = g_array_index(gaps->gaps, MbGap, i).window;
        can &= mb_windows_cover(repaired, mb_window_intersect(window, range));
    }
    return can && has_repair &&
           (!joiner->repair.is_direct || mb_proposals_suit_direct(joiner->survey, model));
}

/* The models of several jobs may need different values of one var. The command is then for
 * as many of the first models as agree. */
static void choose_models(Joiner *joiner, const GPtrArray *candidates)
{
    MbJointRepair *repair = &joiner->repair;
    mb_foreach_ptr (const MbModel, model, candidates) {
        if (can_join(joiner, model)) {
            g_ptr_array_add(repair->models, (void *)model);
        }
    }
    while (!mb_survey_joint_vars(joiner->survey, repair->models, &repair->vars)) {
        g_ptr_array_set_size(repair->models, (int)repair->models->len / 2);
    }
}

/* The command is far shorter if it selects all that was surveyed. It may do so where few other
 * models have gaps in its range. Those of them that have plain repairs get repaired along with it.
 */
static void widen_selection(Joiner *joiner)
{
    MbJointRepair *repair = &joiner->repair;
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    g_autoptr(GPtrArray) left_out = g_ptr_array_new();
    guint next = 0;
    mb_foreach_ptr (const MbModel, model, joiner->survey->models) {
        bool is_member = next < repair->models->len && repair->models->pdata[next] == model;
        MbWindow range = mb_grid_widen(&model->grid, repair->window);
        MbSlice its = mb_gap_list_within(joiner->gaps->gaps, model, range);
        next += is_member;
        if (its.first < its.end) {
            g_ptr_array_add(is_member || can_join(joiner, model) ? taken : left_out, (void *)model);
        }
    }
    const char *vars = NULL;
    if (taken->len + left_out->len < 2 * repair->models->len &&
        mb_survey_joint_vars(joiner->survey, taken, &vars)) {
        repair->vars = vars;
        repair->excluded = g_steal_pointer(&left_out);
    }
}

static bool has_any(const GArray *proposals, const MbGap *gap)
{
    MbSlice slice = mb_gap_list_within(proposals, gap->model, gap->window);
    return slice.first < slice.end;
}

/* Whether a repair of `models` in `range` leaves none of the incident's gaps. */
static bool ends_incident(const MbGaps *gaps, const MbIncident *incident, guint models,
                          MbWindow range)
{
    bool ends = models == incident->models &&
                mb_window_equal(mb_window_hull(range, incident->window), range);
    for (guint i = 0; ends && i < incident->gap_count; i++) {
        const MbGap *gap = mb_incident_gap(gaps, incident, i);
        ends = gap->state != MB_STATE_TEST_FAILED && !has_any(gaps->decisions, gap) &&
               !has_any(gaps->waits, gap);
    }
    return ends;
}

/* NULL if no model can be repaired so. */
static char *repair_together(const MbSurvey *survey, const MbGaps *gaps, const MbIncident *incident,
                             const MbInvocation *invocation, MbIncidentAction *action)
{
    g_autoptr(GPtrArray) candidates = mb_incident_models(gaps, incident);
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    Joiner joiner = {survey, gaps, {.models = models}};
    choose_range_and_builder(&joiner, incident);
    choose_models(&joiner, candidates);
    if (models->len == 0) {
        return NULL;
    }
    if (models->len > MOST_NAMED) {
        widen_selection(&joiner);
    }
    g_autoptr(GPtrArray) excluded = joiner.repair.excluded;
    bool ends = ends_incident(gaps, incident, models->len, joiner.repair.window);
    *action = ends ? MB_REPAIRS_ALL : MB_REPAIRS_SOME;
    return mb_pasteable_joint_repair(invocation, survey, &joiner.repair);
}

static char *repair_first(const MbGaps *gaps, const MbIncident *incident,
                          const MbProposal *backfill, const MbInvocation *invocation,
                          MbIncidentAction *action)
{
    *action = backfill->remedy == MB_REMEDY_TEST                           ? MB_RUNS_TESTS
              : ends_incident(gaps, incident, 1, backfill->batches.window) ? MB_REPAIRS_ALL
                                                                           : MB_REPAIRS_SOME;
    return mb_pasteable_proposal(invocation, backfill);
}

static bool can_adopt(const MbSurvey *survey, const GPtrArray *models)
{
    bool can = true;
    mb_foreach_ptr (const MbModel, model, models) {
        can &= model->table.event_time != NULL &&
               (survey->project->target.type != NULL || model->dbt != NULL);
    }
    return can;
}

char *mb_incident_command(const MbSurvey *survey, const MbGaps *gaps, const MbIncident *incident,
                          const MbInvocation *invocation, MbIncidentAction *action)
{
    const MbProposal *backfill = incident->lacks_history ? NULL : first_backfill(gaps, incident);
    if (backfill != NULL) {
        bool is_single = incident->gap_count == 1 && mb_model_is_classic(backfill->batches.model);
        char *command = backfill->remedy == MB_REMEDY_REPAIR && !is_single
                            ? repair_together(survey, gaps, incident, invocation, action)
                            : NULL;
        return command != NULL ? command
                               : repair_first(gaps, incident, backfill, invocation, action);
    }
    g_autoptr(GPtrArray) models = mb_incident_models(gaps, incident);
    *action = incident->lacks_history && can_adopt(survey, models) ? MB_ADOPTS : MB_SHOWS_GAPS;
    return mb_pasteable_for_models(invocation, *action == MB_ADOPTS ? "adopt" : "gaps --details",
                                   survey, models);
}
