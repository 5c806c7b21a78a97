#include "mbplan/run/run.h"

#include "builders/dbt/launch.h"
#include "run/counts/inputs.h"
#include "run/guards/creation.h"
#include "run/guards/erasure.h"
#include "session.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/ledger/lock_notes.h"
#include "mbplan/ledger/locks.h"
#include "mbplan/ledger/sharing.h"
#include "mbplan/plan/load/holds.h"
#include "mbplan/plan/load/retries.h"
#include "mbplan/plan/load/staleness.h"
#include "mbplan/plan/load/survey.h"
#include "mbplan/run/builders.h"

/* A regular run has nothing to say about models that something else builds. */
static GPtrArray *models_to_run(const MbRunOptions *options)
{
    GPtrArray *models = g_ptr_array_new();
    mb_foreach_ptr (MbModel, model, options->models) {
        if (options->request.backfill || !mb_model_is_tracked(model)) {
            g_ptr_array_add(models, model);
        }
    }
    return models;
}

static bool make_plan(MbSession *session, GError **error)
{
    const MbRunOptions *options = session->options;
    g_clear_pointer(&session->plan, mb_plan_free);
    g_clear_pointer(&session->survey, mb_survey_free);
    session->survey = mb_survey_read(options->ledger, session->project, session->models,
                                     options->clock.now, error);
    if (session->survey != NULL &&
        (!session->request.due ||
         mb_survey_read_retries(session->survey, options->ledger, error))) {
        session->plan = mb_plan_make(session->survey, &session->request, session->presence, error);
    }
    return session->plan != NULL;
}

static bool has_repairs(const MbStep *step)
{
    for (guint i = 0; i < step->batches->len; i++) {
        if (mb_step_batch(step, i)->is_repair) {
            return true;
        }
    }
    return false;
}

/* With a cron line every few minutes, it is no error that the last run is still at work. */
static void leave_to_other_runs(MbSession *session, const GPtrArray *claimed)
{
    mb_foreach_ptr (MbModel, model, claimed) {
        if (!mb_session_build(session, model)->is_locked) {
            mb_log(MB_LOG_NOTICE, "%s: left to another run, which is building it", model->name);
            g_ptr_array_remove(session->models, model);
        }
    }
}

/* Only models with work are locked, so runs on different models do not block each other. But a plan
 * stands only if it was made under those locks and with the warehouse's answers; so plan, claim,
 * and plan again until nothing new is claimed. */
static bool settle_plan(MbWorker *worker, GError **error)
{
    MbSession *session = worker->session;
    for (;;) {
        if (!make_plan(session, error)) {
            return false;
        }
        g_autoptr(GPtrArray) unclaimed = g_ptr_array_new();
        mb_foreach_ptr (const MbStep, step, session->plan->steps) {
            if (mb_session_build(session, step->model)->model == NULL) {
                g_ptr_array_add(unclaimed, (void *)step->model);
            }
        }
        if (unclaimed->len == 0) {
            return true;
        }
        if (!mb_claim(worker, unclaimed, error)) {
            return false;
        }
        if (session->request.due) {
            leave_to_other_runs(session, unclaimed);
        }
    }
}

static bool read_staging_note(MbSession *session, const MbModel *model, char **note, GError **error)
{
    g_autoptr(GPtrArray) notes = mb_ledger_lock_notes(
        session->ledger, mb_series(session->project, model), MB_LOCK_NOTE_STAGING, error);
    *note = notes != NULL && notes->len > 0 ? g_strdup(notes->pdata[0]) : NULL;
    return notes != NULL;
}

/* Whoever has a model's lock knows that the full refresh which left a staging table is dead. */
static bool sweep_leftover(MbWorker *worker, const MbModel *model, bool *swept, GError **error)
{
    MbSession *session = worker->session;
    const MbBuild *build = mb_session_build(session, model);
    g_autofree char *note = NULL;
    if (!read_staging_note(session, model, &note, error)) {
        return false;
    }
    if (note != NULL && build->model == NULL) {
        /* The note may change until the lock is ours. */
        g_clear_pointer(&note, g_free);
        g_autoptr(GPtrArray) alone = g_ptr_array_new();
        g_ptr_array_add(alone, (void *)model);
        if (!mb_claim(worker, alone, error) || !read_staging_note(session, model, &note, error)) {
            return false;
        }
    }
    if (note == NULL || build->obstacle != NULL) {
        return true;
    }
    *swept = true;
    mb_jobs_watch(worker, model);
    return build->builder->recover(worker, model, note, error);
}

static bool sweep_leftovers(MbWorker *worker, GError **error)
{
    const GPtrArray *models = worker->session->survey->models;
    bool swept = false;
    mb_foreach_ptr (const MbModel, model, models) {
        if (mb_builder_of(model)->recover != NULL &&
            !sweep_leftover(worker, model, &swept, error)) {
            return false;
        }
    }
    /* Sweeping may have added to the history that the plan rests on. */
    return !swept || settle_plan(worker, error);
}

