#include "guard.h"
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "run/erasure.h"
#include "run/shrink.h"

bool mb_dbt_can_look(MbWorker *worker, const MbModel *model)
{
    (void)model;
    MbSession *session = worker->session;
    const char *type = session->project->target.type;
    if (worker->warehouse != NULL || session->cannot_look) {
        return !session->cannot_look;
    }
    g_autoptr(GError) error = NULL;
    if (type != NULL && !mb_warehouse_has_driver(type)) {
        mb_fail(&error, MB_ERROR_REFUSED, "mbplan has no driver for %s", type);
    } else {
        mb_worker_open(worker, true, &error);
    }
    if (error != NULL) {
        session->cannot_look = true;
        mb_log(MB_LOG_WARNING,
               "dbt goes ahead with no check that its tables exist, and no count of inputs: %s",
               error->message);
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

/* It is all or nothing, and what it would erase has been looked at before the run. */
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

GPtrArray *mb_dbt_check_batches(MbWorker *worker, const MbTask *task, GError **error)
{
    MbSession *session = worker->session;
    g_autoptr(GPtrArray) drafts = mb_entries_new();
    MbTime now = mb_clock_read(&session->options->clock);
    for (guint i = 0; i < task->count; i++) {
        const MbBatch *batch = mb_task_batch(task, i);
        MbEntry *draft = mb_entry_new(batch->window, MB_ENTRY_RUNNING, MB_ORIGIN_RUN, now);
        draft->regular = batch->is_regular;
        g_ptr_array_add(drafts, draft);
    }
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
