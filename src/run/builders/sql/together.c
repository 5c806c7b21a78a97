/* Lets quick batches share a transaction. A commit waits for the disk, in the warehouse and in the
 * ledger, and for a batch of a few milliseconds that is a quarter of its time.
 *
 * Each batch keeps its own statements, counts and audits, so the table gets the same rows. As for a
 * single batch, all are in the ledger as running before the first is written, and as successes only
 * after the commit. Nothing here handles trouble: a batch that is not built for any reason is
 * recorded as put off, and the pool then builds it by itself. */
#include "parts.h"

#include "run/input_counts.h"
#include "run/shrink.h"

enum {
    PLANNED_MS = 100,    /* A transaction gets as many batches as are likely to take that long, */
    MOST_TOGETHER = 16,  /* but no more than this, so that their locks fit the server's table. */
    LONGEST_MS = 1000,   /* After that long it takes in no further batch. */
    QUICK_IN_A_ROW = 16, /* Before any batches share a transaction. */
};

static const char put_off[] = "it was put off, and nothing was written";

/* One task in the shared transaction. */
typedef struct {
    const MbTask *task;
    GPtrArray *entries;
    MbReads reads;
    GArray *risks;
    MbRowsWritten written;
    MbReplace *replace;
    int64_t duration;
} Member;

typedef struct {
    MbWorker *worker;
    const MbModel *model;
    GArray *members;
    guint admitted; /* The first so many have passed the shrink guard. */
    guint written;  /* The first so many of those are in the transaction. */
    bool was_commit_sent;
} Transaction;

/* ---- When ---- */

/* The pace follows a slow batch at once, and quick ones only gradually. */
static void note_duration(MbBuild *build, bool has_succeeded, int64_t duration)
{
    bool is_quick = has_succeeded && duration < PLANNED_MS * G_TIME_SPAN_MILLISECOND / 2;
    build->quick_tasks = is_quick ? build->quick_tasks + 1 : 0;
    build->pace = MAX(duration, build->pace - build->pace / 8);
}

void mb_sql_note_pace(const MbWorker *worker, const MbTask *task)
{
    const MbBatch *batch = mb_task_batch(task, 0);
    if (worker->session->workers == 1) {
        note_duration(mb_session_build(worker->session, task->step->model),
                      batch->status == MB_BATCH_SUCCESS, batch->duration * task->count);
    }
}

/* Several workers wait for the disk side by side already, and could deadlock on a unique key. The
 * locks of windows must be taken in time order. A timeout is for one batch. */
guint mb_sql_most_together(const MbWorker *worker, const MbStep *step)
{
    const MbBuild *build = mb_session_build(worker->session, step->model);
    bool may_share = build->quick_tasks >= QUICK_IN_A_ROW && step->model->concurrent_batches &&
                     mb_sql_shares_transactions(build->sql.dialect) && !step->full_refresh &&
                     !step->newest_first && step->model->batch_timeout == 0;
    int64_t fit = PLANNED_MS * G_TIME_SPAN_MILLISECOND / MAX(build->pace, 1);
    return may_share ? (guint)CLAMP(fit, 1, MOST_TOGETHER) : 1;
}

/* ---- How ---- */

static Member *member_at(const Transaction *transaction, guint index)
{
    return &g_array_index(transaction->members, Member, index);
}

static void clear_member(void *element)
{
    Member *member = element;
    g_clear_pointer(&member->replace, mb_replace_free);
    g_clear_pointer(&member->risks, g_array_unref);
    if (member->reads.task != NULL) {
        mb_reads_clear(&member->reads);
    }
    g_free(member->written.rows);
    g_ptr_array_unref(member->entries);
}

/* The guard asks the warehouse on the same connection, so it must be done before the transaction
 * begins: its questions change settings, and may reconnect. */
static void admit(Transaction *transaction)
{
    MbWorker *worker = transaction->worker;
    for (; transaction->admitted < transaction->members->len; transaction->admitted++) {
        Member *member = member_at(transaction, transaction->admitted);
        g_autoptr(GError) refusal = NULL;
        member->reads = mb_reads_begin(worker, member->task, member->entries);
        member->risks = mb_shrink_guard(worker, member->task, member->entries, &refusal);
        if (member->risks == NULL) {
            return;
        }
        member->written = (MbRowsWritten){g_new0(int64_t, member->task->count), MB_UNKNOWN, false};
        member->replace = mb_replace_new(worker, &member->reads, member->risks, &member->written,
                                         transaction->admitted > 0);
    }
}

