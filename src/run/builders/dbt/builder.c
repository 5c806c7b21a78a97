/* Hands ranges to dbt, and learns from its log what became of each batch. A child never shares a
 * command with its parent here, so that its inputs are counted, and its batches held back, one by
 * one.
 *
 * dbt says only that a batch succeeded, so its table is counted before any child reads it. */
#include "guard.h"
#include "launch.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/dbt/process/command.h"
#include "mbplan/plan/load/staleness.h"
#include "mbplan/run/around_dbt/counts_after.h"
#include "mbplan/run/around_dbt/counts_before.h"

/* A batch on its way through dbt. */
typedef struct {
    MbBatch *batch;
    const MbEntry *draft;
} Pending;

typedef struct {
    MbSession *session;
    GHashTable *batches; /* MbModel to a table from each batch's start to its Pending. */
    GPtrArray *drafts;   /* Owns the drafts, an array for each task. */
    MbCountsAfterDbt *built;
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
    if (entry->status == MB_ENTRY_SUCCESS) {
        mb_counts_after_dbt_add(((DbtRun *)context)->built, model, entry->window);
    }
    if (pending != NULL) {
        MbBatch *batch = pending->batch;
        batch->status = entry->status == MB_ENTRY_SUCCESS ? MB_BATCH_SUCCESS : MB_BATCH_FAILED;
        batch->rows = entry->rows_affected;
        batch->duration = entry->duration;
        g_free(batch->error);
        batch->error = batch->status == MB_BATCH_FAILED ? g_strdup(entry->note) : NULL;
    }
}

static const char *why_unreported(const MbDbtExit *exit)
{
    if (exit->has_failed_test) {
        return "a test failed, and dbt builds nothing below it";
    }
    return exit->failure != NULL ? exit->failure->message
                                 : "it may have left the model out because its full_refresh, "
                                   "batch_size or strategy is no longer the manifest's";
}

/* Settles the step's batches in the call that dbt said nothing of. Returns whether any batch there
 * did not succeed. */
static bool settle_unreported(const MbStep *step, MbWindow window, const MbDbtExit *exit)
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
                g_strconcat("dbt never reported this batch: ", why_unreported(exit), NULL);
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
    const MbRequest *request = &options->request;
    bool is_job = !request->backfill && !mb_range_is_given(request->range);
    MbDbtRecording recording = {
        .started_by = is_job ? MB_STARTED_BY_RUN : MB_STARTED_BY_REPAIR,
        .starting = on_starting,
        .ended = on_ended,
        .context = run,
    };
    MbInvocation invocation = mb_dbt_invocation_of(options);
    g_auto(GStrv) argv = mb_dbt_call_argv(call, false, &invocation);
    g_auto(MbDbtExit) exit = {0};
    if (!mb_dbt_launch(options, argv, recording, &exit, error)) {
        return false;
    }
    const GError *failure = exit.failure;
    run->session->plan->leaves_gaps |= exit.has_failed_test;
    if (mb_session_is_stopped(run->session)) {
        return true;
    }
    MbWindow window = mb_window_is_empty(call->window) ? MB_ALL_TIME : call->window;
    bool fell_short = false;
    for (guint i = 0; i < call->steps->len; i++) {
        fell_short |= settle_unreported(call->steps->pdata[i], window, &exit);
    }
    /* A hook may fail after every batch has landed. A test that does is in the ledger. */
    if (failure != NULL && !fell_short && !exit.has_failed_test) {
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

static bool builds_a_child_of(const MbPlan *plan, const MbModel *model)
{
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        if (g_ptr_array_find(model->children, step->model, NULL)) {
            return true;
        }
    }
    return false;
}

/* A batch that holds rows which dbt did not put there, or that fail an audit, is wrong. So its
 * children are held. */
static bool mark_wrong(const MbSession *session, const MbTask *task, GError **error)
{
    const MbModel *model = task->step->model;
    g_autoptr(MbCoverage) coverage =
        mb_ledger_coverage(session->ledger, mb_series(session->project, model), error);
    for (guint i = 0; coverage != NULL && i < task->count; i++) {
        MbBatch *batch = mb_task_batch(task, i);
        mb_foreach (const MbSpan, span, coverage->spans) {
            if (batch->status != MB_BATCH_SUCCESS ||
                !mb_window_overlaps(span->window, batch->window)) {
                continue;
            }
            if (batch->warning == NULL) {
                batch->warning = g_strdup(span->audit_note);
            }
            if (span->state == MB_STATE_FAILED) {
                batch->status = MB_BATCH_FAILED;
                batch->error = g_strdup(span->note);
            } else if (span->state == MB_STATE_DRIFTED) {
                batch->is_futile = true;
                session->plan->leaves_gaps |= builds_a_child_of(session->plan, model);
                mb_log(MB_LOG_WARNING, "%s: dbt built %s, but it stays a gap: %s", model->name,
                       mb_grid_label(&model->grid, batch->window.start).text, span->note);
            }
        }
    }
    return coverage != NULL;
}