/* Once the ledger has one run in it, the years before look like a hole. */
static void suggest_adopting(const MbSession *session, const MbStep *step)
{
    if (session->presence[step->model->index] == MB_TABLE_PRESENT && !step->full_refresh &&
        step->error == NULL && !mb_survey_coverage(session->survey, step->model)->has_history) {
        mb_log(MB_LOG_NOTICE,
               "%s: its table is older than its ledger, so the batches before these will show as "
               "missing; to record what it holds: mbplan adopt%s",
               step->model->name, session->options->target_flags);
    }
}

static void admit_steps(MbSession *session)
{
    mb_foreach_ptr (MbStep, step, session->plan->steps) {
        const MbModel *model = step->model;
        MbIntent intent = {step->full_refresh, session->options->allow_create,
                           has_repairs(step) && session->presence[model->index] != MB_TABLE_EMPTY,
                           session->options->target_flags};
        MbBuild *build = mb_session_build(session, model);
        bool was_looked_up = session->presence[model->index] != MB_TABLE_UNASKED;
        const MbBuilder *builder = mb_builder_of(model);
        step->by_ranges = builder->takes_ranges;
        step->error = g_steal_pointer(&build->obstacle);
        if (step->error == NULL && (builder->check == NULL || builder->check(step, &step->error))) {
            mb_guard_admit(model, mb_survey_coverage(session->survey, model),
                           was_looked_up ? &build->lookup : NULL, intent, &step->error);
        }
        suggest_adopting(session, step);
    }
}

static void close_build(const MbSession *session, MbBuild *build)
{
    if (build->is_locked) {
        mb_ledger_unlock(session->ledger, mb_series(session->project, build->model));
    }
    mb_lookup_clear(&build->lookup);
    g_clear_error(&build->obstacle);
    g_clear_pointer(&build->sql.known_columns, g_hash_table_unref);
    g_clear_pointer(&build->output, g_array_unref);
    g_free(build->defect);
    g_clear_pointer(&build->own_rows, mb_row_counts_free);
    g_clear_error(&build->own_rows_error);
    g_clear_pointer(&build->retentions, mb_retentions_free);
    g_clear_pointer(&build->retentions_asked, mb_retentions_free);
    g_free(build->staging.name);
    g_clear_pointer(&build->staged, g_ptr_array_unref);
    g_clear_pointer(&build->checksums, g_ptr_array_unref);
    g_clear_pointer(&build->unplanned, g_array_unref);
}

/* What reads those batches was not planned either, so it is for the second pass. */
static void add_unplanned(const MbSession *session)
{
    MbPlan *plan = session->plan;
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
    mb_foreach_ptr (MbStep, step, plan->steps) {
        GArray *unplanned = mb_session_build(session, step->model)->unplanned;
        if (unplanned != NULL && unplanned->len > 0) {
            mb_plan_add_batches(plan, step, unplanned);
            g_hash_table_add(changed, (void *)step->model);
        }
    }
    g_autoptr(GPtrArray) before = plan->may_go_stale;
    plan->may_go_stale = g_ptr_array_new();
    mb_foreach_ptr (MbModel, model, session->models) {
        mb_foreach (const MbParent, parent, model->parents) {
            if (g_hash_table_contains(changed, parent->model)) {
                g_hash_table_add(changed, model);
            }
        }
        if (g_hash_table_contains(changed, model) || g_ptr_array_find(before, model, NULL)) {
            g_ptr_array_add(plan->may_go_stale, model);
        }
    }
}

static bool carry_out(MbWorker *worker, GError **error)
{
    MbSession *session = worker->session;
    const MbObserver *observer = &session->options->observer;
    if (!settle_plan(worker, error) || !sweep_leftovers(worker, error) ||
        !mb_session_compile(worker, error)) {
        return false;
    }
    admit_steps(session);
    if (!mb_erasure_confirm(worker, error)) {
        return false;
    }
    if (observer->planned != NULL) {
        observer->planned(session->plan, observer->context);
    }
    mb_pool_work(worker);
    mb_plan_take_back_unready(session->plan);
    add_unplanned(session);
    return true;
}

/* `survey` gets what the plan was made from. */
static MbPlan *run_pass(const MbRunOptions *options, GPtrArray *models, MbRequest request,
                        MbSurvey **survey, GError **error)
{
    guint model_count = options->project->models->len;
    g_autofree MbBuild *builds = g_new0(MbBuild, model_count);
    g_autofree MbPresence *presence = g_new0(MbPresence, model_count);
    g_autoptr(GHashTable) scanned = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) rebuilt = g_hash_table_new(NULL, NULL);
    MbSession session = {
        .options = options,
        .request = request,
        .project = options->project,
        .ledger = options->ledger,
        .models = models,
        .builds = builds,
        .presence = presence,
        .counts = mb_counts_new(),
        .assessing = PTHREAD_MUTEX_INITIALIZER,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .scanned = scanned,
        .rebuilt = rebuilt,
    };
    MbWorker worker = {.session = &session};
    if (!carry_out(&worker, error)) {
        g_clear_pointer(&session.plan, mb_plan_free);
    }
    g_clear_pointer(&worker.reader, mb_reader_free);
    mb_counts_free(session.counts);
    for (guint i = 0; i < model_count; i++) {
        close_build(&session, &builds[i]);
    }
    *survey = session.survey;
    return session.plan;
}