static bool write_members(MbConn *conn, Transaction *transaction, GError **error)
{
    int64_t last = g_get_monotonic_time();
    int64_t deadline = last + LONGEST_MS * G_TIME_SPAN_MILLISECOND;
    while (transaction->written < transaction->admitted && last < deadline) {
        Member *member = member_at(transaction, transaction->written);
        if (!mb_replace_write(conn, member->replace, error)) {
            return false;
        }
        member->duration = g_get_monotonic_time() - last;
        last += member->duration;
        transaction->written++;
    }
    return true;
}

static bool write_and_commit(MbConn *conn, void *context, GError **error)
{
    Transaction *transaction = context;
    const MbReplacement *statements = mb_replace_statements(member_at(transaction, 0)->replace);
    transaction->was_commit_sent = write_members(conn, transaction, error);
    return mb_replacement_end(transaction->worker, statements,
                              transaction->was_commit_sent &&
                                  mb_conn_run(conn, statements->apply, NULL, error));
}

/* Without retries: those belong to a batch that is built by itself. */
static bool try_once(Transaction *transaction, GError **error)
{
    MbWorker *worker = transaction->worker;
    mb_worker_take_zone_of(worker, transaction->model);
    bool ok =
        mb_warehouse_try(worker->warehouse, (MbTimeout){0}, write_and_commit, transaction, error);
    mb_worker_take_zone_of(worker, NULL);
    return ok;
}

/* The entries take none of what the try has put in them. */
static void record_put_off(const Member *member)
{
    for (guint i = 0; i < member->entries->len; i++) {
        MbEntry *entry = member->entries->pdata[i];
        entry->status = MB_ENTRY_WITHHELD;
        entry->loss = (MbLoss){0};
        entry->audits = NULL;
        g_clear_pointer(&entry->inputs, g_array_unref);
        g_free(entry->note);
        entry->note = g_strdup(put_off);
    }
}

static void record_failure(const Member *member, const GError *failure)
{
    mb_foreach_ptr (MbEntry, entry, member->entries) {
        mb_attempt_fail(entry, failure);
    }
}

/* Returns whether it is a success. */
static bool record_commit(const Transaction *transaction, Member *member)
{
    MbWorker *worker = transaction->worker;
    g_autoptr(GError) failure = NULL;
    mb_replace_committed(member->replace);
    if (!mb_reads_confirm(worker, &member->reads, member->written.rows, &failure)) {
        record_failure(member, failure);
        return false;
    }
    if (transaction->model->table.checksum) {
        mb_counts_record_checksums(worker, transaction->model, member->entries);
    }
    mb_foreach_ptr (MbEntry, entry, member->entries) {
        entry->duration = member->duration / member->task->count;
    }
    mb_attempt_succeed(worker, member->task, member->entries, &member->written);
    mb_attempt_settle(worker->session, member->task, member->entries);
    return true;
}

/* A commit that was sent and not confirmed may have happened, so its batches count as failed. */
static void record_outcomes(const Transaction *transaction, const GError *failure)
{
    MbBuild *build = mb_session_build(transaction->worker->session, transaction->model);
    for (guint i = 0; i < transaction->members->len; i++) {
        Member *member = member_at(transaction, i);
        bool has_succeeded = false;
        if (!transaction->was_commit_sent || i >= transaction->written) {
            record_put_off(member);
        } else if (failure != NULL) {
            record_failure(member, failure);
        } else {
            has_succeeded = record_commit(transaction, member);
        }
        note_duration(build, has_succeeded, member->duration);
    }
}

bool mb_sql_build_together(MbWorker *worker, const MbTask *tasks, guint count, GError **error)
{
    MbSession *session = worker->session;
    g_autoptr(GArray) members = mb_array_new(sizeof(Member), clear_member);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        Member member = {&tasks[i], .entries = mb_attempt_entries(session, &tasks[i])};
        g_ptr_array_extend(entries, member.entries, NULL, NULL);
        g_array_append_val(members, member);
    }
    Transaction transaction = {worker, tasks->step->model, .members = members};
    if (!mb_journal_add(session, transaction.model, entries, error)) {
        return false;
    }
    g_autoptr(GError) failure = NULL;
    admit(&transaction);
    if (transaction.admitted > 0) {
        try_once(&transaction, &failure);
    }
    record_outcomes(&transaction, failure);
    return mb_journal_finish(session, transaction.model, entries, error);
}
