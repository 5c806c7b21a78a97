/* Workers take tasks from the schedule, each on a connection of its own. */
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/ledger/locks.h"
#include "mbplan/ledger/sharing.h"
#include "mbplan/plan/load/holds.h"
#include "mbplan/plan/survey.h"
#include "mbplan/project/gates.h"
#include "mbplan/run/builders.h"
#include "pace.h"
#include "session.h"

typedef struct {
    MbSession *session;
    pthread_cond_t progress;
} Pool;

typedef struct {
    Pool *pool;
    MbWorker worker;
    pthread_t thread;
} Thread;

static char *reason_to_skip(const MbTask *task)
{
    const MbModel *model = task->step->model;
    if (task->step->error != NULL) {
        return g_strdup(task->step->error->message);
    }
    if (mb_model_is_tracked(model)) {
        return g_strdup(
            "it has no SQL and no command; build it elsewhere, then `mbplan record` it");
    }
    if (task->blocker == NULL) {
        return g_strdup("the run was stopped first");
    }
    if (task->blocker == model) {
        return g_strdup("an earlier batch did not succeed");
    }
    return g_strdup_printf("it depends on %s, which was not built", task->blocker->name);
}

/* Marks the task's batches that have no outcome as skipped, and tells the observer of them all. */
static void report_batches(const MbSession *session, const MbTask *task)
{
    const MbObserver *observer = &session->options->observer;
    GArray *unready = task->step->unready;
    bool is_check = task->kind == MB_TASK_CHECK;
    for (guint i = 0; i < (is_check ? unready->len : task->count); i++) {
        MbBatch *batch = is_check ? &g_array_index(unready, MbBatch, i) : mb_task_batch(task, i);
        if (batch->status == MB_BATCH_PLANNED) {
            batch->status = MB_BATCH_SKIPPED;
            batch->error = reason_to_skip(task);
        }
        if (observer->finished != NULL) {
            observer->finished(task->step, batch, observer->context);
        }
    }
}

/* This very run may have seen a parent's test fail, or pass. */
static bool check_tests(MbSession *session, const MbModel *model, GError **error)
{
    pthread_mutex_lock(&session->mutex);
    bool ok = session->project->dbt == NULL ||
              mb_holds_check_tests(session->ledger, session->project, model, error);
    pthread_mutex_unlock(&session->mutex);
    return ok;
}

static void expect_plan(const MbSession *session)
{
    mb_foreach_ptr (const MbStep, step, session->plan->steps) {
        bool may_write = step->error == NULL && mb_session_build(session, step->model)->is_locked;
        for (guint i = 0; may_write && i < step->batches->len; i++) {
            mb_ledger_expect(session->ledger, mb_series(session->project, step->model),
                             mb_step_batch(step, i)->window);
        }
    }
}

/* It waits for the first step that is ready, so that a run which only waits writes nothing. */
static bool announce_plan(MbSession *session, GError **error)
{
    pthread_mutex_lock(&session->mutex);
    bool ok = mb_ledger_announce(session->ledger, error);
    pthread_mutex_unlock(&session->mutex);
    return ok;
}

static bool perform(MbWorker *worker, const MbTask *task, GError **error)
{
    const MbBuilder *builder = mb_builder_of(task->step->model);
    switch (task->kind) {
    case MB_TASK_CHECK:
        return mb_readiness_check(worker, task->step, error);
    case MB_TASK_PREPARE:
        if (!check_tests(worker->session, task->step->model, error) ||
            !announce_plan(worker->session, error) ||
            (builder->prepare != NULL && !builder->prepare(worker, task->step, error))) {
            return false;
        }
        mb_checksums_begin(worker, task->step);
        break;
    case MB_TASK_BUILD:
        return builder->build == NULL || builder->build(worker, task, 1, error);
    case MB_TASK_FINISH:
        return (builder->finish == NULL || builder->finish(worker, task->step, error)) &&
               mb_checksums_end(worker, task->step, error) &&
               (!(task->step->full_refresh || task->step->first_build) ||
                mb_readiness_record(worker->session, task->step, error));
    case MB_TASK_SKIP:
        break;
    }
    return true;
}