/* Those that the first pass may have made stale, unless something stopped their step. */
static GPtrArray *models_for_second_pass(const MbPlan *plan)
{
    g_autoptr(GHashTable) troubled = g_hash_table_new(NULL, NULL);
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        if (step->error != NULL || mb_step_count(step, MB_BATCH_SUCCESS) +
                                           mb_step_count(step, MB_BATCH_WAITING) +
                                           mb_step_count_kept(step) ==
                                       0) {
            g_hash_table_add(troubled, (void *)step->model);
        }
    }
    GPtrArray *models = g_ptr_array_new();
    mb_foreach_ptr (MbModel, model, plan->may_go_stale) {
        if (!g_hash_table_contains(troubled, model)) {
            g_ptr_array_add(models, model);
        }
    }
    return models;
}

/* Whether a parent's rebuild is a change is known only once it is over. So the batches that the run
 * has made stale get a pass of their own. If that cannot start, they stay stale, and say so. */
static void build_what_went_stale(const MbRunOptions *options, MbPlan *plan, const MbSurvey *before)
{
    g_autoptr(GPtrArray) models = models_for_second_pass(plan);
    if (models->len == 0 || g_cancellable_is_cancelled(options->stop)) {
        return;
    }
    mb_staleness_settle(options->ledger, options->project);
    MbRequest request = {.before = before,
                         .due = options->request.due,
                         .coalesce = options->request.coalesce,
                         .allow_shrink = options->request.allow_shrink};
    g_autoptr(GError) error = NULL;
    g_autoptr(MbSurvey) survey = NULL;
    g_autoptr(MbPlan) second = run_pass(options, models, request, &survey, &error);
    if (second != NULL) {
        mb_plan_absorb(plan, second);
    } else {
        mb_log(MB_LOG_WARNING, "cannot rebuild what this run has made stale: %s", error->message);
    }
}

/* The run may have seen tests fail or pass, so the ledger is read again. */
static void see_to_downstream(const MbRunOptions *options, MbPlan *plan)
{
    bool rebuilds = options->request.downstream && !g_cancellable_is_cancelled(options->stop);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autoptr(MbSurvey) survey = rebuilds ? mb_survey_read(options->ledger, options->project, none,
                                                           options->clock.now, &error)
                                          : NULL;
    survey = survey != NULL ? survey : mb_survey_new(options->project, none, options->clock.now);
    guint said = plan->warnings->len;
    mb_plan_find_downstream(plan, survey, rebuilds && error == NULL, true);
    for (; said < plan->warnings->len; said++) {
        mb_log(MB_LOG_WARNING, "%s", (const char *)plan->warnings->pdata[said]);
    }
    if (error != NULL ||
        (plan->rebuilt_after->len > 0 &&
         !mb_dbt_rebuild_tables(options, plan->rebuilt_after, mb_plan_runs_tests(plan), &error))) {
        mb_log(MB_LOG_WARNING, "--downstream: %s", error->message);
        mb_plan_find_downstream(plan, survey, false, true);
        plan->leaves_gaps = true;
    }
}

static MbPlan *run_passes(const MbRunOptions *options, GError **error)
{
    g_autoptr(GPtrArray) models = models_to_run(options);
    g_autoptr(MbSurvey) before = NULL;
    MbPlan *plan = run_pass(options, models, options->request, &before, error);
    if (plan != NULL) {
        build_what_went_stale(options, plan, before);
        see_to_downstream(options, plan);
        mb_warn_of_left_out(plan);
    }
    return plan;
}

/* Where one process at a time can have the database, a second run would lock the first one's
 * commands out, whatever its models. So a run also takes a lock that no model has, and --due yields
 * to that. */
MbPlan *mb_run(const MbRunOptions *options, GError **error)
{
    const MbTarget *target = &options->project->target;
    MbSeries whole_target = {target->name, ""};
    bool is_alone = true;
    if (mb_target_traits(target->type).locks_file &&
        !mb_ledger_lock(options->ledger, whole_target, &is_alone, error)) {
        return NULL;
    }
    if (!is_alone && options->request.due) {
        mb_log(MB_LOG_NOTICE,
               "another run is using the database, so this one leaves it to the next");
        return mb_plan_new();
    }
    mb_ledger_stop_on_lost_lease(options->ledger, options->stop);
    MbPlan *plan = run_passes(options, error);
    mb_ledger_unlock(options->ledger, whole_target);
    return plan;
}
