/* Builds a window by running the model's own program. The window reaches it in the environment and
 * never in its arguments, so no value can become part of a command. */
#include "mbplan/base/log.h"
#include "mbplan/base/process.h"
#include "run/input_counts.h"
#include "run/session.h"
#include "run/shrink.h"

static char **environment_for(const MbSession *session, const MbModel *model, MbWindow window)
{
    MbTimeText start = mb_time_iso(window.start);
    MbTimeText end = mb_time_iso(window.end);
    MbTimeText id = mb_grid_id(&model->grid, window.start);
    MbTimeText label = mb_grid_label(&model->grid, window.start);
    const char *const variables[][2] = {
        {"MBPLAN_MODEL", model->name}, {"MBPLAN_TARGET", session->project->target.name},
        {"MBPLAN_START", start.text},  {"MBPLAN_END", end.text},
        {"MBPLAN_BATCH_ID", id.text},  {"MBPLAN_BATCH_LABEL", label.text},
    };
    char **environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        environment = g_environ_setenv(environment, variables[i][0], variables[i][1], TRUE);
    }
    return environment;
}

typedef struct {
    const MbModel *model;
    char *last_line;
} Output;

static void relay_line(const char *line, void *context)
{
    Output *output = context;
    mb_log(MB_LOG_NOTICE, "%s: %s", output->model->name, line);
    g_free(output->last_line);
    output->last_line = g_utf8_make_valid(line, -1);
}

static bool run_command(MbWorker *worker, const MbTask *task, GError **error)
{
    const MbSession *session = worker->session;
    const MbModel *model = task->step->model;
    g_auto(GStrv) environment = environment_for(session, model, mb_task_window(task));
    g_autoptr(GError) failure = NULL;
    Output output = {model, NULL};
    MbProcess process = {
        .argv = model->command,
        .environment = environment,
        .dir = session->project->dir,
        .stop = session->options->stop,
        .timeout = model->batch_timeout,
        .on_line = relay_line,
        .context = &output,
    };
    bool succeeded = mb_process_run(&process, &failure);
    g_autofree char *last_line = output.last_line;
    if (!succeeded) {
        /* A program's last words are most often its reason. */
        g_set_error(error, failure->domain, failure->code, "%s%s%s", failure->message,
                    last_line != NULL ? ": " : "", last_line != NULL ? last_line : "");
    }
    return succeeded;
}

static bool is_worth_counting(const MbSession *session, const MbModel *model)
{
    return (model->expect_rows || model->inputs->len > 0) && model->table.event_time != NULL &&
           mb_warehouse_has_driver(session->project->target.type);
}

/* A file that one worker reads is locked against the program of another. */
static bool would_lock_programs_out(const MbSession *session)
{
    const MbTarget *target = &session->project->target;
    int threads = session->options->threads > 0 ? session->options->threads : target->threads;
    return threads > 1 && !mb_warehouse_writes_in_parallel(target->type);
}

/* DuckDB lets one process at a time have a file, and the next program may want it. */
static void release_file(MbWorker *worker)
{
    if (worker->warehouse != NULL &&
        !mb_warehouse_writes_in_parallel(worker->session->project->target.type)) {
        mb_warehouse_hang_up(worker->warehouse);
    }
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
        release_file(worker);
    } else if (is_worth_counting(session, model)) {
        mb_session_build(session, model)->table_exists = false;
        mb_fail(&failure, MB_ERROR_REFUSED, "on this engine that takes one thread");
    }
    if (failure != NULL) {
        mb_log(MB_LOG_WARNING,
               "%s: its rows will not be counted, so only the last --verify protects them: %s",
               model->name, failure->message);
    }
    return mb_first_build_begin(worker, step, error);
}

static void count_rows(MbWorker *worker, const MbTask *task, int64_t *rows)
{
    const MbModel *model = task->step->model;
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&model->table);
    g_autoptr(GError) error = NULL;
    mb_row_counts_leave_out_hash(counts);
    for (guint i = 0; i < task->count; i++) {
        mb_row_counts_want(counts, model, mb_task_batch(task, i)->window);
    }
    if (!mb_worker_count(worker, mb_session_build(worker->session, model), counts, &error)) {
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
    release_file(worker);
    bool ok = risks != NULL && run_command(worker, task, error);
    bool has_lost = false;
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        ok = ok && mb_counts_confirm(worker, task, input, entries, &has_lost, error);
    }
    if (ok) {
        count_rows(worker, task, rows);
    }
    release_file(worker);
    return ok;
}

static bool write_window(MbWorker *worker, const MbTask *task, GPtrArray *entries,
                         MbRowsWritten *rows_written, GError **error)
{
    if (mb_session_build(worker->session, task->step->model)->table_exists &&
        mb_worker_open(worker, true, NULL)) {
        return run_and_count(worker, task, entries, rows_written->rows, error);
    }
    g_autoptr(GArray) risks = mb_shrink_guard(worker, task, entries, error);
    return risks != NULL && run_command(worker, task, error);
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
    .release = release_file,
};
