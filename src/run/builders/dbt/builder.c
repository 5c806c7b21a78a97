/* Hands ranges to dbt, and learns from its log what became of each batch. A child never shares a
 * command with its parent here, so that its inputs are counted, and its batches held back, one by
 * one.
 *
 * dbt says only how many rows the engine affected. A batch that it builds for mbplan replaces its
 * whole window, so the ledger takes that for the count, and --verify holds the table to it. */
#include "guard.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/process.h"
#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/process/command.h"
#include "mbplan/dbt/process/options.h"
#include "mbplan/dbt/process/recorder.h"
#include "mbplan/dbt/process/tail.h"
#include "mbplan/plan/load/staleness.h"

/* A batch on its way through dbt. */
typedef struct {
    MbBatch *batch;
    const MbEntry *draft;
} Pending;

typedef struct {
    MbSession *session;
    GHashTable *batches; /* MbModel to a table from each batch's start to its Pending. */
    GPtrArray *drafts;   /* Owns the drafts, an array for each task. */

    /* These last for one call. */
    MbDbtTail *tail;
    MbDbtRecorder *recorder;
    GCancellable *stop;
} DbtRun;

static Pending *find_pending(const DbtRun *run, const MbModel *model, MbWindow window)
{
    GHashTable *batches = g_hash_table_lookup(run->batches, model);
    Pending *pending = batches != NULL ? g_hash_table_lookup(batches, &window.start) : NULL;
    return pending != NULL && mb_window_equal(pending->batch->window, window) ? pending : NULL;
}

static void on_starting(const MbModel *model, MbEntry *entry, void *context)
{
    const MbSession *session = ((const DbtRun *)context)->session;
    const Pending *pending = find_pending(context, model, entry->window);
    entry->origin = MB_ORIGIN_RUN;
    if (pending != NULL) {
        entry->regular = pending->batch->is_regular;
        entry->rewrites =
            entry->regular &&
            mb_staleness_was_rewritten(session->ledger, session->project, model, entry->window);
        entry->inputs = pending->draft->inputs != NULL ? g_array_ref(pending->draft->inputs) : NULL;
    }
}

