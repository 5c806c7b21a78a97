/* Builds a model by running its SQL on the warehouse. This file has what happens to its table
 * before the first batch and after the last. */
#include "parts.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"

static bool run_hooks(MbWorker *worker, const MbStep *step, const char *kind,
                      const GPtrArray *hooks, GError **error)
{
    MbSqlModel sql = mb_session_build(worker->session, step->model)->sql;
    sql.into = &step->model->table.relation;
    for (guint i = 0; i < hooks->len; i++) {
        g_autofree char *script = mb_sql_render(&sql, hooks->pdata[i], mb_step_window(step));
        if (!mb_warehouse_run_script(worker->warehouse, step->model->batch_timeout, script,
                                     error)) {
            g_prefix_error(error, "%s %u failed: ", kind, i + 1);
            return false;
        }
    }
    return true;
}

static bool look_at_table(MbWorker *worker, MbBuild *build, GError **error)
{
    g_auto(MbLookup) lookup = {0};
    mb_ask_lookup(worker->reader, &build->model->table, mb_model_lookup_timeout(build->model),
                  build->sql.known_columns, &lookup, error);
    if (!mb_reader_send(worker->reader)) {
        return false;
    }
    build->table_exists = lookup.found == MB_FOUND_TABLE;
    build->sql.into_is_plain = lookup.is_plain;
    return true;
}

static bool look_at_inputs(MbWorker *worker, const MbBuild *build, GError **error)
{
    mb_ask_inputs(worker->reader, &build->sql, error);
    return mb_reader_send(worker->reader);
}

/* Each source is searched once in a run, however many models read it. */
static bool report_unreadable_inputs(MbWorker *worker, const MbBuild *build, GError **error)
{
    MbSession *session = worker->session;
    for (guint i = 0; i < build->model->inputs->len; i++) {
        const MbTable *table = ((const MbInput *)build->model->inputs->pdata[i])->table;
        pthread_mutex_lock(&session->mutex);
        bool first = g_hash_table_add(session->scanned, (void *)table);
        pthread_mutex_unlock(&session->mutex);

        g_autofree char *report = NULL;
        if (first) {
            mb_ask_unreadable_times(worker->reader, &build->sql, table, &report, error);
        }
        if (!mb_reader_send(worker->reader)) {
            return false;
        }
        if (report != NULL) {
            mb_log(MB_LOG_WARNING, "%s", report);
        }
    }
    return true;
}

/* A query that the warehouse rejects is no error of the step's: it is recorded against each batch,
 * where `gaps` will show it. */
