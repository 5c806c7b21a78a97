/* One command for an incident. A backfill over a range with --only-gaps builds every gap of its
 * models in that range, so it takes only the models in which each of those has a plain repair. */
#include "mbplan/plan/incidents/incidents.h"

#include "mbplan/plan/commands/job_vars.h"
#include "plan/gaps/proposals.h"

enum {
    MOST_NAMED = 8 /* With more models, a command names those to leave out, if they are fewer. */
};

typedef struct {
    const MbSurvey *survey;
    const MbGaps *gaps;
    MbJointRepair repair;
    GHashTable *joinable; /* Each MbModel that has been asked about, to the answer. */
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
static void choose_options(Joiner *joiner, const MbIncident *incident)
{
    MbJointRepair *repair = &joiner->repair;
    repair->window = incident->window;
    for (guint i = 0; i < incident->gap_count; i++) {
        const MbGap *gap = mb_incident_gap(joiner->gaps, incident, i);
        MbSlice slice = mb_gap_list_within(joiner->gaps->backfills, gap->model, gap->window);
        for (guint j = slice.first; j < slice.end; j++) {
            const MbProposal *backfill = backfill_at(joiner->gaps, j);
            repair->is_direct |= backfill->is_direct;
            repair->vars = repair->vars != NULL ? repair->vars : backfill->vars;
            if (mb_model_is_classic(gap->model)) {
                repair->window = mb_window_hull(repair->window, backfill->batches.window);
            }
        }
    }
}

/* Vars that were not proposed for a model could change its rows, unless it reads none. */
static bool suits_vars(const Joiner *joiner, const MbProposal *backfill)
{
    return backfill->vars == joiner->repair.vars ||
           (backfill->vars == NULL &&
            !mb_repair_reads_vars(joiner->survey->project, backfill->batches.model));
}

/* A backfill passes over a batch whose only trouble is a failed test. */
static bool is_plain(const Joiner *joiner, const MbProposal *backfill, MbWindow range)
{
    bool is_cut = mb_model_is_classic(backfill->batches.model) &&
                  !mb_window_equal(mb_window_hull(range, backfill->batches.window), range);
    return backfill->remedy == MB_REMEDY_TEST ||
           (backfill->upstream == NULL && !backfill->spares_children && !is_cut &&
            suits_vars(joiner, backfill) && (!backfill->is_direct || joiner->repair.is_direct));
}

static bool has_plain_repairs(const Joiner *joiner, const MbModel *model)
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

static bool lacks_rows(const MbGap *gap)
{
    return gap->state == MB_STATE_MISSING || gap->state == MB_STATE_PARTIAL ||
           gap->state == MB_STATE_FAILED || gap->state == MB_STATE_WAITING ||
           gap->state == MB_STATE_DRIFTED;
}

/* Whether a repair of the model's gaps in `range` would read a batch that the parent lacks. */
static bool reads_hole(const MbGaps *gaps, const MbModel *model, const MbParent *parent,
                       MbWindow range)
{
    MbSlice own = mb_gap_list_within(gaps->gaps, model, range);
    bool reads = false;
    for (guint i = own.first; parent->by_window && i < own.end; i++) {
        MbWindow built = mb_window_intersect(g_array_index(gaps->gaps, MbGap, i).window, range);
        MbSlice above = mb_gap_list_within(gaps->gaps, parent->model, built);
        for (guint j = above.first; j < above.end; j++) {
            reads |= lacks_rows(&g_array_index(gaps->gaps, MbGap, j));
        }
    }
    return reads;
}

/* A child that is built from a hole in its parent would look repaired, so it joins only with that
 * parent.
 * NOLINTBEGIN(misc-no-recursion): each of the two goes up to a model only once. */
static bool can_join(const Joiner *joiner, const MbModel *model)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(joiner->joinable, model, NULL, &known)) {
        return known != NULL;
    }
    bool can = has_plain_repairs(joiner, model);
    mb_foreach (const MbParent, parent, model->parents) {
        can = can && (!reads_hole(joiner->gaps, model, parent, joiner->repair.window) ||
                      can_join(joiner, parent->model));
    }
    g_hash_table_insert(joiner->joinable, (void *)model, can ? (void *)model : NULL);
    return can;
}

static void add_with_parents(const Joiner *joiner, const MbModel *model)
{
    if (g_ptr_array_find(joiner->repair.models, model, NULL)) {
        return;
    }
    mb_foreach (const MbParent, parent, model->parents) {
        if (reads_hole(joiner->gaps, model, parent, joiner->repair.window)) {
            add_with_parents(joiner, parent->model);
        }
    }
    g_ptr_array_add(joiner->repair.models, (void *)model);
}
/* NOLINTEND(misc-no-recursion) */

/* Returns how many of the incident's own models it has taken. */
static guint choose_models(const Joiner *joiner, const MbIncident *incident)
{
    g_autoptr(GPtrArray) members = mb_incident_models(joiner->gaps, incident);
    guint taken = 0;
    mb_foreach_ptr (const MbModel, model, members) {
        if (can_join(joiner, model)) {
            add_with_parents(joiner, model);
            taken++;
        }
    }
    return taken;
}

/* The command is far shorter if it selects all that was surveyed. It may do so where few other
 * models have gaps in its range. Those of them that have plain repairs get repaired along with it.
 */
