/* Replaces one window of a table, having counted what that does before anyone can see it. */
#include "parts.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/judge/shrink.h"
#include "mbplan/plan/batch_spans.h"

typedef struct {
    MbWorker *worker;
    const MbTask *task;
    const MbReplacement *statements;
    MbRowsWritten *rows_written;
    int64_t replaced;
    int64_t unreadable;
} Replace;

static int64_t *counter_for(Replace *replace, int64_t bucket)
{
    switch (bucket) {
    case MB_TALLY_STRAY:
        return &replace->rows_written->stray_rows;
    case MB_TALLY_UNREADABLE:
        return &replace->unreadable;
    case MB_TALLY_REPLACED:
        return &replace->replaced;
    default:
        return bucket >= 0 && bucket < replace->task->count ? &replace->rows_written->rows[bucket]
                                                            : NULL;
    }
}

static bool read_tally(Replace *replace, const MbRows *tally, GError **error)
{
    for (int64_t bucket = MB_TALLY_REPLACED; bucket < replace->task->count; bucket++) {
        *counter_for(replace, bucket) = 0;
    }
    for (guint row = 0; row < tally->height; row++) {
        int64_t bucket = 0;
        int64_t count = 0;
        if (!mb_rows_integer(tally, row, 0, &bucket, error) ||
            !mb_rows_integer(tally, row, 1, &count, error)) {
            return false;
        }
        int64_t *counter = counter_for(replace, bucket);
        if (counter == NULL) {
            return mb_fail(error, MB_ERROR_WAREHOUSE, "the warehouse counted rows in no batch");
        }
        *counter += count;
    }
    if (replace->statements->tallied == MB_TALLIED_BY_INSERT) {
        replace->rows_written->rows[0] = tally->inserted;
    }
    replace->rows_written->stray_rows += replace->unreadable;
    return true;
}

static bool was_never_built(const MbSession *session, const MbModel *model, MbWindow batch)
{
    const MbSurvey *survey = session->survey;
    g_autoptr(GArray) spans =
        mb_batch_spans(model, mb_survey_coverage(survey, model), batch, survey->now);
    return g_array_index(spans, MbBatchSpan, 0).state == MB_STATE_MISSING;
}

static bool check_repairs(const Replace *replace, GError **error)
{
    const MbSession *session = replace->worker->session;
    const MbTask *task = replace->task;
    const MbModel *model = task->step->model;
    bool ok = true;
    for (guint i = 0; ok && i < task->count; i++) {
        const MbBatch *batch = mb_task_batch(task, i);
        if (batch->is_repair) {
            MbReplaceCounts counts = {replace->replaced, replace->rows_written->rows[i],
                                      task->count > 1,
                                      was_never_built(session, model, batch->window)};
            ok = mb_shrink_refuse(session, model, batch->window, mb_shrink_refuse_result(counts),
                                  error);
        }
    }
    return ok;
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
    return (replace->statements->tallied == MB_TALLIED_BY_APPLY && !has_repair(replace->task)) ||
           (mb_conn_run(conn, replace->statements->prepare, &tally, error) &&
            read_tally(replace, tally, error) && check_repairs(replace, error));
}

static bool apply(MbConn *conn, Replace *replace, GError **error)
{
    const MbReplacement *statements = replace->statements;
    if (statements->tallied != MB_TALLIED_BY_APPLY && statements->tallied != MB_TALLIED_BY_BOTH) {
        return mb_conn_run(conn, statements->apply, NULL, error);
    }
    int64_t strays_forecast = replace->rows_written->stray_rows;
    g_autoptr(MbRows) tally = NULL;
    if (!mb_conn_run(conn, statements->apply, &tally, error) ||
        !read_tally(replace, tally, error)) {
        return false;
    }
    if (statements->tallied == MB_TALLIED_BY_BOTH) {
        replace->rows_written->stray_rows = strays_forecast;
    }
    return true;
}

static bool try_replace(MbConn *conn, void *context, GError **error)
{
    Replace *replace = context;
    const MbReplacement *statements = replace->statements;
    bool applied = prepare(conn, replace, error) && apply(conn, replace, error);
    if (applied || mb_warehouse_tidy(replace->worker->warehouse, statements->abandon)) {
        mb_warehouse_tidy(replace->worker->warehouse, statements->cleanup);
    }
    return applied;
}

bool mb_replace_window(MbWorker *worker, const MbTask *task, MbRowsWritten *rows_written,
                       GError **error)
{
    const MbModel *model = task->step->model;
    MbWindow window = mb_task_window(task);
    g_autoptr(MbReplacement) statements =
        mb_sql_replace(&mb_session_build(worker->session, model)->sql, window);
    Replace replace = {
        .worker = worker, .task = task, .statements = statements, .rows_written = rows_written};
    if (!mb_warehouse_try(worker->warehouse, mb_model_timeout(model), try_replace, &replace,
                          error)) {
        return false;
    }
    if (replace.unreadable > 0) {
        mb_log(MB_LOG_WARNING, "%s %s: left out %s whose %s cannot be read as a time", model->name,
               mb_grid_label(&model->grid, window.start).text,
               mb_count(replace.unreadable, "row", "rows").text, model->table.event_time);
    }
    return true;
}
