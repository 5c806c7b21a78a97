/* Builds a model by running its SQL on the warehouse. This file has what happens to its table
 * before the first batch and after the last. */
#include "parts.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/verify/counts/audits.h"
#include "run/counts/inputs.h"
#include "run/guards/shrink.h"

enum {
    MOST_TRIES = 3
};

static bool look_at_inputs(MbWorker *worker, const MbBuild *build, GError **error)
{
    mb_ask_inputs(worker->reader, &build->sql, error);
    mb_ask_gate_inputs(worker->reader, &build->sql, error);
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

/* A query or an audit that the warehouse rejects is no error of the step's: it is recorded against
 * each batch, where `gaps` will show it. */
static bool describe_output(MbWorker *worker, MbBuild *build, MbWindow batch, GError **error)
{
    const MbModel *model = build->model;
    g_autoptr(GError) failure = NULL;
    mb_ask_output(worker->reader, &build->sql, batch, &build->output, &failure);
    if (mb_reader_send(worker->reader)) {
        build->sql.output = build->output;
        for (guint i = 0; i < model->audits->len && mb_sql_check(&build->sql, NULL); i++) {
            mb_ask_to_compile_audit(worker->reader, &build->sql, i, batch, &failure);
        }
    }
    if (mb_reader_send(worker->reader) && failure == NULL) {
        return true;
    }
    if (failure->code != MB_ERROR_WAREHOUSE || mb_warehouse_is_down(worker->warehouse)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    const char *hint = model->reads_this && build->output == NULL && !build->table_exists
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
    bool has_rows = false;
    if (!mb_look_at_table(worker, build, NULL) ||
        (build->table_exists && !mb_table_has_rows(worker, build, &has_rows, NULL))) {
        return false;
    }
    if (!build->table_exists || has_rows) {
        build->marked_first_build =
            !mb_journal_first_build(worker->session, build->model, false, NULL);
    }
    return build->table_exists && !has_rows;
}

static bool create_table(MbWorker *worker, MbBuild *build, MbWindow batch, GError **error)
{
    g_autoptr(GPtrArray) statements = mb_sql_create(&build->sql, batch);
    g_autoptr(GError) failure = NULL;
    if (mb_warehouse_run(worker->warehouse, mb_model_timeout(build->model), statements, &failure)) {
        return mb_look_at_table(worker, build, error);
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
    if (!mb_hooks_run_pre(worker, step, error) || !mb_look_at_table(worker, build, error) ||
        !look_at_inputs(worker, build, error)) {
        return false;
    }
    return build->table_exists || !existed ||
           mb_fail(error, MB_ERROR_REFUSED,
                   "its table was gone after its pre_hook; only --full-refresh may replace it");
}

/* After a change of alias or schema, what the ledger has is of the old table. */
static bool void_old_table(MbSession *session, const MbModel *model, GError **error)
{
    if (!mb_survey_coverage(session->survey, model)->has_success) {
        return true;
    }
    g_autoptr(GPtrArray) entries = mb_entries_new();
    g_ptr_array_add(entries,
                    mb_void_entry(session, model, mb_clock_read(&session->options->clock)));
    return mb_journal_add(session, model, entries, error);
}

static bool prepare_table(MbWorker *worker, const MbStep *step, MbBuild *build, GError **error)
{
    MbWindow first = mb_step_batch(step, 0)->window;
    if (step->full_refresh) {
        return mb_refresh_begin(worker, build, first, error);
    }
    if (!build->table_exists) {
        return mb_first_build_mark(worker->session, build, error) &&
               create_table(worker, build, first, error) &&
               void_old_table(worker->session, build->model, error);
    }
    bool altered = false;
    bool is_empty = worker->session->presence[build->model->index] == MB_TABLE_EMPTY;
    return (!is_empty || mb_first_build_begin(worker, step, error)) &&
           mb_columns_reconcile(worker, build, &altered, error) &&
           (!altered || mb_look_at_table(worker, build, error)) &&
           mb_columns_widen(worker, build, error);
}

/* A batch that failed may have a commit that is not on disk yet. */
static bool flush_failures(const MbWorker *worker, const MbModel *model, GError **error)
{
    return !mb_spans_have(mb_survey_coverage(worker->session->survey, model)->spans,
                          MB_STATE_FAILED) ||
           mb_warehouse_flush_earlier(worker->warehouse, mb_model_lookup_timeout(model), error);
}

bool mb_sql_builder_describe(MbWorker *worker, const MbStep *step, GError **error)
{
    MbBuild *build = mb_session_build(worker->session, step->model);
    const MbModel *model = build->model;
    MbWindow first = mb_step_batch(step, 0)->window;
    if (!flush_failures(worker, model, error) || !look_at_inputs(worker, build, error) ||
        !mb_sql_check(&build->sql, error)) {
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
    return mb_sql_check(&build->sql, error) && report_unreadable_inputs(worker, build, error);
}

static bool prepare(MbWorker *worker, const MbStep *step, GError **error)
{
    MbBuild *build = mb_session_build(worker->session, step->model);
    return mb_sql_builder_describe(worker, step, error) &&
           (build->defect != NULL || (prepare_table(worker, step, build, error) &&
                                      mb_journal_columns(worker->session, build, error)));
}

static bool write_once(MbWorker *worker, MbReads *reads, MbRowsWritten *rows_written,
                       GError **error)
{
    g_autoptr(GArray) risks = mb_shrink_guard(worker, reads->task, reads->entries, error);
    return risks != NULL && mb_replace_window(worker, reads, risks, rows_written, error) &&
           mb_reads_confirm(worker, reads, rows_written->rows, error);
}

/* If an input loses rows between its count and its read, the guard has judged by the wrong counts,
 * and all is done again. */
static bool write_window(MbWorker *worker, const MbTask *task, GPtrArray *entries,
                         MbRowsWritten *rows_written, GError **error)
{
    const MbModel *model = task->step->model;
    const MbBuild *build = mb_session_build(worker->session, model);
    if (build->defect != NULL) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "%s", build->defect);
    }
    g_auto(MbReads) reads = mb_reads_begin(worker, task, entries);
    for (int tries = 1; !write_once(worker, &reads, rows_written, error); tries++) {
        if (reads.has_written) {
            /* The old rows are gone already, so it is too late to say that they were kept. */
            mb_foreach_ptr (MbEntry, entry, entries) {
                entry->status = MB_ENTRY_RUNNING;
                entry->loss = (MbLoss){0};
            }
        }
        if (!reads.has_moved || tries == MOST_TRIES) {
            return false;
        }
        reads.has_moved = false;
        g_clear_error(error);
    }
    if (model->table.checksum && build->staging.name == NULL) {
        mb_counts_record_checksums(worker, model, entries);
    }
    return true;
}

bool mb_sql_builder_build(MbWorker *worker, const MbTask *tasks, guint count, GError **error)
{
    return count > 1 ? mb_attempt_several(worker, tasks, count, write_window, error)
                     : mb_attempt(worker, tasks, write_window, error);
}

static bool finish(MbWorker *worker, const MbStep *step, GError **error)
{
    const MbBuild *build = mb_session_build(worker->session, step->model);
    return (build->staging.name == NULL || mb_refresh_end(worker, step, error)) &&
           mb_first_build_end(worker, step, error) && mb_hooks_run_post(worker, step, error);
}

const MbBuilder mb_builder_sql = {
    .how = "by its SQL",
    .show = mb_show_own_commands,
    .uses_connection = true,
    .takes_several = true,
    .stages_refresh = true,
    .wants_lookup = mb_always_look_up,
    .recover = mb_refresh_recover,
    .prepare = prepare,
    .build = mb_sql_builder_build,
    .finish = finish,
    .owns_table = true,
};
