/* Hands ranges to dbt, and learns from its log what became of each batch. A child never shares a
 * command with its parent here, so that its inputs are counted, and its batches held back, one by
 * one. */
#include "guard.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/process.h"
#include "mbplan/dbt/process/options.h"
#include "mbplan/dbt/process/recorder.h"
#include "mbplan/dbt/process/tail.h"

/* A batch on its way through dbt. */
typedef struct {
    MbBatch *batch;
    const MbEntry *draft;
} Order;

typedef struct {
    MbSession *session;
    GHashTable *orders; /* MbModel to a table from each batch's start to its Order. */
    GPtrArray *drafts;  /* Owns the drafts, an array for each task. */

    /* These last for one call. */
    MbDbtTail *tail;
    MbDbtRecorder *recorder;
    GCancellable *stop;
} Handover;

static Order *find_order(const Handover *handover, const MbModel *model, MbWindow window)
{
    GHashTable *orders = g_hash_table_lookup(handover->orders, model);
    Order *order = orders != NULL ? g_hash_table_lookup(orders, &window.start) : NULL;
    return order != NULL && mb_window_equal(order->batch->window, window) ? order : NULL;
}

static void on_starting(const MbModel *model, MbEntry *entry, void *context)
{
    const Order *order = find_order(context, model, entry->window);
    entry->origin = MB_ORIGIN_RUN;
    if (order != NULL) {
        entry->regular = order->batch->is_regular;
        entry->inputs = order->draft->inputs != NULL ? g_array_ref(order->draft->inputs) : NULL;
    }
}

static void on_ended(const MbModel *model, const MbEntry *entry, void *context)
{
    const Order *order = find_order(context, model, entry->window);
    if (order != NULL) {
        MbBatch *batch = order->batch;
        batch->status = entry->status == MB_ENTRY_SUCCESS ? MB_BATCH_SUCCESS : MB_BATCH_FAILED;
        batch->rows = entry->rows_affected;
        batch->duration = entry->duration;
        g_free(batch->error);
        batch->error = batch->status == MB_BATCH_FAILED ? g_strdup(entry->note) : NULL;
    }
}

static void relay_line(const char *line, void *context)
{
    (void)context;
    mb_log(MB_LOG_NOTICE, "dbt: %s", line);
}

static void catch_up(void *context)
{
    Handover *handover = context;
    for (const char *line = NULL; (line = mb_dbt_tail_next(handover->tail)) != NULL;) {
        mb_dbt_recorder_feed(handover->recorder, line);
    }
    /* Work that cannot be recorded must not be done. */
    if (mb_session_is_stopped(handover->session) ||
        mb_dbt_recorder_failure(handover->recorder) != NULL) {
        g_cancellable_cancel(handover->stop);
    }
}

/* False if dbt did not exit with 0. */
static bool run_dbt(Handover *handover, const MbDbtCall *call, GError **error)
{
    const MbProject *project = handover->session->project;
    const MbRunOptions *options = handover->session->options;
    g_auto(GStrv) argv = mb_dbt_call_argv(call, project->dbt, project->target.name,
                                          options->threads, options->allow_create);
    g_auto(GStrv) environment = mb_dbt_environ_set(g_get_environ(), "project-dir", project->dir);
    environment = mb_dbt_environ_set(environment, "use-colors", "false");
    g_autoptr(MbDbtTail) tail = mb_dbt_tail_new(argv, &environment, project->dbt->log_path, error);
    if (tail == NULL) {
        return false;
    }
    g_autoptr(GCancellable) stop = g_cancellable_new();
    g_autofree char *shown = g_strjoinv(" ", argv);
    mb_log(MB_LOG_NOTICE, "running %s", shown);
    handover->tail = tail;
    handover->stop = stop;
    MbProcess process = {
        .argv = argv,
        .environment = environment,
        .dir = project->dir,
        .stop = stop,
        .stops_on_interrupt = true,
        .on_line = relay_line,
        .on_tick = catch_up,
        .context = handover,
    };
    bool succeeded = mb_process_run(&process, error);
    catch_up(handover);
    mb_dbt_recorder_end(handover->recorder);
    return succeeded;
}

/* Settles the step's batches in the call that dbt said nothing of. Returns whether any batch there
 * did not succeed. */