/* Rows that should have been audited, and could not be, go no further. */
static void hold_unaudited(const DbtRun *run, const MbTask *task)
{
    if (task->step->error == NULL &&
        mb_counts_after_dbt_missed_audits(run->built, task->step->model)) {
        mb_fail(&task->step->error, MB_ERROR_WAREHOUSE,
                "dbt built it, but its audits could not run; --verify runs them");
    }
}

/* For a run that has gone without looking so far. If that was for want of the database's file, dbt
 * has made it by now. NULL if there is nothing to audit, or no way to. */
static MbReader *reader_for_audits(const MbSession *session, const MbTask *tasks, guint count)
{
    bool is_file = mb_target_traits(session->project->target.type).names_file;
    MbReader *reader = NULL;
    for (guint i = 0; reader == NULL && i < count; i++) {
        const MbModel *model = tasks[i].step->model;
        if (model->audits->len == 0) {
            continue;
        }
        reader =
            is_file ? mb_counts_around_dbt_reader(session->project, session->options->stop) : NULL;
        if (reader == NULL) {
            mb_log(MB_LOG_WARNING,
                   "%s: its audits did not run, since mbplan cannot query the target", model->name);
        }
    }
    return reader;
}

static bool check_word_of_dbt(const DbtRun *run, MbWorker *worker, const MbTask *tasks, guint count,
                              GError **error)
{
    const MbSession *session = worker->session;
    MbInspectOptions options = {session->project, .ledger = session->ledger,
                                .clock = session->options->clock, .stop = session->options->stop};
    if (mb_session_is_stopped(session)) {
        return true;
    }
    bool has_reader = !session->cannot_look && worker->reader != NULL;
    g_autoptr(MbReader) own = has_reader ? NULL : reader_for_audits(session, tasks, count);
    if (!has_reader && own == NULL) {
        return true;
    }
    mb_counts_after_dbt_take(run->built, &options, has_reader ? worker->reader : own);
    bool ok = true;
    for (guint i = 0; ok && i < count; i++) {
        hold_unaudited(run, &tasks[i]);
        ok = mark_wrong(session, &tasks[i], error);
    }
    return ok;
}

static bool build_tasks(MbWorker *worker, const MbTask *tasks, guint count, GError **error)
{
    MbSession *session = worker->session;
    g_autoptr(GHashTable) batches =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) calls = mb_calls_new();
    g_autoptr(MbCountsAfterDbt) built = mb_counts_after_dbt_new(session->project);
    DbtRun run = {session, batches, drafts, built};
    for (guint i = 0; i < count; i++) {
        MbStep *step = tasks[i].step;
        if (step->error == NULL) {
            mb_dbt_rebuild_between(worker, step, &step->error);
        }
    }
    mb_dbt_ask_ahead(worker, tasks, count);
    for (guint i = 0; i < count && !mb_session_is_stopped(session); i++) {
        prepare(&run, worker, calls, &tasks[i]);
    }
    mb_worker_make_way_for_dbt(worker);
    for (guint i = 0; i < calls->len && !mb_session_is_stopped(session); i++) {
        if (!make_call(&run, calls->pdata[i], error)) {
            return false;
        }
    }
    return check_word_of_dbt(&run, worker, tasks, count, error);
}

static GStrv show(const MbInvocation *invocation, const GPtrArray *calls, const MbStep *step,
                  MbWindow window)
{
    mb_foreach_ptr (const MbCall, call, calls) {
        if (call->may_share &&
            (mb_window_is_empty(call->window) || mb_window_equal(call->window, window)) &&
            g_ptr_array_find(call->steps, step, NULL)) {
            g_auto(GStrv) argv = mb_dbt_call_argv(call, true, invocation);
            g_autofree char *command = mb_dbt_shell_command(argv, invocation);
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
