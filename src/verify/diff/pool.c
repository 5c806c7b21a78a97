/* The threads that compare a round's batches, and the limits that stop them. */
#include "session.h"

#include "mbplan/base/error.h"

#include <pthread.h>

typedef struct {
    MbRound *round;
    pthread_mutex_t mutex;
    guint next;
    bool is_down;
} Pool;

typedef struct {
    Pool *pool;
    MbReader *reader;
    pthread_t thread;
} Worker;

bool mb_diff_may_go_on(const MbDiffSession *session)
{
    int64_t most = session->options->limits.batches;
    bool is_late = session->deadline != 0 && session->started > 0 &&
                   g_get_monotonic_time() >= session->deadline;
    return !is_late && (most == 0 || session->started < most) && !session->allowance.is_spent &&
           !g_cancellable_is_cancelled(session->options->inspect.stop);
}

void mb_diff_advance(MbDiffSession *session, int64_t batches)
{
    const MbDiffOptions *options = session->options;
    session->done += batches;
    if (options->progress != NULL && batches > 0) {
        options->progress(session->done, session->total, options->context);
    }
}

/* With the mutex. A batch that fails does not count against the limit, or it would go first and use
 * that up every night. */
static void conclude(Pool *pool, const Worker *worker, const MbRoundBatch *batch)
{
    MbDiffSession *session = pool->round->session;
    MbModelState *state = pool->round->state;
    if (batch->is_compared && batch->difference.load_stamps[0] != NULL) {
        g_strfreev(state->load_stamps);
        state->load_stamps = g_strdupv(batch->difference.load_stamps);
    }
    session->started -= !batch->is_compared && session->options->limits.batches > 0;
    pool->is_down |= mb_reader_is_down(worker->reader);
    mb_diff_advance(session, !g_error_matches(batch->error, MB_ERROR, MB_ERROR_CANCELLED));
}

static void *work(void *argument)
{
    const Worker *worker = argument;
    Pool *pool = worker->pool;
    MbRound *round = pool->round;
    pthread_mutex_lock(&pool->mutex);
    while (pool->next < round->batches->len && !pool->is_down &&
           mb_diff_may_go_on(round->session)) {
        MbRoundBatch *batch = &g_array_index(round->batches, MbRoundBatch, pool->next++);
        batch->difference.load_stamps = g_strdupv(round->state->load_stamps);
        round->session->started++;
        pthread_mutex_unlock(&pool->mutex);
        batch->is_compared = mb_compare_batch(round->state->comparer, worker->reader,
                                              &batch->difference, &batch->error);
        pthread_mutex_lock(&pool->mutex);
        conclude(pool, worker, batch);
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

/* If the system allows fewer threads, those do all the work. */
void mb_round_compare(MbRound *round)
{
    const GPtrArray *readers = round->session->readers;
    Pool pool = {round, PTHREAD_MUTEX_INITIALIZER, 0, false};
    g_autofree Worker *workers = g_new0(Worker, readers->len);
    for (guint i = 0; i < readers->len; i++) {
        workers[i] = (Worker){.pool = &pool, .reader = readers->pdata[i]};
    }
    guint count = 1;
    while (count < MIN(readers->len, round->batches->len) &&
           pthread_create(&workers[count].thread, NULL, work, &workers[count]) == 0) {
        count++;
    }
    work(&workers[0]);
    for (guint i = 1; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
    }
}
