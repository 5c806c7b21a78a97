/* The threads that compare a round's batches, and the limits that stop them. */
#include "session.h"

#include "verify/reader/gather.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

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
    mb_text_add_names(&pool->round->state->plain_times, batch->difference.plain_times);
    session->started -= !batch->is_compared && session->options->limits.batches > 0;
    pool->is_down |= mb_reader_is_down(worker->reader);
    mb_diff_advance(session, !g_error_matches(batch->error, MB_ERROR, MB_ERROR_CANCELLED));
}

static void tell_what_is_known(const MbModelState *state, MbDifference *difference)
{
    mb_difference_clear(difference);
    *difference = (MbDifference){.window = difference->window,
                                 .load_stamps = g_strdupv(state->load_stamps),
                                 .plain_times = g_strdupv(state->plain_times)};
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
        tell_what_is_known(round->state, &batch->difference);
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

static bool left_out_plain_time(const MbModelState *state, const MbDifference *difference)
{
    bool any = false;
    for (GStrv name = difference->load_stamps; state->plain_times != NULL && *name != NULL;
         name++) {
        any |= g_strv_contains((const char *const *)state->plain_times, *name);
    }
    return any && difference->expected_rows > 0;
}

/* A load stamp is one in every batch. A date that was set to today in the rows of just one batch
 * passes for a stamp until another is seen, and that batch is then compared again. */
static void settle_stamps(MbRound *round, MbReader *reader)
{
    MbModelState *state = round->state;
    mb_foreach (MbRoundBatch, batch, round->batches) {
        if (batch->is_compared && left_out_plain_time(state, &batch->difference)) {
            tell_what_is_known(state, &batch->difference);
            batch->is_compared =
                mb_compare_batch(state->comparer, reader, &batch->difference, &batch->error);
        }
    }
    mb_foreach (const MbRoundBatch, batch, round->batches) {
        if (batch->is_compared) {
            mb_text_add_names(&state->load_stamps, batch->difference.load_stamps);
        }
    }
}

/* If the system allows fewer threads, those do all the work. */
static void work_in_threads(Pool *pool, const GPtrArray *readers)
{
    g_autofree Worker *workers = g_new0(Worker, readers->len);
    for (guint i = 0; i < readers->len; i++) {
        workers[i] = (Worker){.pool = pool, .reader = readers->pdata[i]};
    }
    guint count = 1;
    while (count < MIN(readers->len, pool->round->batches->len) &&
           pthread_create(&workers[count].thread, NULL, work, &workers[count]) == 0) {
        count++;
    }
    work(&workers[0]);
    for (guint i = 1; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
    }
}

static void work_gathered(MbReader *reader, void *pool)
{
    work(&(Worker){.pool = pool, .reader = reader});
}

void mb_round_compare(MbRound *round)
{
    Pool pool = {round, PTHREAD_MUTEX_INITIALIZER, 0, false};
    MbReader *reader = mb_round_reader(round);
    if (reader->asks_dbt) {
        mb_gather(reader, MIN(round->batches->len, round->lane->most_gathered), work_gathered,
                  &pool);
    } else {
        work_in_threads(&pool, round->lane->readers);
    }
    settle_stamps(round, reader);
}
