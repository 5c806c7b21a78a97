/* One attempt. It is in the ledger as running before the warehouse is touched, and as a success
 * only after the commit; so a crash can cause a needless rerun, but never a false `done`. */
#include "journal.h"
#include "mbplan/base/error.h"
#include "run/guards/shrink.h"

static GPtrArray *open_entries(const MbSession *session, const MbTask *task)
{
    GPtrArray *entries = mb_entries_new();
    MbTime as_of = mb_clock_read(&session->options->clock);
    for (guint i = 0; i < task->count; i++) {
        const MbBatch *batch = mb_task_batch(task, i);
        MbEntry *entry = mb_entry_new(batch->window, MB_ENTRY_RUNNING, MB_ORIGIN_RUN, as_of);
        entry->regular = batch->is_regular;
        entry->reads_after = mb_model_reads_after(task->step->model, batch->window);
        entry->sql_hash = g_strdup(task->step->model->sql_hash);
        g_ptr_array_add(entries, entry);
    }
    return entries;
}

static void end_without_success(MbEntry *entry, MbEntryStatus status, const char *why)
{
    entry->status = status;
    entry->audits = NULL;
    g_free(entry->note);
    entry->note = g_strdup(why);
}

/* Does the work and puts its outcome in the entries. Batches that share a statement share its
 * time and its bill, and the first answers for its stray rows. */
static bool attempt(MbWorker *worker, const MbTask *task, MbWriteWindow write, GPtrArray *entries,
                    GError **failure)
{
    g_autofree int64_t *rows = g_new(int64_t, task->count);
    for (guint i = 0; i < task->count; i++) {
        MbEntry *entry = entries->pdata[i];
        entry->status = MB_ENTRY_RUNNING;
        entry->loss = (MbLoss){0};
        g_clear_pointer(&entry->note, g_free);
        rows[i] = MB_UNKNOWN;
    }
    MbRowsWritten rows_written = {rows, MB_UNKNOWN, false};
    const MbJobWatch *jobs =
        worker->warehouse != NULL ? mb_warehouse_jobs(worker->warehouse) : &(MbJobWatch){0};
    int64_t billed_before = jobs->bytes_billed;
    int64_t began = g_get_monotonic_time();
    bool written = write(worker, task, entries, &rows_written, failure);
    int64_t took = g_get_monotonic_time() - began;

    for (guint i = 0; i < task->count; i++) {
        MbEntry *entry = entries->pdata[i];
        if (entry->status == MB_ENTRY_WITHHELD) {
            continue;
        }
        entry->duration = took / task->count;
        entry->bytes_billed =
            jobs->is_billed ? (jobs->bytes_billed - billed_before) / task->count : MB_UNKNOWN;
        if (written) {
            entry->status = MB_ENTRY_SUCCESS;
            entry->rows = rows[i];
            entry->stray_rows = i == 0 ? rows_written.stray_rows : MIN(rows_written.stray_rows, 0);
            entry->has_odd_strays = i == 0 && rows_written.has_odd_strays;
            entry->definition = task->step->model->definition;
            mb_rewrites_note(worker, task->step->model, entry);
        } else {
            end_without_success(entry, MB_ENTRY_FAILED, (*failure)->message);
        }
    }
    return written;
}

/* Splitting helps where some rows may be to blame, or their number. */
static bool is_worth_splitting(const MbWorker *worker, const MbTask *task, const GError *failure)
{
    bool is_down = worker->reader != NULL && mb_reader_is_down(worker->reader);
    return task->count > 1 && !is_down && failure->code != MB_ERROR_CANCELLED &&
           failure->code != MB_ERROR_TRANSIENT && failure->code != MB_ERROR_LEDGER &&
           mb_session_build(worker->session, task->step->model)->defect == NULL;
}

/* Halves a group that fails until the batches at fault stand alone, and builds the others.
 * NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the group's size. */
static bool attempt_or_split(MbWorker *worker, const MbTask *task, MbWriteWindow write,
                             GPtrArray *entries, GError **failure)
{
    if (attempt(worker, task, write, entries, failure)) {
        return true;
    }
    if (!is_worth_splitting(worker, task, *failure)) {
        return false;
    }
    g_clear_error(failure);
    const guint cuts[] = {0, task->count / 2, task->count};
    for (int i = 0; i < 2; i++) {
        MbTask half = {task->kind, task->step, task->first + cuts[i], cuts[i + 1] - cuts[i], NULL};
        g_autoptr(GPtrArray) its_entries = g_ptr_array_sized_new(half.count);
        for (guint j = cuts[i]; j < cuts[i + 1]; j++) {
            g_ptr_array_add(its_entries, entries->pdata[j]);
        }
        g_autoptr(GError) its_failure = NULL;
        if (!attempt_or_split(worker, &half, write, its_entries, &its_failure)) {
            g_clear_error(failure);
            *failure = g_steal_pointer(&its_failure);
        }
    }
    return *failure == NULL;
}

/* No other thread looks at a batch until its task is done. */
static void copy_outcomes(const MbSession *session, const MbTask *task, const GPtrArray *entries)
{
    for (guint i = 0; i < task->count; i++) {
        const MbEntry *entry = entries->pdata[i];
        MbBatch *batch = mb_task_batch(task, i);
        if (entry->status == MB_ENTRY_WITHHELD) {
            mb_shrink_settle_batch(session, task->step->model, entry, batch);
            continue;
        }
        batch->has_odd_strays = entry->has_odd_strays;
        batch->status = entry->status == MB_ENTRY_SUCCESS ? MB_BATCH_SUCCESS : MB_BATCH_FAILED;
        batch->rows = entry->rows;
        batch->stray_rows = entry->stray_rows;
        batch->duration = entry->duration;
        g_free(batch->error);
        batch->error = batch->status == MB_BATCH_FAILED ? g_strdup(entry->note) : NULL;
        g_free(batch->warning);
        batch->warning = batch->status == MB_BATCH_SUCCESS ? g_strdup(entry->note) : NULL;
    }
}

