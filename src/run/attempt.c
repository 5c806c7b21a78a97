/* One attempt. It is in the ledger as running before the warehouse is touched, and as a success
 * only after the commit; so a crash can cause a needless rerun, but never a false `done`. */
#include "journal.h"
#include "mbplan/base/error.h"
#include "shrink.h"

GPtrArray *mb_attempt_entries(const MbSession *session, const MbTask *task)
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

void mb_attempt_succeed(MbWorker *worker, const MbTask *task, GPtrArray *entries,
                        const MbRowsWritten *written)
{
    for (guint i = 0; i < task->count; i++) {
        MbEntry *entry = entries->pdata[i];
        entry->status = MB_ENTRY_SUCCESS;
        entry->rows = written->rows[i];
        entry->stray_rows = i == 0 ? written->stray_rows : MIN(written->stray_rows, 0);
        entry->has_odd_strays = i == 0 && written->has_odd_strays;
        entry->definition = task->step->model->definition;
        mb_rewrites_note(worker, task->step->model, entry);
    }
}

void mb_attempt_fail(MbEntry *entry, const GError *failure)
{
    entry->status = MB_ENTRY_FAILED;
    entry->audits = NULL;
    g_free(entry->note);
    entry->note = g_strdup(failure->message);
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
        if (!written) {
            mb_attempt_fail(entry, *failure);
        }
    }
    if (written) {
        mb_attempt_succeed(worker, task, entries, &rows_written);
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
void mb_attempt_settle(const MbSession *session, const MbTask *task, const GPtrArray *entries)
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

bool mb_attempt(MbWorker *worker, const MbTask *task, MbWriteWindow write, GError **error)
{
    MbSession *session = worker->session;
    const MbModel *model = task->step->model;
    const MbBuild *build = mb_session_build(session, model);
    g_autoptr(GPtrArray) entries = mb_attempt_entries(session, task);
    g_autoptr(GError) failure = NULL;
    bool in_place = !task->step->full_refresh || !build->builder->stages_refresh;
    if (in_place ? !mb_journal_add(session, model, entries, error)
                 : !mb_journal_stage(session, entries, error)) {
        return false;
    }
    bool written = attempt_or_split(worker, task, write, entries, &failure);
    mb_attempt_settle(session, task, entries);
    if (in_place && !mb_journal_finish(session, model, entries, error)) {
        return false;
    }
    if (!in_place && written) {
        keep_for_switch(session, build, entries);
    }
    /* With the warehouse out of reach, every later batch would only be marked failed in turn. */
    if (!written && worker->reader != NULL && mb_reader_is_down(worker->reader)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    return true;
}
