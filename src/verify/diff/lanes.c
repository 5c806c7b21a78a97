/* Cuts the queue into rounds, and gives those their readers. */
#include "session.h"

#include "mbplan/base/array.h"
#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"
#include "mbplan/verify/reader/driver.h"
#include "mbplan/verify/reader/questions.h"
#include "mbplan/warehouse/registry.h"
#include "verify/reader/gather.h"
#include "verify/verify.h"

/* A model's first round is small, so that a tight limit is not spent on counting batches that it
 * will never reach. Each is then larger, up to a limit, to spread the cost of its counts. Both
 * sizes are for each thread. */
enum {
    FIRST_ROUND = 2,
    LARGEST_ROUND = 64,
    ROUND_GROWTH = 4,
};

/* Through dbt, a round costs several starts however small it is. */
enum {
    MOST_LANES = 64,
    MOST_GATHERED = 2048, /* Batches, in all lanes. Each takes a thread. */
    LIMITED_ROUND = 32,
};

typedef struct {
    MbDiffSession *session;
    GArray *diffs;
    guint lanes;
    guint next_open; /* The index of the next model whose open batches are to be counted. */
    GError *failure; /* The first that ends the diff. */
} Play;

static void update_total(MbDiffSession *session)
{
    int64_t most = session->options->limits.batches;
    int64_t left = mb_diff_queue_length(session->queue);
    int64_t total = session->done + (most > 0 ? MIN(left, most - session->started) : left);
    session->total = most > 0 ? total : MAX(session->total, total);
}

static void turn_to_new_model(const MbDiffSession *session, MbLane *lane)
{
    mb_inspector_clear(&lane->inspector);
    mb_inspector_init(&lane->inspector, &session->options->inspect, lane->readers->pdata[0]);
}

/* `size` is that of the model's last round, or 0. */
static GArray *take_round(MbDiffSession *session, const MbLane *lane, guint *size)
{
    const MbDiffLimits *limits = &session->options->limits;
    const MbReader *reader = lane->readers->pdata[0];
    if (mb_model_is_classic(mb_diff_queue_peek(session->queue)->model)) {
        int64_t most = limits->batches > 0 ? limits->batches - session->started : G_MAXINT;
        return mb_diff_queue_take_model(session->queue, (guint)MIN(most, MB_MAX_PLAN_BATCHES));
    }
    if (reader->asks_dbt) {
        return mb_diff_queue_take(session->queue,
                                  mb_diff_is_limited(limits) ? LIMITED_ROUND : G_MAXUINT);
    }
    *size = CLAMP(*size * ROUND_GROWTH, FIRST_ROUND, LARGEST_ROUND);
    return mb_diff_queue_take(session->queue, *size * lane->readers->len);
}

static void note_failure(Play *play, GError *failure)
{
    if (play->failure == NULL) {
        play->failure = g_steal_pointer(&failure);
    }
    g_clear_error(&failure);
}

static void play_rounds(Play *play, MbLane *lane)
{
    MbDiffSession *session = play->session;
    const MbModelDiff *last = NULL;
    guint size = 0;
    MbModelDiff *diff = NULL;
    while (play->failure == NULL && (diff = mb_diff_queue_peek(session->queue)) != NULL &&
           mb_diff_may_go_on(session)) {
        if (diff != last) {
            turn_to_new_model(session, lane);
            size = 0;
        }
        last = diff;
        update_total(session);
        g_autoptr(GArray) batches = take_round(session, lane, &size);
        g_auto(MbRound) round = mb_round_begin(session, lane, diff, batches);
        GError *failure = NULL;
        (mb_model_is_classic(diff->model) ? mb_play_classic : mb_play_batches)(&round, &failure);
        note_failure(play, failure);
    }
}

/* An open batch is expected to differ, but its counts still show a table that is damaged or gone.
 * A classic model's round has seen as much. */