static bool describe_output(MbWorker *worker, MbBuild *build, MbWindow batch, GError **error)
{
    const MbModel *model = build->model;
    g_autoptr(GError) failure = NULL;
    mb_ask_output(worker->reader, &build->sql, batch, &build->output, &failure);
    if (mb_reader_send(worker->reader)) {
        build->sql.output = build->output;
        return true;
    }
    if (failure->code != MB_ERROR_WAREHOUSE || mb_warehouse_is_down(worker->warehouse)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    const char *hint = model->reads_this && !build->table_exists
                           ? "; a model that reads `this` needs its table first, so create it by "
                             "hand or with CREATE TABLE IF NOT EXISTS in a pre_hook"
                           : "";
    build->defect = g_strconcat(failure->message, hint, NULL);
    return true;
}

/* A CREATE can fail because an earlier try did commit, or because another run won the race; the
 * table is then empty, and as good as ours. One that has rows was never absent, and the mark is
 * taken back so that no later run goes on to rebuild it. */
static bool created_after_all(MbWorker *worker, MbBuild *build)
{
    g_autofree char *table = mb_sql_relation(build->sql.dialect, build->sql.into);
    g_autofree char *query = g_strdup_printf("SELECT 1 FROM %s LIMIT 1", table);
    if (!look_at_table(worker, build, NULL)) {
        return false;
    }
    g_autoptr(MbRows) rows =
        build->table_exists ? mb_warehouse_query(worker->warehouse,
                                                 mb_model_lookup_timeout(build->model), query, NULL)
                            : NULL;
    if (!build->table_exists || (rows != NULL && rows->height > 0)) {
        build->marked_first_build =
            !mb_journal_first_build(worker->session, build->model, false, NULL);
    }
    return rows != NULL && rows->height == 0;
}

static bool create_table(MbWorker *worker, MbBuild *build, MbWindow batch, GError **error)
{
    g_autoptr(GPtrArray) statements = mb_sql_create(&build->sql, batch);
    g_autoptr(GError) failure = NULL;
    if (mb_warehouse_run(worker->warehouse, mb_model_timeout(build->model), statements, &failure)) {
        return look_at_table(worker, build, error);
    }
    if (created_after_all(worker, build)) {
        return true;
    }
    g_autofree char *name = mb_relation_describe(build->sql.into);
    g_propagate_prefixed_error(error, g_steal_pointer(&failure), "cannot create %s: ", name);
    return false;
}

/* A pre-hook may create or alter tables, so they are looked at again. It may not talk its way
 * past the guard by dropping the model's. */
static bool run_pre_hooks(MbWorker *worker, const MbStep *step, MbBuild *build, GError **error)
{
    bool existed = build->table_exists;
    if (!run_hooks(worker, step, "pre_hook", build->model->pre_hooks, error) ||
        !look_at_table(worker, build, error) || !look_at_inputs(worker, build, error)) {
        return false;
    }
    return build->table_exists || !existed ||
           mb_fail(error, MB_ERROR_REFUSED,
                   "its table was gone after its pre_hook; only --full-refresh may replace it");
}

static bool prepare_table(MbWorker *worker, const MbStep *step, MbBuild *build, GError **error)
{
    MbWindow first = mb_step_batch(step, 0)->window;
    if (step->full_refresh) {
        return mb_refresh_begin(worker, build, first, error);
    }
    if (!build->table_exists) {
        return mb_first_build_mark(worker->session, build, error) &&
               create_table(worker, build, first, error);
    }
    bool altered = false;
    return mb_columns_reconcile(worker, build, &altered, error) &&
           (!altered || look_at_table(worker, build, error));
}

static bool prepare(MbWorker *worker, const MbStep *step, GError **error)
{
    MbBuild *build = mb_session_build(worker->session, step->model);
    const MbModel *model = build->model;
    MbWindow first = mb_step_batch(step, 0)->window;
    if (!look_at_inputs(worker, build, error) || !mb_sql_check(&build->sql, error)) {
        return false;
    }
    if (model->pre_hooks->len > 0 && !run_pre_hooks(worker, step, build, error)) {
        return false;
    }
    if (!describe_output(worker, build, first, error)) {
        return false;
    }
    if (build->defect != NULL) {
        return true;
    }
    if (!build->table_exists) {
        mb_known_columns_put(build->sql.known_columns, &model->table, build->output);
    }
    if (!mb_sql_check(&build->sql, error) || !report_unreadable_inputs(worker, build, error)) {
        return false;
    }
    return prepare_table(worker, step, build, error) &&
           mb_journal_columns(worker->session, build, error);
}

static bool write_window(MbWorker *worker, const MbTask *task, GPtrArray *entries,
                         MbRowsWritten *rows_written, GError **error)
{
    const MbModel *model = task->step->model;
    const char *defect = mb_session_build(worker->session, model)->defect;
    if (defect != NULL) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "%s", defect);
    }
    for (guint i = 0; i < task->count; i++) {
        if (mb_task_batch(task, i)->is_repair &&
            !mb_shrink_check(worker, model, entries->pdata[i], error)) {
            return false;
        }
    }
    if (!mb_replace_window(worker, task, rows_written, error)) {
        return false;
    }
    if (model->table.checksum) {
        mb_counts_record_checksums(worker, model, entries);
    }
    return true;
}

static bool build_task(MbWorker *worker, const MbTask *task, guint count, GError **error)
{
    (void)count;
    return mb_attempt(worker, task, write_window, error);
}

static bool finish(MbWorker *worker, const MbStep *step, GError **error)
{
    MbSession *session = worker->session;
    const MbModel *model = step->model;
    MbBuild *build = mb_session_build(session, model);
    if (build->staging.name != NULL && !mb_refresh_end(worker, step, error)) {
        return false;
    }
    if (build->staging.name != NULL && mb_step_count(step, MB_BATCH_SUCCESS) > 0 &&
        !(look_at_table(worker, build, error) && mb_journal_columns(session, build, error))) {
        return false;
    }
    if (!mb_first_build_end(worker, step, error)) {
        return false;
    }
    bool wants_hooks = step->error == NULL && mb_step_count(step, MB_BATCH_SUCCESS) > 0 &&
                       !mb_session_is_stopped(session);
    return !wants_hooks || run_hooks(worker, step, "post_hook", model->post_hooks, error);
}

static bool always(MbWorker *worker, const MbModel *model)
{
    (void)worker, (void)model;
    return true;
}

const MbBuilder mb_builder_sql = {
    .how = "by its SQL",
    .show = mb_show_own_commands,
    .uses_connection = true,
    .stages_refresh = true,
    .wants_lookup = always,
    .recover = mb_refresh_recover,
    .prepare = prepare,
    .build = build_task,
    .finish = finish,
    .owns_table = true,
};
