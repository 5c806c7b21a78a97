#include "guard.h"
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "run/counts/inputs.h"
#include "run/guards/erasure.h"
#include "run/guards/shrink.h"

void mb_dbt_go_without_looking(MbWorker *worker, const GError *cause)
{
    worker->session->cannot_look = true;
    worker->warehouse = NULL;
    g_clear_pointer(&worker->reader, mb_reader_free);
    mb_log(MB_LOG_WARNING,
           "dbt goes ahead with no check that its tables exist, and no count of inputs: %s",
           cause->message);
}

/* A database that is not there has nothing to lose, unless the ledger says that it once was. */
static bool is_first_run_of_all(const MbSession *session)
{
    bool is = mb_project_lacks_database(session->project);
    mb_foreach_ptr (const MbModel, model, session->survey->models) {
        is = is && !mb_survey_coverage(session->survey, model)->has_success;
    }
    return is;
}

bool mb_dbt_can_look(MbWorker *worker, G_GNUC_UNUSED const MbModel *model)
{
    MbSession *session = worker->session;
    const char *type = session->project->target.type;
    if (worker->reader != NULL || session->cannot_look) {
        return !session->cannot_look;
    }
    g_autoptr(GError) error = NULL;
    session->cannot_look = is_first_run_of_all(session);
    if (!session->cannot_look && mb_worker_open(worker, true, &error) &&
        !worker->reader->asks_dbt && !mb_warehouse_has_driver(type)) {
        mb_fail(&error, MB_ERROR_REFUSED, "mbplan has no driver for %s", type);
    }
    if (error != NULL) {
        mb_dbt_go_without_looking(worker, error);
    }
    return !session->cannot_look;
}

/* dbt's rows cannot be seen before they replace the old, so a repair that reads nothing is taken to
 * yield nothing. */
static bool check_batch(MbWorker *worker, const MbTask *task, guint index, const MbRisk *risk,
                        MbEntry *draft, GError **error)
{
    const MbModel *model = task->step->model;
    MbMeasure held = {0};
    if (mb_task_batch(task, index)->is_repair && mb_shrink_reads_nothing(model, draft) &&
        mb_session_build(worker->session, model)->table_exists &&
        !mb_risks_own_rows(worker, task->step, draft->window, &held, error)) {
        return false;
    }
    MbReplaceCounts counts = {.old_rows = held.rows,
                              .is_accounted_for = mb_risk_is_accounted_for(risk)};
    if (mb_shrink_check(worker->session, task, index, risk, draft, NULL)) {
        mb_shrink_check_result(worker->session, task, index,
                               mb_shrink_refuse_unseen(model, draft, counts), draft, NULL);
    }
    return true;
}

static bool withhold_lossy_batches(MbWorker *worker, const MbTask *task, GPtrArray *drafts,
                                   GError **error)
{
    const MbModel *model = task->step->model;
    g_autoptr(GArray) risks = mb_shrink_assess(worker, task, drafts, error);
    g_autoptr(GPtrArray) withheld = g_ptr_array_new();
    bool has_failed = false;
    for (guint i = 0; risks != NULL && i < drafts->len; i++) {
        MbBatch *batch = mb_task_batch(task, i);
        MbEntry *draft = drafts->pdata[i];
        if (model->reads_this && has_failed) {
            batch->status = MB_BATCH_SKIPPED;
            batch->error = g_strdup("an earlier batch did not succeed");
        } else if (!check_batch(worker, task, i, &g_array_index(risks, MbRisk, i), draft, error)) {
            return false;
        } else if (draft->status == MB_ENTRY_WITHHELD) {
            mb_shrink_settle_batch(worker->session, model, draft, batch);
            has_failed |= batch->status == MB_BATCH_FAILED;
            g_ptr_array_add(withheld, draft);
        }
    }
    return risks != NULL && mb_journal_add(worker->session, model, withheld, error);
}

/* A full refresh cannot skip single batches, and its losses were checked before the run. So this
 * only checks for the case that every batch would read no rows. */
static bool check_full_refresh(MbWorker *worker, const MbTask *task, const GPtrArray *drafts,
                               GError **error)
{
    mb_foreach_ptr (const MbEntry, draft, drafts) {
        if (!mb_shrink_reads_nothing(task->step->model, draft)) {
            return true;
        }
    }
    return mb_erasure_check_emptying(worker, task->step, error);
}

static GPtrArray *drafts_for(const MbSession *session, const MbTask *task)
{
    GPtrArray *drafts = mb_entries_new();
    MbTime now = mb_clock_read(&session->options->clock);
    for (guint i = 0; i < task->count; i++) {
        const MbBatch *batch = mb_task_batch(task, i);
        MbEntry *draft = mb_entry_new(batch->window, MB_ENTRY_RUNNING, MB_ORIGIN_RUN, now);
        draft->regular = batch->is_regular;
        g_ptr_array_add(drafts, draft);
    }
    return drafts;
}

/* Whatever fails here is asked again by the checks, which then say so. */
void mb_dbt_ask_ahead(MbWorker *worker, const MbTask *tasks, guint count)
{
    MbSession *session = worker->session;
    if (session->cannot_look || worker->reader == NULL || !worker->reader->asks_dbt) {
        return;
    }
    for (const MbTask *task = tasks; task < tasks + count; task++) {
        mb_inputs_ask_lookups(worker, mb_session_build(session, task->step->model), NULL);
    }
    mb_reader_send(worker->reader);
    for (const MbTask *task = tasks; task < tasks + count; task++) {
        mb_risks_ask_own_rows(worker, task->step);
    }
    mb_counts_take_ahead(worker, tasks, count);
    for (const MbTask *task = tasks; task < tasks + count; task++) {
        g_autoptr(GPtrArray) drafts = drafts_for(session, task);
        mb_counts_record_inputs(worker, task, drafts);
        if (mb_shrink_applies(session, task)) {
            mb_risks_ask_retention(worker, task->step, drafts);
        }
    }
    mb_reader_send(worker->reader);
}

GPtrArray *mb_dbt_check_batches(MbWorker *worker, const MbTask *task, GError **error)
{
    MbSession *session = worker->session;
    g_autoptr(GPtrArray) drafts = drafts_for(session, task);
    if (!session->cannot_look) {
        if (!mb_inputs_look_up(worker, mb_session_build(session, task->step->model), error)) {
            return NULL;
        }
        mb_counts_record_inputs(worker, task, drafts);
    }
    bool ok = task->step->full_refresh ? check_full_refresh(worker, task, drafts, error)
                                       : withhold_lossy_batches(worker, task, drafts, error);
    return ok ? g_steal_pointer(&drafts) : NULL;
}
