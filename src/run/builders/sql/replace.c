/* Replaces one window of a table, having counted what that does before anyone can see it. */
#include "parts.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/judge/strays.h"
#include "run/guards/shrink.h"

typedef struct {
    MbWorker *worker;
    const MbTask *task;
    MbReads *reads;
    const GArray *risks;
    const MbReplacement *statements;
    MbRowsWritten *rows_written;
    MbAudited *audited; /* Or NULL. */
    int64_t replaced;
    int64_t left;
    int64_t strays;
    int64_t in_margins;
    int64_t unreadable;
} Replace;

static int64_t *counter_for(Replace *replace, int64_t bucket)
{
    switch (bucket) {
    case MB_TALLY_STRAY:
        return &replace->strays;
    case MB_TALLY_MARGIN:
        return &replace->in_margins;
    case MB_TALLY_UNREADABLE:
        return &replace->unreadable;
    case MB_TALLY_REPLACED:
        return &replace->replaced;
    case MB_TALLY_LEFT:
        return &replace->left;
    default:
        return bucket >= 0 && bucket < replace->task->count ? &replace->rows_written->rows[bucket]
                                                            : NULL;
    }
}

static bool read_tally_row(Replace *replace, const MbRows *tally, guint row, GError **error)
{
    int64_t bucket = 0;
    int64_t count = 0;
    if (!mb_rows_integer(tally, row, 0, &bucket, error)) {
        return false;
    }
    if (mb_sql_audit_of_bucket(bucket, &(guint){0}, &(guint){0})) {
        return true;
    }
    if (bucket <= MB_TALLY_READ && bucket > MB_TALLY_READ - (int64_t)replace->reads->inputs->len) {
        return mb_reads_take(replace->worker->session, replace->reads,
                             (guint)(MB_TALLY_READ - bucket), mb_rows_text(tally, row, 1), error);
    }
    int64_t *counter = counter_for(replace, bucket);
    if (counter == NULL) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "the warehouse counted rows in no batch");
    }
    bool ok = mb_rows_integer(tally, row, 1, &count, error);
    *counter += count;
    return ok;
}

static bool would_strays_be_odd(const MbReads *reads)
{
    bool odd = true;
    mb_foreach_ptr (const MbEntry, entry, reads->entries) {
        odd &= mb_strays_would_be_odd(reads->task->step->model, entry);
    }
    return odd;
}

/* A model with margins may rightly have no row in its window and some far from it, as a weekly
 * total in daily batches has. */
static bool refuses_only_strays(const MbReads *reads)
{
    MbWindow window = mb_task_window(reads->task);
    return would_strays_be_odd(reads) &&
           mb_window_equal(mb_model_with_margins(reads->task->step->model, window), window);
}

static bool read_tally(Replace *replace, const MbRows *tally, GError **error)
{
    for (int64_t bucket = MB_TALLY_MARGIN; bucket < replace->task->count; bucket++) {
        *counter_for(replace, bucket) = 0;
    }
    for (guint row = 0; row < tally->height; row++) {
        if (!read_tally_row(replace, tally, row, error)) {
            return false;
        }
    }
    if (replace->statements->tallied == MB_TALLIED_BY_INSERT) {
        replace->rows_written->rows[0] = tally->inserted;
    }
    return true;
}

static bool check_repairs(const Replace *replace, GError **error)
{
    const MbTask *task = replace->task;
    bool ok = true;
    for (guint i = 0; ok && i < task->count; i++) {
        const MbRisk *risk = &g_array_index(replace->risks, MbRisk, i);
        MbReplaceCounts counts = {
            replace->replaced,     replace->rows_written->rows[i], task->count > 1,
            risk->was_never_built, mb_risk_is_accounted_for(risk), risk->rows_due};
        ok = mb_shrink_check_result(replace->worker->session, task, i,
                                    mb_shrink_refuse_result(counts),
                                    replace->reads->entries->pdata[i], error);
    }
    return ok;
}

bool mb_check_delete(int64_t left, GError **error)
{
    return left == 0 ||
           mb_fail(
               error, MB_ERROR_WAREHOUSE,
               "its DELETE left %s behind, which the new ones would double; a trigger, a rule or "
               "a row security policy on the table keeps them",
               mb_count(left, "row", "rows").text);
}

bool mb_refuse_strays(const MbModel *model, MbWindow window, int64_t rows, GError **error)
{
    return mb_fail(error, MB_ERROR_REFUSED,
                   "--direct refuses it: its query for %s gives %s whose %s is outside that time, "
                   "which dbt would write and mbplan would not",
                   mb_grid_label(&model->grid, window.start).text,
                   mb_count(rows, "row", "rows").text, model->table.event_time);
}

static bool refuses_any_stray(const Replace *replace)
{
    return mb_dbt_writes_strays(replace->worker->session->project);
}