static void on_ended(const MbModel *model, const MbEntry *entry, void *context)
{
    const Pending *pending = find_pending(context, model, entry->window);
    if (pending != NULL) {
        MbBatch *batch = pending->batch;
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
    DbtRun *run = context;
    for (const char *line = NULL; (line = mb_dbt_tail_next(run->tail)) != NULL;) {
        mb_dbt_recorder_feed(run->recorder, line);
    }
    /* Work that cannot be recorded must not be done. */
    if (mb_session_is_stopped(run->session) || mb_dbt_recorder_failure(run->recorder) != NULL) {
        g_cancellable_cancel(run->stop);
    }
}

/* False if dbt did not exit with 0. */
static bool run_dbt(DbtRun *run, const MbCall *call, GError **error)
{
    const MbProject *project = run->session->project;
    const MbRunOptions *options = run->session->options;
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
    run->tail = tail;
    run->stop = stop;
    MbProcess process = {
        .argv = argv,
        .environment = environment,
        .dir = project->dir,
        .stop = stop,
        .stops_on_interrupt = true,
        .on_line = relay_line,
        .on_tick = catch_up,
        .context = run,
    };
    bool succeeded = mb_process_run(&process, error);
    catch_up(run);
    mb_dbt_recorder_end(run->recorder);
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

static void blame(const MbCall *call, const GError *failure)
{
    mb_foreach_ptr (MbStep, step, call->steps) {
        if (step->error == NULL) {
            g_set_error(&step->error, MB_ERROR, MB_ERROR_SYSTEM, "dbt: %s", failure->message);
        }
    }
}

static bool make_call(DbtRun *run, const MbCall *call, GError **error)
{
    const MbRunOptions *options = run->session->options;
    MbDbtRecording recording = {
        .project = options->project,
        .ledger = options->ledger,
        .clock = options->clock,
        .starting = on_starting,
        .ended = on_ended,
        .context = run,
    };
    g_autoptr(MbDbtRecorder) recorder = mb_dbt_recorder_new(&recording);
    g_autoptr(GError) failure = NULL;
    run->recorder = recorder;
    run_dbt(run, call, &failure);
    if (mb_dbt_recorder_failure(recorder) != NULL) {
        g_propagate_error(error, g_error_copy(mb_dbt_recorder_failure(recorder)));
        return false;
    }
    if (mb_session_is_stopped(run->session)) {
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

static void add_pending(DbtRun *run, GPtrArray *calls, const MbTask *task, const GPtrArray *drafts)
{
    const MbModel *model = task->step->model;
    GHashTable *batches = g_hash_table_lookup(run->batches, model);
    if (batches == NULL) {
        batches = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
        g_hash_table_insert(run->batches, (void *)model, batches);
    }
    g_autoptr(MbWindows) ranges = mb_windows_new();
    for (guint i = 0; i < task->count; i++) {
        Pending pending = {mb_task_batch(task, i), drafts->pdata[i]};
        if (pending.batch->status == MB_BATCH_PLANNED) {
            g_hash_table_insert(batches, &pending.batch->window.start,
                                g_memdup2(&pending, sizeof pending));
            mb_windows_add(ranges, pending.batch->window);
        }
    }
    for (guint i = 0; i < ranges->len; i++) {
        mb_dbt_calls_add(calls, 0, task->step, ranges->at[i]);
    }
}

static void skip_partial_refresh(const MbTask *task)
{
    for (guint i = 0; i < task->count; i++) {
        MbBatch *batch = mb_task_batch(task, i);
        batch->status = MB_BATCH_SKIPPED;
        batch->error = g_strdup("a full refresh needs every batch, and a parent lacks some");
    }
}

static void prepare(DbtRun *run, MbWorker *worker, GPtrArray *calls, const MbTask *task)
{
    MbStep *step = task->step;
    if (step->full_refresh && task->count < step->batches->len) {
        skip_partial_refresh(task);
        return;
    }
    GPtrArray *drafts =
        step->error == NULL ? mb_dbt_check_batches(worker, task, &step->error) : NULL;
    if (drafts != NULL) {
        g_ptr_array_add(run->drafts, drafts);
        add_pending(run, calls, task, drafts);
    }
}

static bool build_tasks(MbWorker *worker, const MbTask *tasks, guint count, GError **error)
{
    g_autoptr(GHashTable) batches =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) calls = mb_calls_new();
    DbtRun run = {.session = worker->session, .batches = batches, .drafts = drafts};
    for (guint i = 0; i < count && !mb_session_is_stopped(worker->session); i++) {
        prepare(&run, worker, calls, &tasks[i]);
    }
    /* DuckDB lets one process at a time have a file. */
    if (worker->warehouse != NULL) {
        mb_warehouse_hang_up(worker->warehouse);
    }
    for (guint i = 0; i < calls->len && !mb_session_is_stopped(worker->session); i++) {
        if (!make_call(&run, calls->pdata[i], error)) {
            return false;
        }
    }
    return true;
}

static GStrv show(const MbInvocation *invocation, const GPtrArray *calls, const MbStep *step,
                  MbWindow window)
{
    mb_foreach_ptr (const MbCall, call, calls) {
        if (call->may_share &&
            (mb_window_is_empty(call->window) || mb_window_equal(call->window, window)) &&
            g_ptr_array_find(call->steps, step, NULL)) {
            g_auto(GStrv) argv = mb_dbt_call_argv(call, invocation->dbt, invocation->target,
                                                  invocation->threads, invocation->allow_create);
            for (char **word = argv; *word != NULL; word++) {
                g_autofree char *bare = *word;
                bool is_configured = word < argv + g_strv_length(invocation->dbt->command);
                *word = is_configured ? mb_secret_shell_word(bare) : mb_text_shell_word(bare);
            }
            g_autofree char *command = g_strjoinv(" ", argv);
            return g_strdupv((char *[]){command, NULL});
        }
    }
    return NULL;
}

const MbBuilder mb_builder_dbt = {
    .how = "by dbt",
    .check = mb_dbt_step_check,
    .program = "dbt",
    .join = mb_dbt_calls_add,
    .show = show,
    .takes_ranges = true,
    .wants_lookup = mb_dbt_can_look,
    .prepare = mb_first_build_begin,
    .build = build_tasks,
    .finish = mb_first_build_end,
    .owns_table = true,
};