static bool settle_unreported(const MbStep *step, MbWindow window, const GError *failure)
{
    bool follows_failure = false;
    bool fell_short = false;
    for (guint i = 0; i < step->batches->len; i++) {
        MbBatch *batch = mb_step_batch(step, i);
        if (!mb_window_overlaps(batch->window, window)) {
            continue;
        }
        follows_failure |= batch->status == MB_BATCH_FAILED && batch->duration != MB_UNKNOWN;
        fell_short |= batch->status != MB_BATCH_SUCCESS;
        if (batch->status == MB_BATCH_PLANNED) {
            batch->status = follows_failure ? MB_BATCH_SKIPPED : MB_BATCH_FAILED;
            batch->error =
                g_strdup_printf("dbt never reported this batch%s%s", failure != NULL ? ": " : "",
                                failure != NULL ? failure->message : "");
        }
    }
    return fell_short;
}

static void blame(const MbDbtCall *call, const GError *failure)
{
    for (guint i = 0; i < call->steps->len; i++) {
        MbStep *step = call->steps->pdata[i];
        if (step->error == NULL) {
            g_set_error(&step->error, MB_ERROR, MB_ERROR_SYSTEM, "dbt: %s", failure->message);
        }
    }
}

static bool make_call(Handover *handover, const MbDbtCall *call, GError **error)
{
    const MbRunOptions *options = handover->session->options;
    MbDbtRecording recording = {
        .project = options->project,
        .ledger = options->ledger,
        .clock = options->clock,
        .starting = on_starting,
        .ended = on_ended,
        .context = handover,
    };
    g_autoptr(MbDbtRecorder) recorder = mb_dbt_recorder_new(&recording);
    g_autoptr(GError) failure = NULL;
    handover->recorder = recorder;
    run_dbt(handover, call, &failure);
    if (mb_dbt_recorder_failure(recorder) != NULL) {
        g_propagate_error(error, g_error_copy(mb_dbt_recorder_failure(recorder)));
        return false;
    }
    if (mb_session_is_stopped(handover->session)) {
        return true;
    }
    MbWindow window = mb_window_is_empty(call->window) ? MB_ALL_TIME : call->window;
    bool fell_short = false;
    for (guint i = 0; i < call->steps->len; i++) {
        fell_short |= settle_unreported(call->steps->pdata[i], window, failure);
    }
    /* A hook may fail after every batch has landed. */
    if (failure != NULL && !fell_short) {
        blame(call, failure);
    }
    return true;
}

static void place_orders(Handover *handover, GPtrArray *calls, const MbTask *task,
                         const GPtrArray *drafts)
{
    const MbModel *model = task->step->model;
    GHashTable *orders = g_hash_table_lookup(handover->orders, model);
    if (orders == NULL) {
        orders = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
        g_hash_table_insert(handover->orders, (void *)model, orders);
    }
    g_autoptr(MbWindows) ranges = mb_windows_new();
    for (guint i = 0; i < task->count; i++) {
        Order order = {mb_step_batch(task->step, task->first + i), drafts->pdata[i]};
        if (order.batch->status == MB_BATCH_PLANNED) {
            g_hash_table_insert(orders, &order.batch->window.start,
                                g_memdup2(&order, sizeof order));
            mb_windows_add(ranges, order.batch->window);
        }
    }
    for (guint i = 0; i < ranges->len; i++) {
        mb_dbt_calls_add(calls, 0, task->step, ranges->at[i]);
    }
}

static void skip_partial_refresh(const MbTask *task)
{
    for (guint i = task->first; i < task->first + task->count; i++) {
        MbBatch *batch = mb_step_batch(task->step, i);
        batch->status = MB_BATCH_SKIPPED;
        batch->error = g_strdup("a full refresh needs every batch, and a parent lacks some");
    }
}

static void prepare(Handover *handover, MbWorker *worker, GPtrArray *calls, const MbTask *task)
{
    MbStep *step = task->step;
    if (step->full_refresh && task->count < step->batches->len) {
        skip_partial_refresh(task);
        return;
    }
    GPtrArray *drafts = step->error == NULL ? mb_dbt_vet(worker, task, &step->error) : NULL;
    if (drafts != NULL) {
        g_ptr_array_add(handover->drafts, drafts);
        place_orders(handover, calls, task, drafts);
    }
}

bool mb_dbt_build(MbWorker *worker, const GArray *tasks, GError **error)
{
    g_autoptr(GHashTable) orders =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) calls = mb_dbt_calls_new();
    Handover handover = {.session = worker->session, .orders = orders, .drafts = drafts};
    for (guint i = 0; i < tasks->len && !mb_session_is_stopped(worker->session); i++) {
        prepare(&handover, worker, calls, &g_array_index(tasks, MbTask, i));
    }
    /* DuckDB lets one process at a time have a file. */
    if (worker->warehouse != NULL) {
        mb_warehouse_hang_up(worker->warehouse);
    }
    for (guint i = 0; i < calls->len && !mb_session_is_stopped(worker->session); i++) {
        if (!make_call(&handover, calls->pdata[i], error)) {
            return false;
        }
    }
    return true;
}