static void widen_selection(Joiner *joiner)
{
    MbJointRepair *repair = &joiner->repair;
    g_autoptr(GPtrArray) left_out = g_ptr_array_new();
    guint with_gaps = 0;
    mb_foreach_ptr (const MbModel, model, joiner->survey->models) {
        MbWindow range = mb_grid_widen(&model->grid, repair->window);
        MbSlice its = mb_gap_list_within(joiner->gaps->gaps, model, range);
        with_gaps += its.first < its.end;
        if (its.first < its.end && !can_join(joiner, model)) {
            g_ptr_array_add(left_out, (void *)model);
        }
    }
    if (with_gaps < 2 * repair->models->len) {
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

static bool bypasses_dbt(const MbJointRepair *repair)
{
    bool has_microbatch = false;
    mb_foreach_ptr (const MbModel, model, repair->models) {
        has_microbatch |= !mb_model_is_classic(model);
    }
    return repair->is_direct && has_microbatch;
}

/* Its text is NULL if no model can be repaired so. An --exclude that the user gave would also keep
 * the repair from children that it must reach. */
static MbIncidentCommand repair_together(const MbSurvey *survey, const MbGaps *gaps,
                                         const MbIncident *incident, const MbInvocation *invocation)
{
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    g_autoptr(GHashTable) joinable = g_hash_table_new(NULL, NULL);
    Joiner joiner = {survey, gaps, {.models = models}, joinable};
    choose_options(&joiner, incident);
    guint taken = choose_models(&joiner, incident);
    if (taken == 0) {
        return (MbIncidentCommand){0};
    }
    if (models->len > MOST_NAMED && invocation->exclude == NULL) {
        widen_selection(&joiner);
    }
    bool ends = ends_incident(gaps, incident, taken, joiner.repair.window);
    MbIncidentCommand command = {mb_pasteable_joint_repair(invocation, survey, &joiner.repair),
                                 ends ? MB_REPAIRS_ALL : MB_REPAIRS_SOME,
                                 bypasses_dbt(&joiner.repair)};
    g_clear_pointer(&joiner.repair.excluded, g_ptr_array_unref);
    return command;
}

/* For a backfill that cannot join others, such as one that starts upstream. */
static MbIncidentCommand repair_alone(const MbGaps *gaps, const MbIncident *incident,
                                      const MbProposal *backfill, const MbInvocation *invocation)
{
    const MbBatches *batches = &backfill->batches;
    mb_foreach (const MbParent, parent, batches->model->parents) {
        if (reads_hole(gaps, batches->model, parent, batches->window)) {
            return (MbIncidentCommand){0};
        }
    }
    bool ends = ends_incident(gaps, incident, 1, batches->window);
    return (MbIncidentCommand){mb_pasteable_proposal(invocation, backfill),
                               .action = ends ? MB_REPAIRS_ALL : MB_REPAIRS_SOME};
}

/* One command has one set of vars, so it serves only if all the failed tests need the same. */
static MbIncidentCommand run_tests(const MbGaps *gaps, const MbIncident *incident,
                                   const MbProposal *first, const MbInvocation *invocation)
{
    g_autoptr(GPtrArray) members = mb_incident_models(gaps, incident);
    g_autoptr(GPtrArray) tested = g_ptr_array_new();
    mb_foreach (const MbProposal, backfill, gaps->backfills) {
        MbModel *model = (MbModel *)backfill->batches.model;
        if (backfill->remedy != MB_REMEDY_TEST || !g_ptr_array_find(members, model, NULL) ||
            g_ptr_array_find(tested, model, NULL)) {
            continue;
        }
        if (backfill->vars != first->vars) {
            return (MbIncidentCommand){0};
        }
        g_ptr_array_add(tested, model);
    }
    return (MbIncidentCommand){mb_pasteable_tests(invocation, tested, first->vars),
                               .action = MB_RUNS_TESTS};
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

/* What `gaps` proposes for a model depends on the gaps of its parents, so they are shown too. */
static void add_parents_with_gaps(const MbGaps *gaps, GPtrArray *models)
{
    for (guint i = 0; i < models->len; i++) {
        const MbModel *model = models->pdata[i];
        mb_foreach (const MbParent, parent, model->parents) {
            MbSlice its = mb_gap_list_within(gaps->gaps, parent->model, MB_ALL_TIME);
            if (its.first < its.end && !g_ptr_array_find(models, parent->model, NULL)) {
                g_ptr_array_add(models, (void *)parent->model);
            }
        }
    }
}

static MbIncidentCommand adopt_or_show(const MbSurvey *survey, const MbGaps *gaps,
                                       const MbIncident *incident, const MbInvocation *invocation)
{
    g_autoptr(GPtrArray) models = mb_incident_models(gaps, incident);
    if (incident->lacks_history && can_adopt(survey, models)) {
        return (MbIncidentCommand){mb_pasteable_for_models(invocation, "adopt", survey, models),
                                   .action = MB_ADOPTS};
    }
    add_parents_with_gaps(gaps, models);
    return (MbIncidentCommand){
        mb_pasteable_for_models(invocation, "gaps --details", survey, models),
        .action = MB_SHOWS_GAPS};
}

MbIncidentCommand mb_incident_command(const MbSurvey *survey, const MbGaps *gaps,
                                      const MbIncident *incident, const MbInvocation *invocation)
{
    const MbProposal *first = incident->lacks_history ? NULL : first_backfill(gaps, incident);
    MbIncidentCommand command = {0};
    if (first != NULL && first->remedy == MB_REMEDY_TEST) {
        command = run_tests(gaps, incident, first, invocation);
    } else if (first != NULL) {
        command = repair_together(survey, gaps, incident, invocation);
        command = command.text != NULL ? command : repair_alone(gaps, incident, first, invocation);
    }
    return command.text != NULL ? command : adopt_or_show(survey, gaps, incident, invocation);
}