/* Takes over `error`. */
static void conclude(Pool *pool, const MbTask *task, GError *error)
{
    MbSession *session = pool->session;
    /* Work that cannot be recorded must not be done. */
    if (g_error_matches(error, MB_ERROR, MB_ERROR_LEDGER) || mb_session_is_stopped(session)) {
        mb_schedule_stop(session->schedule);
    }
    if (task->step->error == NULL) {
        task->step->error = g_steal_pointer(&error);
    }
    g_clear_error(&error);
    report_batches(session, task);
    mb_schedule_done(session->schedule, task);

    MbBuild *build = mb_session_build(session, task->step->model);
    if (task->kind == MB_TASK_FINISH && build->is_locked) {
        mb_ledger_unlock(session->ledger, mb_series(session->project, build->model));
        build->is_locked = false;
    }
    pthread_cond_broadcast(&pool->progress);
}

/* Several workers wait for the disk side by side already. A full refresh records nothing until its
 * end. */
static guint take_followers(MbWorker *worker, const MbPace *pace, MbTask *tasks)
{
    const MbSession *session = worker->session;
    guint most = mb_pace_together(pace, tasks);
    bool may_follow = most > 1 && session->workers == 1 && !tasks->step->full_refresh &&
                      mb_builder_of(tasks->step->model)->takes_several &&
                      mb_warehouse_can_defer_flush(worker->warehouse);
    guint count = 1;
    while (may_follow && count < most &&
           mb_schedule_follow(session->schedule, tasks, &tasks[count])) {
        count++;
    }
    return count;
}

/* A task that was given to the builder with others is done again alone, if that left it planned.
 * This is called with the mutex, and lets go of it while the work is done. */
static void perform_all(Pool *pool, MbWorker *worker, const MbTask *tasks, guint count)
{
    MbSession *session = pool->session;
    const MbStep *step = tasks->step;
    GError *error = NULL;
    pthread_mutex_unlock(&session->mutex);
    mb_jobs_watch(worker, step->model);
    if (count > 1) {
        mb_builder_of(step->model)->build(worker, tasks, count, &error);
    } else {
        perform(worker, tasks, &error);
    }
    pthread_mutex_lock(&session->mutex);
    for (const MbTask *task = tasks; task < tasks + count; task++) {
        if (count > 1 && mb_task_batch(task, 0)->status == MB_BATCH_PLANNED && error == NULL &&
            step->error == NULL && !mb_session_is_stopped(session)) {
            pthread_mutex_unlock(&session->mutex);
            perform(worker, task, &error);
            pthread_mutex_lock(&session->mutex);
        }
        conclude(pool, task, g_steal_pointer(&error));
    }
}

static void work(Pool *pool, MbWorker *worker)
{
    MbSession *session = pool->session;
    pthread_mutex_t *mutex = &session->mutex;
    MbPace pace = {0};
    pthread_mutex_lock(mutex);
    while (!mb_schedule_is_over(session->schedule)) {
        MbTask tasks[MB_MOST_TOGETHER];
        if (mb_session_is_stopped(session)) {
            mb_schedule_stop(session->schedule);
        }
        if (!mb_schedule_next(session->schedule, tasks)) {
            pthread_cond_wait(&pool->progress, mutex);
            continue;
        }
        guint count = take_followers(worker, &pace, tasks);
        perform_all(pool, worker, tasks, count);
        for (guint i = 0; i < count; i++) {
            mb_pace_note(&pace, &tasks[i]);
        }
    }
    pthread_mutex_unlock(mutex);
}

static bool can_join(const GArray *gathered, const MbTask *task)
{
    const MbTask *first = gathered->len > 0 ? &g_array_index(gathered, MbTask, 0) : task;
    return task->kind == MB_TASK_BUILD && task->step->by_ranges &&
           mb_builder_of(task->step->model) == mb_builder_of(first->step->model);
}

