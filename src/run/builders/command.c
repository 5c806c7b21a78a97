/* Builds a window by running the model's own program. */
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/verify/counts/audits.h"
#include "run/counts/inputs.h"
#include "run/guards/shrink.h"
#include "run/program.h"

static bool run_command(MbWorker *worker, const MbTask *task, GError **error)
{
    const MbModel *model = task->step->model;
    MbProgram program = {model->command, .timeout = model->batch_timeout, .shown_as = model->name};
    return mb_program_run_for(worker, &program, model, mb_task_window(task), error);
}

static bool can_look(const MbSession *session, const MbModel *model)
{
    return model->table.event_time != NULL &&
           mb_warehouse_has_driver(session->project->target.type);
}

/* Only a count shows that a rebuild has changed what the children read. */
static bool needs_own_counts(const MbModel *model)
{
    return model->low_volume > 0 || model->audits->len > 0 || mb_model_feeds_batches(model);
}

static bool is_worth_counting(const MbSession *session, const MbModel *model)
{
    return (model->expect_rows || model->inputs->len > 0 || needs_own_counts(model)) &&
           can_look(session, model);
}

/* Whether mbplan's own connection could block a model's command. With several workers on a file
 * database, one may read the file while another's command writes it. */
static bool would_lock_programs_out(const MbSession *session)
{
    return session->workers > 1 && !mb_warehouse_writes_in_parallel(session->project->target.type);
}

/* The program may write anywhere, so a table that is not found only goes uncounted. */
static bool look_up(MbWorker *worker, const MbModel *model, GError **error)
{
    MbBuild *build = mb_session_build(worker->session, model);
    g_auto(MbLookup) lookup = {0};
    build->table_exists = false;
    if (!is_worth_counting(worker->session, model) || !mb_worker_open(worker, true, error)) {
        return false;
    }
    if (build->sql.known_columns == NULL) {
        build->sql = mb_sql_model(worker->reader->dialect, model, mb_known_columns_new());
    }
    mb_ask_lookup(worker->reader, &model->table, mb_model_lookup_timeout(model),
                  build->sql.known_columns, &lookup, error);
    build->table_exists =
        mb_inputs_look_up(worker, build, error) && lookup.found != MB_FOUND_NOTHING;
    return build->table_exists;
}

/* No program is running yet, whatever the threads. A failure is left for prepare() to tell of. */
static bool find_table(MbWorker *worker, const MbModel *model)
{
    g_autoptr(GError) failure = NULL;
    return look_up(worker, model, &failure);
}

static bool prepare(MbWorker *worker, const MbStep *step, GError **error)
{
    MbSession *session = worker->session;
    const MbModel *model = step->model;
    g_autoptr(GError) failure = NULL;
    if (!would_lock_programs_out(session)) {
        look_up(worker, model, &failure);
        mb_worker_release_file(worker);
    } else if (is_worth_counting(session, model)) {
        mb_session_build(session, model)->table_exists = false;
        mb_fail(&failure, MB_ERROR_REFUSED, "on this engine that takes one thread");
    }
    if (failure != NULL) {
        mb_log(MB_LOG_WARNING,
               "%s: its rows will not be counted, so only the last --verify protects them: %s",
               model->name, failure->message);
    }
    if (model->audits->len > 0 && model->table.event_time != NULL && !can_look(session, model)) {
        mb_log(MB_LOG_WARNING, "%s: its audits will not run, since mbplan cannot query the target",
               model->name);
    }
    return mb_first_build_begin(worker, step, error);
}

static void count_rows(MbWorker *worker, const MbBuild *build, const MbTask *task, int64_t *rows)
{
    const MbModel *model = task->step->model;
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&model->table);
    g_autoptr(GError) error = NULL;
    mb_row_counts_leave_out_hash(counts);
    for (guint i = 0; i < task->count; i++) {
        mb_row_counts_want(counts, model, mb_task_batch(task, i)->window);
    }
    if (!mb_worker_count(worker, build, counts, &error)) {
        mb_log(MB_LOG_WARNING, "%s: its rows must wait for --verify: %s", model->name,
               error->message);
        return;
    }
    for (guint i = 0; i < task->count; i++) {
        rows[i] = mb_row_counts_read(counts, model, mb_task_batch(task, i)->window).rows;
    }
}

