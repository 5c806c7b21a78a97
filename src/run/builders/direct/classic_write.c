/* Replaces windows of a classic incremental model with those of its full refresh. They go together,
 * so that dbt never finds a newer watermark above a window that still lacks its rows. */
#include "parts.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

typedef struct {
    const MbWorker *worker;
    const MbReplacement *statements;
    MbAudited *audited;         /* Or NULL. */
    int64_t old_rows, new_rows; /* As the comparison found them. */
    int64_t written;
    bool has_moved;
} Write;

/* What may be lost was judged by the comparison. So the table must have no more rows than then, and
 * the query no fewer. */
static bool check_tally(Write *write, const MbRows *tally, GError **error)
{
    int64_t replaced = 0;
    int64_t left = 0;
    write->written = 0;
    for (guint row = 0; row < tally->height; row++) {
        int64_t bucket = 0;
        int64_t count = 0;
        if (!mb_rows_integer(tally, row, 0, &bucket, error) ||
            !mb_rows_integer(tally, row, 1, &count, error)) {
            return false;
        }
        write->written += bucket >= 0 ? count : 0;
        replaced += bucket == MB_TALLY_REPLACED ? count : 0;
        left += bucket == MB_TALLY_LEFT ? count : 0;
    }
    if (write->statements->tallied == MB_TALLIED_BY_INSERT) {
        write->written = tally->inserted;
    }
    write->has_moved = replaced > write->old_rows || write->written < write->new_rows;
    return mb_check_delete(left, error) &&
           (!write->has_moved ||
            mb_fail(error, MB_ERROR_REFUSED,
                    "its rows changed after they were compared, so nothing was written"));
}

static bool apply(MbConn *conn, const Write *write, GError **error)
{
    g_autoptr(MbRows) tally = NULL;
    bool tallies_audits =
        write->audited != NULL && write->statements->tallied == MB_TALLIED_BY_APPLY;
    return mb_conn_run(conn, write->statements->apply, tallies_audits ? &tally : NULL, error) &&
           (!tallies_audits || mb_check_audits(write->audited, tally, error));
}

static bool try_write(MbConn *conn, void *context, GError **error)
{
    Write *write = context;
    g_autoptr(MbRows) tally = NULL;
    return mb_replacement_end(write->worker, write->statements,
                              mb_conn_run(conn, write->statements->prepare, &tally, error) &&
                                  check_tally(write, tally, error) &&
                                  mb_run_audits(conn, write->statements, write->audited, error) &&
                                  apply(conn, write, error));
}

static MbAudited *list_audited(const MbModel *model, const MbWindows *chosen, MbTime now)
{
    MbAudited *audited = mb_audited_new(model);
    for (guint i = 0; audited != NULL && i < chosen->len; i++) {
        for (MbWindow batch = {.end = chosen->at[i].start}; batch.end < chosen->at[i].end;) {
            batch = mb_grid_batch(&model->grid, batch.end);
            mb_audited_add(audited, batch, batch.end <= now);
        }
    }
    return audited;
}

/* A window that has not ended gets no entry, since dbt goes on to fill it unseen. */
static GPtrArray *open_entries(Write *write, const GArray *windows, const MbWindows *chosen)
{
    GPtrArray *entries = mb_entries_new();
    MbTime as_of = mb_clock_read(&write->worker->session->options->clock);
    mb_foreach (const MbClassicWindow, window, windows) {
        const MbDifference *difference = &window->difference;
        if (!mb_windows_overlap(chosen, difference->window)) {
            continue;
        }
        write->old_rows += difference->rows;
        write->new_rows += difference->expected_rows;
        if (window->inputs != NULL) {
            MbEntry *entry =
                mb_entry_new(difference->window, MB_ENTRY_RUNNING, MB_ORIGIN_RUN, as_of);
            entry->inputs = g_array_ref(window->inputs);
            entry->rows = difference->expected_rows;
            g_ptr_array_add(entries, entry);
        }
    }
    return entries;
}

static void close_entries(GPtrArray *entries, const MbModel *model, const Write *write,
                          int64_t took, const GError *failure)
{
    mb_foreach_ptr (MbEntry, entry, entries) {
        entry->status = failure == NULL ? MB_ENTRY_SUCCESS : MB_ENTRY_FAILED;
        entry->duration = took / entries->len;
        entry->definition = failure == NULL ? model->definition : NULL;
        entry->note = failure != NULL ? g_strdup(failure->message) : NULL;
        if (failure != NULL || write->written != write->new_rows) {
            entry->rows = MB_UNKNOWN;
        }
    }
}

bool mb_classic_write(MbWorker *worker, const MbModel *model, const GArray *windows,
                      const MbWindows *chosen, bool *has_moved, GError **error)
{
    MbSession *session = worker->session;
    MbSqlModel sql = mb_session_build(session, model)->sql;
    sql.only = chosen;
    g_autoptr(MbAudited) audited = list_audited(model, chosen, session->options->clock.now);
    sql.audited = audited != NULL ? audited->batches : NULL;
    g_autoptr(MbReplacement) statements = mb_sql_replace(&sql, mb_windows_hull(chosen));
    Write write = {worker, statements, .audited = audited};
    g_autoptr(GPtrArray) entries = open_entries(&write, windows, chosen);
    if (!mb_journal_add(session, model, entries, error)) {
        return false;
    }
    g_autoptr(GError) failure = NULL;
    int64_t began = g_get_monotonic_time();
    mb_try_as_model(worker, model, try_write, &write, &failure);
    close_entries(entries, model, &write, g_get_monotonic_time() - began, failure);
    mb_audited_pass(failure == NULL ? audited : NULL, entries);
    *has_moved = write.has_moved;
    return mb_journal_finish(session, model, entries, error) &&
           (failure == NULL || mb_fail_with(error, &failure));
}