/* The attempts of a full refresh reach the ledger together, at its switch. */
static void keep_for_switch(MbSession *session, const MbBuild *build, GPtrArray *entries)
{
    pthread_mutex_lock(&session->mutex);
    g_ptr_array_extend(build->staged, entries, NULL, NULL);
    g_ptr_array_set_free_func(entries, NULL);
    pthread_mutex_unlock(&session->mutex);
}

/* With the warehouse out of reach, every later batch would only be marked failed in turn. */
static bool check_reachable(const MbWorker *worker, const GError *failure, GError **error)
{
    if (failure != NULL && worker->reader != NULL && mb_reader_is_down(worker->reader)) {
        g_propagate_error(error, g_error_copy(failure));
        return false;
    }
    return true;
}

bool mb_attempt(MbWorker *worker, const MbTask *task, MbWriteWindow write, GError **error)
{
    MbSession *session = worker->session;
    const MbModel *model = task->step->model;
    const MbBuild *build = mb_session_build(session, model);
    g_autoptr(GPtrArray) entries = open_entries(session, task);
    g_autoptr(GError) failure = NULL;
    bool in_place = !task->step->full_refresh || !build->builder->stages_refresh;
    if (in_place ? !mb_journal_add(session, model, entries, error)
                 : !mb_journal_stage(session, entries, error)) {
        return false;
    }
    bool written = attempt_or_split(worker, task, write, entries, &failure);
    copy_outcomes(session, task, entries);
    if (in_place && !mb_journal_finish(session, model, entries, error)) {
        return false;
    }
    if (!in_place && written) {
        keep_for_switch(session, build, entries);
    }
    return check_reachable(worker, failure, error);
}

/* ---- Several at once ----
 *
 * Each task still has its own transaction in the warehouse. But their starts reach the ledger
 * together, their commits do not wait for the disk one by one, and their outcomes reach the ledger
 * together once the warehouse has flushed them all. */

enum {
    LONGEST_MS = 1000 /* After that long, the remaining tasks are put off. */
};

/* It stops after a failure. Returns how many tasks it has tried. */
static guint attempt_in_turn(MbWorker *worker, const MbTask *tasks, MbWriteWindow write,
                             const GPtrArray *entries_of, GError **failure)
{
    int64_t deadline = g_get_monotonic_time() + LONGEST_MS * G_TIME_SPAN_MILLISECOND;
    guint tried = 0;
    while (tried < entries_of->len && *failure == NULL && g_get_monotonic_time() < deadline &&
           !mb_session_is_stopped(worker->session)) {
        attempt_or_split(worker, &tasks[tried], write, entries_of->pdata[tried], failure);
        tried++;
    }
    return tried;
}

static void put_off(GPtrArray *entries)
{
    mb_foreach_ptr (MbEntry, entry, entries) {
        end_without_success(entry, MB_ENTRY_WITHHELD, "it was put off, and nothing was written");
    }
}

/* Returns whether any had been a success. */
static bool take_back_successes(GPtrArray *entries, const GError *doubt)
{
    g_autofree char *why = g_strconcat("its commit may not have lasted: ", doubt->message, NULL);
    bool any = false;
    mb_foreach_ptr (MbEntry, entry, entries) {
        if (entry->status == MB_ENTRY_SUCCESS) {
            end_without_success(entry, MB_ENTRY_FAILED, why);
            entry->rows = entry->stray_rows = MB_UNKNOWN;
            entry->has_odd_strays = entry->rewrites = false;
            entry->definition = NULL;
            g_clear_pointer(&entry->checksum, g_free);
            any = true;
        }
    }
    return any;
}

bool mb_attempt_several(MbWorker *worker, const MbTask *tasks, guint count, MbWriteWindow write,
                        GError **error)
{
    MbSession *session = worker->session;
    g_autoptr(GPtrArray) entries_of =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        g_ptr_array_add(entries_of, open_entries(session, &tasks[i]));
        g_ptr_array_extend(all, entries_of->pdata[i], NULL, NULL);
    }
    if (!mb_journal_add(session, tasks->step->model, all, error)) {
        return false;
    }
    g_autoptr(GError) failure = NULL;
    g_autoptr(GError) doubt = NULL;
    mb_warehouse_defer_flush(worker->warehouse);
    guint tried = attempt_in_turn(worker, tasks, write, entries_of, &failure);
    mb_warehouse_flush(worker->warehouse, &doubt);
    bool builds_again =
        doubt != NULL && check_reachable(worker, failure, NULL) &&
        mb_warehouse_flush_earlier(worker->warehouse, mb_model_timeout(tasks->step->model), NULL);
    for (guint i = 0; i < count; i++) {
        GPtrArray *entries = entries_of->pdata[i];
        bool is_in_doubt = i < tried && doubt != NULL && take_back_successes(entries, doubt);
        if (i >= tried) {
            put_off(entries);
        } else if (!is_in_doubt || !builds_again) {
            copy_outcomes(session, &tasks[i], entries);
        }
    }
    return mb_journal_finish(session, tasks->step->model, all, error) &&
           check_reachable(worker, failure, error);
}