static bool run_and_count(MbWorker *worker, const MbTask *task, GPtrArray *entries, int64_t *rows,
                          GError **error)
{
    const MbModel *model = task->step->model;
    mb_counts_record_afresh(worker, task, entries);
    g_autoptr(GArray) risks = mb_shrink_guard(worker, task, entries, error);
    bool ok = risks != NULL && run_command(worker, task, error);
    bool has_lost = false;
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        ok = ok && mb_counts_confirm(worker, task, input, entries, &has_lost, error);
    }
    if (ok) {
        count_rows(worker, mb_session_build(worker->session, model), task, rows);
    }
    return ok;
}

/* Looks at the table afresh, since the program may just have created it. Other workers read the
 * model's build meanwhile, so this has one of its own. */
static bool look_again(MbWorker *worker, MbBuild *build, GError **error)
{
    const MbModel *model = build->model;
    g_auto(MbLookup) lookup = {0};
    if (!mb_worker_open(worker, true, error)) {
        return false;
    }
    build->sql.dialect = worker->reader->dialect;
    mb_ask_lookup(worker->reader, &model->table, mb_model_lookup_timeout(model),
                  build->sql.known_columns, &lookup, error);
    mb_ask_gate_inputs(worker->reader, &build->sql, error);
    g_autofree char *name = mb_relation_describe(&model->table.relation);
    return mb_reader_send(worker->reader) &&
           (lookup.found != MB_FOUND_NOTHING ||
            mb_fail(error, MB_ERROR_WAREHOUSE, "its command left no table %s to audit", name));
}

/* The program has published its rows already, so a failure can only keep them from the children. */
static bool judge_rows(MbWorker *worker, const MbTask *task, GPtrArray *entries, int64_t *rows,
                       GError **error)
{
    const MbModel *model = task->step->model;
    g_autoptr(MbAudited) audited = mb_audited_of_entries(model, entries);
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    MbBuild build = {.model = model, .sql = mb_sql_model(NULL, model, known_columns)};
    if (!look_again(worker, &build, audited != NULL ? error : NULL)) {
        return audited == NULL;
    }
    if (rows[0] == MB_UNKNOWN) {
        count_rows(worker, &build, task, rows);
    }
    if (audited == NULL) {
        return true;
    }
    mb_ask_audits(worker->reader, build.sql, audited, error);
    bool ok = mb_reader_send(worker->reader) && mb_audited_check(audited, MB_NOTE_PUBLISHED, error);
    mb_audited_pass(ok ? audited : NULL, entries);
    return ok;
}

static bool run_guarded(MbWorker *worker, const MbTask *task, GPtrArray *entries, int64_t *rows,
                        GError **error)
{
    if (mb_session_build(worker->session, task->step->model)->table_exists &&
        mb_worker_open(worker, true, NULL)) {
        return run_and_count(worker, task, entries, rows, error);
    }
    g_autoptr(GArray) risks = mb_shrink_guard(worker, task, entries, error);
    return risks != NULL && run_command(worker, task, error);
}

static bool write_window(MbWorker *worker, const MbTask *task, GPtrArray *entries,
                         MbRowsWritten *rows_written, GError **error)
{
    const MbSession *session = worker->session;
    const MbModel *model = task->step->model;
    int64_t *rows = rows_written->rows;
    bool ok = run_guarded(worker, task, entries, rows, error);
    bool wants_look = model->audits->len > 0 || (needs_own_counts(model) && rows[0] == MB_UNKNOWN);
    if (ok && wants_look && can_look(session, model) && !would_lock_programs_out(session)) {
        ok = judge_rows(worker, task, entries, rows, error);
    }
    mb_worker_release_file(worker);
    return ok;
}

static bool build_task(MbWorker *worker, const MbTask *task, guint count, GError **error)
{
    (void)count;
    return mb_attempt(worker, task, write_window, error);
}

/* Its table, if it has one here, matters only while the ledger cannot say whether this is a first
 * build. */
static bool wants_lookup(MbWorker *worker, const MbModel *model)
{
    const MbSession *session = worker->session;
    return mb_warehouse_has_driver(session->project->target.type) &&
           !mb_survey_coverage(session->survey, model)->has_success;
}

const MbBuilder mb_builder_command = {
    .how = "by its command",
    .show = mb_show_own_commands,
    .wants_lookup = wants_lookup,
    .prepare = prepare,
    .build = build_task,
    .finish = mb_first_build_end,
    .find_table = find_table,
    .release = mb_worker_release_file,
};