static void count_open_batches(Play *play, MbLane *lane)
{
    while (play->failure == NULL && play->next_open < play->diffs->len) {
        MbModelDiff *diff = &g_array_index(play->diffs, MbModelDiff, play->next_open++);
        if (!mb_model_has_query(diff->model) || mb_model_is_classic(diff->model) ||
            mb_window_is_empty(diff->open) || diff->error != NULL ||
            mb_diff_not_reached(diff) > 0) {
            continue;
        }
        g_autoptr(MbWindows) batches = mb_windows_new();
        GError *failure = NULL;
        mb_windows_add(batches, diff->open);
        turn_to_new_model(play->session, lane);
        mb_verify_batches(&lane->inspector, diff->model, batches, &diff->error, &failure);
        note_failure(play, failure);
    }
}

/* It has `reader`, and one more on a connection of its own for each further thread. */
static void work_in_lane(Play *play, MbReader *reader, void (*work)(Play *, MbLane *))
{
    const MbDiffOptions *options = play->session->options;
    const MbTarget *target = &options->inspect.project->target;
    int threads = options->threads > 0 ? options->threads : target->threads;
    g_autoptr(GPtrArray) readers = g_ptr_array_new_with_free_func((GDestroyNotify)mb_reader_free);
    g_ptr_array_add(readers, reader);
    for (int i = 1;
         i < threads && !reader->asks_dbt && mb_warehouse_writes_in_parallel(target->type); i++) {
        g_ptr_array_add(
            readers, mb_driver_reader_new(mb_warehouse_copy(reader->warehouse), reader->dialect));
    }
    mb_foreach_ptr (MbReader, each, readers) {
        each->allowance = options->limits.bytes > 0 ? &play->session->allowance : NULL;
    }
    MbLane lane = {readers, .most_gathered = MOST_GATHERED / play->lanes};
    work(play, &lane);
    mb_inspector_clear(&lane.inspector);
    g_ptr_array_steal_index(readers, 0);
}

static void play_in_lane(MbReader *reader, void *play)
{
    work_in_lane(play, reader, play_rounds);
}

static void count_in_lane(MbReader *reader, void *play)
{
    work_in_lane(play, reader, count_open_batches);
}

/* Under `connect: auto`, only a first question shows whether dbt must stand in for the driver. */
static void settle_reader(const MbDiffSession *session, MbReader *reader)
{
    const MbModelDiff *first = mb_diff_queue_peek(session->queue);
    if (first != NULL && reader->project != NULL && !reader->asks_dbt &&
        !mb_warehouse_connect(reader->warehouse, NULL)) {
        g_autoptr(GHashTable) known_columns = mb_known_columns_new();
        mb_ask_lookup(reader, &first->model->table, (MbTimeout){0, MB_MINUTE}, known_columns, NULL,
                      NULL);
        mb_reader_send(reader);
    }
}

bool mb_lanes_play(MbDiffSession *session, MbReader *reader, GArray *diffs, GError **error)
{
    const MbDiffOptions *options = session->options;
    settle_reader(session, reader);
    if (reader->asks_dbt && options->limits.bytes > 0) {
        return mb_fail(error, MB_ERROR_REFUSED,
                       "--max-bytes needs mbplan's own connection, and it is asking through dbt; "
                       "use --budget or --max-batches");
    }
    guint lanes = reader->asks_dbt ? CLAMP(diffs->len, 1, MOST_LANES) : 1;
    Play play = {session, diffs, mb_diff_is_limited(&options->limits) ? 1 : lanes, 0, NULL};
    mb_gather(reader, play.lanes, play_in_lane, &play);
    if (play.failure == NULL && mb_diff_queue_peek(session->queue) != NULL &&
        g_cancellable_is_cancelled(options->inspect.stop)) {
        return mb_fail(error, MB_ERROR_CANCELLED, "stopped on request");
    }
    mb_gather(reader, lanes, count_in_lane, &play);

    /* Running out of --max-bytes stops the queries as an interrupt does, but is no failure. */
    g_autoptr(GError) failure = play.failure;
    return failure == NULL ||
           (session->allowance.is_spent && failure->code == MB_ERROR_CANCELLED) ||
           mb_fail_with(error, &failure);
}