/* A builder that takes ranges, as dbt does, is slow to start and has threads of its own. So one
 * worker gathers all that can start for it, and hands that over together. */
static void gather_and_work(Pool *pool, MbWorker *worker)
{
    MbSchedule *schedule = pool->session->schedule;
    g_autoptr(GArray) gathered = g_array_new(FALSE, FALSE, sizeof(MbTask));
    while (!mb_schedule_is_over(schedule)) {
        MbTask task;
        g_autoptr(GError) error = NULL;
        if (!mb_schedule_next(schedule, &task)) {
            const MbTask *tasks = &g_array_index(gathered, MbTask, 0);
            mb_builder_of(tasks->step->model)->build(worker, tasks, gathered->len, &error);
            mb_foreach (const MbTask, each, gathered) {
                conclude(pool, each, error != NULL ? g_error_copy(error) : NULL);
            }
            g_array_set_size(gathered, 0);
        } else if (can_join(gathered, &task)) {
            g_array_append_val(gathered, task);
        } else {
            mb_jobs_watch(worker, task.step->model);
            perform(worker, &task, &error);
            conclude(pool, &task, g_steal_pointer(&error));
        }
    }
}

static void *work_in_thread(void *argument)
{
    Thread *thread = argument;
    work(thread->pool, &thread->worker);
    return NULL;
}

static guint useful_workers(const MbWorker *first)
{
    const MbSession *session = first->session;
    const MbTarget *target = &session->project->target;
    bool needs_database = mb_target_traits(target->type).locks_file;
    mb_foreach_ptr (const MbStep, step, session->plan->steps) {
        needs_database |= mb_builder_of(step->model)->uses_connection ||
                          step->model->audits->len > 0 || mb_model_waits_for_rows(step->model);
    }
    if (needs_database && mb_warehouse_has_driver(target->type) &&
        !mb_warehouse_writes_in_parallel(target->type)) {
        return 1;
    }
    int threads = session->options->threads > 0 ? session->options->threads : target->threads;
    return (guint)MAX(MIN(threads, session->plan->batches), 1);
}

/* Whatever starts dbt, or compares, uses the ledger as if it were alone. */
static bool needs_one_thread(const MbSession *session)
{
    bool needs = false;
    mb_foreach_ptr (const MbStep, step, session->plan->steps) {
        needs |= step->by_ranges || step->between->len > 0 || mb_step_compiles_again(session, step);
    }
    return needs;
}

void mb_pool_work(MbWorker *first)
{
    MbSession *session = first->session;
    g_autoptr(MbSchedule) schedule = mb_schedule_new(session->plan, session->request.coalesce);
    session->schedule = schedule;
    expect_plan(session);
    Pool pool = {session, PTHREAD_COND_INITIALIZER};
    session->workers = needs_one_thread(session) ? 1 : useful_workers(first);
    if (needs_one_thread(session)) {
        gather_and_work(&pool, first);
        return;
    }

    guint wanted = session->workers - 1;
    g_autofree Thread *threads = g_new0(Thread, wanted);
    for (guint i = 0; i < wanted; i++) {
        threads[i] = (Thread){&pool, {.session = session}, 0};
        if (first->reader != NULL) {
            threads[i].worker.warehouse = mb_warehouse_copy(first->warehouse);
            threads[i].worker.reader =
                mb_driver_reader_new(threads[i].worker.warehouse, first->reader->dialect);
        }
    }
    guint started = 0;
    while (started < wanted &&
           pthread_create(&threads[started].thread, NULL, work_in_thread, &threads[started]) == 0) {
        started++;
    }
    if (started < wanted) {
        mb_log(MB_LOG_WARNING, "the system allows only %u of %u threads", started + 1, wanted + 1);
    }
    work(&pool, first);
    for (guint i = 0; i < wanted; i++) {
        if (i < started) {
            pthread_join(threads[i].thread, NULL);
        }
        g_clear_pointer(&threads[i].worker.reader, mb_reader_free);
    }
    pthread_cond_destroy(&pool.progress);
}
