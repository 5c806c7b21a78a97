/* Builds a microbatch model of dbt's as one of mbplan's own is built, batch by batch. */
#include "parts.h"

#include "mbplan/base/log.h"
#include "mbplan/dbt/artifacts/outcomes.h"
#include "mbplan/project/vars.h"

static bool check_no_strays(MbWorker *worker, const MbBuild *build, MbTime start, GError **error)
{
    const MbModel *model = build->model;
    MbWindow batch = mb_grid_batch(&model->grid, start);
    if (!mb_window_overlaps(batch, mb_model_writable(model, worker->session->survey->now))) {
        return true;
    }
    g_autofree char *query = mb_sql_count_strays(&build->sql, batch);
    g_autoptr(GError) failure = NULL;
    mb_worker_take_zone_of(worker, model);
    g_autoptr(MbRows) rows =
        mb_warehouse_query(worker->warehouse, mb_model_timeout(model), query, &failure);
    mb_worker_take_zone_of(worker, NULL);
    int64_t count = 0;
    if (rows == NULL) {
        /* A batch whose query fails has written nothing anywhere. */
        return (failure->code == MB_ERROR_WAREHOUSE && !mb_reader_is_down(worker->reader)) ||
               mb_fail_with(error, &failure);
    }
    return mb_rows_integer(rows, 0, 0, &count, error) &&
           (count == 0 ||
            (mb_direct_record_refusal(worker->session, model,
                                      "its query dates rows outside their batch", error) &&
             mb_refuse_strays(model, batch, count, error)));
}

static bool count_rows_held(MbWorker *worker, const MbStep *step, int64_t *rows, GError **error)
{
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&step->model->table);
    mb_foreach (const MbBatch, batch, step->batches) {
        mb_row_counts_want(counts, step->model, batch->window);
    }
    if (!mb_worker_count(worker, mb_session_build(worker->session, step->model), counts, error)) {
        return false;
    }
    mb_foreach (const MbBatch, batch, step->batches) {
        *rows += mb_row_counts_read(counts, step->model, batch->window).rows;
    }
    return true;
}

/* dbt may have put rows of one batch into another's window, and replacing that would lose them. So
 * where there are rows to lose, every batch and those next door are tried before any is written. */
static bool check_none_strays(MbWorker *worker, const MbStep *step, GError **error)
{
    const MbBuild *build = mb_session_build(worker->session, step->model);
    const MbGrid *grid = &step->model->grid;
    g_autoptr(GArray) ranges = mb_step_adjacent_batches(step);
    int64_t held = 0;
    bool ok = count_rows_held(worker, step, &held, error);
    mb_foreach (const MbBatches, range, ranges) {
        for (MbTime at = mb_grid_step(grid, range->window.start, -1);
             ok && held > 0 && at <= range->window.end; at = mb_grid_batch(grid, at).end) {
            ok = check_no_strays(worker, build, at, error);
        }
    }
    return ok;
}

/* A regular run is the job, so later repairs go by its vars. */
static bool record_job(MbSession *session, const MbModel *model, GError **error)
{
    const MbProject *project = session->project;
    MbDbtStart start = {model,
                        {.vars = project->vars != NULL ? project->vars : MB_NO_VARS},
                        .at = mb_clock_read(&session->options->clock)};
    MbStartedBy by = mb_session_is_scheduled(session) ? MB_STARTED_BY_RUN : MB_STARTED_BY_REPAIR;
    return mb_journal_begin(session, error) &&
           mb_journal_end(
               session, mb_dbt_record_job(session->ledger, project->target.name, &start, by, error),
               error);
}

static bool prepare(MbWorker *worker, const MbStep *step, GError **error)
{
    MbSession *session = worker->session;
    const MbBuild *build = mb_session_build(session, step->model);
    return mb_direct_prepare(worker, step, error) &&
           (build->defect != NULL || !mb_dbt_writes_strays(session->project) ||
            check_none_strays(worker, step, error)) &&
           record_job(session, step->model, error) && mb_first_build_begin(worker, step, error);
}

/* dbt's merge would have moved a row whose event time has changed, and not left it twice. */
static bool delete_moved(MbWorker *worker, const MbStep *step, GError **error)
{
    const MbBuild *build = mb_session_build(worker->session, step->model);
    g_autoptr(MbWindows) built = mb_windows_new();
    mb_foreach (const MbBatch, batch, step->batches) {
        mb_windows_add(built, batch->status == MB_BATCH_SUCCESS ? batch->window : (MbWindow){0});
    }
    g_autofree char *statement = mb_model_only_merges(step->model) && built->len > 0
                                     ? mb_sql_delete_moved(&build->sql, built)
                                     : NULL;
    if (statement == NULL) {
        return true;
    }
    if (mb_warehouse_run_script(worker->warehouse, step->model->batch_timeout, statement, error)) {
        return step->batches->len == 1 || mb_recount_step(worker, step, error);
    }
    g_prefix_error(error, "a row whose event time has changed may now be there twice: ");
    return false;
}

static bool finish(MbWorker *worker, const MbStep *step, GError **error)
{
    return delete_moved(worker, step, error) && mb_first_build_end(worker, step, error) &&
           mb_hooks_run_post(worker, step, error);
}

const MbBuilder mb_builder_direct = {
    .how = "by the SQL that dbt compiles",
    .check = mb_direct_check,
    .show = mb_show_own_commands,
    .uses_connection = true,
    .takes_several = true,
    .wants_lookup = mb_always_look_up,
    .prepare = prepare,
    .build = mb_sql_builder_build,
    .finish = finish,
    .owns_table = true,
};
