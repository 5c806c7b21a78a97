/* Workers take tasks from the schedule, each on a connection of its own. */
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/ledger/locks.h"
#include "mbplan/plan/load/survey.h"
#include "run/builders/dbt/guard.h"
#include "session.h"

typedef struct {
    MbSession *session;
    pthread_cond_t progress;
} Pool;

typedef struct {
    Pool *pool;
    MbWorker worker;
    pthread_t thread;
} Hand;

static char *reason_to_skip(const MbTask *task)
{
    const MbModel *model = task->step->model;
    if (task->step->error != NULL) {
        return g_strdup(task->step->error->message);
    }
    if (model->built_by == MB_BUILT_ELSEWHERE) {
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
static void announce(const MbSession *session, const MbTask *task)
{
    const MbObserver *observer = &session->options->observer;
    for (guint i = task->first; i < task->first + task->count; i++) {
        MbBatch *batch = mb_step_batch(task->step, i);
        if (batch->status == MB_BATCH_PLANNED) {
            batch->status = MB_BATCH_SKIPPED;
            batch->error = reason_to_skip(task);
        }
        if (observer->finished != NULL) {
            observer->finished(task->step, batch, observer->context);
        }
    }
}

static bool perform(MbWorker *worker, const MbTask *task, GError **error)
{
    if (task->step->model->built_by == MB_BUILT_ELSEWHERE) {
        return true;
    }
    switch (task->kind) {
    case MB_TASK_PREPARE:
        return mb_table_prepare(worker, task->step, error);
    case MB_TASK_BUILD:
        return mb_batch_build(worker, task, error);
    case MB_TASK_FINISH:
        return mb_table_finish(worker, task->step, error);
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
        mb_schedule_stop(pool->session->schedule);
    }
    if (task->step->error == NULL) {
        task->step->error = g_steal_pointer(&error);
    }
    g_clear_error(&error);
    announce(session, task);
    mb_schedule_done(pool->session->schedule, task);

    MbBuild *build = mb_session_build(session, task->step->model);
    if (task->kind == MB_TASK_FINISH && build->held) {
        mb_ledger_unlock(session->options->ledger, mb_series(session->project, build->model));
        build->held = false;
    }
    pthread_cond_broadcast(&pool->progress);
}

static void work(Pool *pool, MbWorker *worker)
{
    pthread_mutex_t *mutex = &pool->session->mutex;
    pthread_mutex_lock(mutex);
    while (!mb_schedule_is_over(pool->session->schedule)) {
        MbTask task;
        if (mb_session_is_stopped(pool->session)) {
            mb_schedule_stop(pool->session->schedule);
        }
        if (!mb_schedule_next(pool->session->schedule, &task)) {
            pthread_cond_wait(&pool->progress, mutex);
            continue;
        }
        GError *error = NULL;
        pthread_mutex_unlock(mutex);
        mb_jobs_watch(worker, task.step->model);
        perform(worker, &task, &error);
        pthread_mutex_lock(mutex);
        conclude(pool, &task, error);
    }
    pthread_mutex_unlock(mutex);
}

/* dbt takes seconds to start and has threads of its own, so one worker gathers all that is ready
 * for it, and hands that over together. */
static void work_beside_dbt(Pool *pool, MbWorker *worker)
{
    MbSchedule *schedule = pool->session->schedule;
    g_autoptr(GArray) gathered = g_array_new(FALSE, FALSE, sizeof(MbTask));
    while (!mb_schedule_is_over(schedule)) {
        MbTask task;
        g_autoptr(GError) error = NULL;
        if (!mb_schedule_next(schedule, &task)) {
            mb_dbt_build(worker, gathered, &error);
            for (guint i = 0; i < gathered->len; i++) {
                conclude(pool, &g_array_index(gathered, MbTask, i),
                         error != NULL ? g_error_copy(error) : NULL);
            }
            g_array_set_size(gathered, 0);
        } else if (task.kind == MB_TASK_BUILD && task.step->model->built_by == MB_BUILT_BY_DBT) {
            g_array_append_val(gathered, task);
        } else {
            perform(worker, &task, &error);
            conclude(pool, &task, g_steal_pointer(&error));
        }
    }
}

static void *work_in_thread(void *argument)
{
    Hand *hand = argument;
    work(hand->pool, &hand->worker);
    return NULL;
}

static guint useful_workers(const MbWorker *first)
{
    const MbSession *session = first->session;
    const MbTarget *target = &session->project->target;
    bool writes_sql = false;
    for (guint i = 0; i < session->plan->steps->len; i++) {
        const MbStep *step = session->plan->steps->pdata[i];
        writes_sql |= step->model->built_by == MB_BUILT_BY_SQL;
    }
    if (writes_sql && !mb_warehouse_writes_in_parallel(target->type)) {
        return 1;
    }
    int threads = session->options->threads > 0 ? session->options->threads : target->threads;
    return (guint)MAX(MIN(threads, session->plan->batches), 1);
}

void mb_pool_work(MbWorker *first)
{
    MbSession *session = first->session;
    g_autoptr(MbSchedule) schedule =
        mb_schedule_new(session->plan, session->options->request.coalesce);
    session->schedule = schedule;
    Pool pool = {session, PTHREAD_COND_INITIALIZER};
    if (session->project->dbt != NULL) {
        work_beside_dbt(&pool, first);
        return;
    }

    guint wanted = useful_workers(first) - 1;
    g_autofree Hand *hands = g_new0(Hand, wanted);
    for (guint i = 0; i < wanted; i++) {
        hands[i] = (Hand){&pool, {.session = session}, 0};
        if (first->reader != NULL) {
            hands[i].worker.warehouse = mb_warehouse_copy(first->warehouse);
            hands[i].worker.reader =
                mb_driver_reader_new(hands[i].worker.warehouse, first->reader->dialect);
        }
    }
    guint started = 0;
    while (started < wanted &&
           pthread_create(&hands[started].thread, NULL, work_in_thread, &hands[started]) == 0) {
        started++;
    }
    if (started < wanted) {
        mb_log(MB_LOG_WARNING, "the system allows only %u of %u threads", started + 1, wanted + 1);
    }
    work(&pool, first);
    for (guint i = 0; i < wanted; i++) {
        if (i < started) {
            pthread_join(hands[i].thread, NULL);
        }
        g_clear_pointer(&hands[i].worker.reader, mb_reader_free);
    }
    pthread_cond_destroy(&pool.progress);
}