/* Takes the strays of the tally that was read last. */
static bool take_strays(const Replace *replace, GError **error)
{
    MbRowsWritten *written = replace->rows_written;
    int64_t beyond_margins = replace->strays + replace->unreadable;
    written->stray_rows = beyond_margins + replace->in_margins;
    if (written->stray_rows > 0 && refuses_any_stray(replace)) {
        return mb_refuse_strays(replace->task->step->model, mb_task_window(replace->task),
                                written->stray_rows, error);
    }
    written->has_odd_strays = beyond_margins > 0 && would_strays_be_odd(replace->reads);
    int64_t rows = 0;
    for (guint i = 0; i < replace->task->count; i++) {
        rows += written->rows[i];
    }
    if (rows > 0 || beyond_margins == 0 || !refuses_only_strays(replace->reads)) {
        return true;
    }
    g_autofree char *why = mb_strays_explain(replace->task->step->model);
    return mb_fail(error, MB_ERROR_WAREHOUSE, "nothing was written: all %s of its %s",
                   mb_number(beyond_margins).text, why);
}

static bool has_repair(const MbTask *task)
{
    for (guint i = 0; i < task->count; i++) {
        if (mb_task_batch(task, i)->is_repair) {
            return true;
        }
    }
    return false;
}

static bool prepare(MbConn *conn, Replace *replace, GError **error)
{
    g_autoptr(MbRows) tally = NULL;
    bool may_abandon = has_repair(replace->task) || refuses_any_stray(replace);
    return (replace->statements->tallied == MB_TALLIED_BY_APPLY && !may_abandon) ||
           (mb_conn_run(conn, replace->statements->prepare, &tally, error) &&
            read_tally(replace, tally, error) && mb_check_delete(replace->left, error) &&
            take_strays(replace, error) && check_repairs(replace, error));
}

bool mb_check_audits(MbAudited *audited, const MbRows *rows, GError **error)
{
    return mb_audited_take(audited, rows, error) &&
           mb_audited_check(audited, "nothing was written", error);
}

bool mb_run_audits(MbConn *conn, const MbReplacement *statements, MbAudited *audited,
                   GError **error)
{
    mb_audited_reset(audited);
    mb_foreach_ptr (char, query, statements->audits) {
        g_autoptr(GPtrArray) alone = g_ptr_array_new();
        g_autoptr(MbRows) rows = NULL;
        g_ptr_array_add(alone, query);
        if (!mb_conn_run(conn, alone, &rows, error)) {
            g_prefix_error(error, "its audits cannot run: ");
            return false;
        }
        if (!mb_check_audits(audited, rows, error)) {
            return false;
        }
    }
    return true;
}

static bool apply(MbConn *conn, Replace *replace, GError **error)
{
    const MbReplacement *statements = replace->statements;
    if (statements->tallied != MB_TALLIED_BY_APPLY && statements->tallied != MB_TALLIED_BY_BOTH) {
        return mb_conn_run(conn, statements->apply, NULL, error);
    }
    g_autoptr(MbRows) tally = NULL;
    return mb_conn_run(conn, statements->apply, &tally, error) &&
           read_tally(replace, tally, error) &&
           (statements->tallied == MB_TALLIED_BY_BOTH || take_strays(replace, error)) &&
           mb_check_audits(replace->audited, tally, error);
}

bool mb_replacement_end(const MbWorker *worker, const MbReplacement *statements, bool applied)
{
    if (applied || mb_warehouse_tidy(worker->warehouse, statements->abandon)) {
        mb_warehouse_tidy(worker->warehouse, statements->cleanup);
    }
    return applied;
}

static bool try_replace(MbConn *conn, void *context, GError **error)
{
    Replace *replace = context;
    return mb_replacement_end(
        replace->worker, replace->statements,
        prepare(conn, replace, error) &&
            mb_run_audits(conn, replace->statements, replace->audited, error) &&
            apply(conn, replace, error));
}

bool mb_try_as_model(const MbWorker *worker, const MbModel *model, MbWork work, void *context,
                     GError **error)
{
    mb_worker_take_zone_of(worker, model);
    bool ok = mb_warehouse_try(worker->warehouse, mb_model_timeout(model), work, context, error);
    mb_worker_take_zone_of(worker, NULL);
    return ok;
}

bool mb_replace_window(MbWorker *worker, MbReads *reads, const GArray *risks,
                       MbRowsWritten *rows_written, GError **error)
{
    const MbModel *model = reads->task->step->model;
    MbWindow window = mb_task_window(reads->task);
    MbSqlModel sql = mb_session_build(worker->session, model)->sql;
    sql.input_counts = reads->expressions;
    sql.refuses_only_strays = refuses_only_strays(reads);
    g_autoptr(MbAudited) audited = mb_audited_of_entries(model, reads->entries);
    sql.audited = audited != NULL ? audited->batches : NULL;
    g_autoptr(MbReplacement) statements = mb_sql_replace(&sql, window);
    Replace replace = {worker,       reads->task,       reads, risks, statements,
                       rows_written, .audited = audited};
    if (!mb_try_as_model(worker, model, try_replace, &replace, error)) {
        return false;
    }
    mb_audited_pass(audited, reads->entries);
    if (replace.unreadable > 0) {
        mb_log(MB_LOG_WARNING, "%s %s: left out %s whose %s cannot be read as a time", model->name,
               mb_grid_label(&model->grid, window.start).text,
               mb_count(replace.unreadable, "row", "rows").text, model->table.event_time);
    }
    return true;
}
