#include "guard.h"
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/judge/shrink.h"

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

static bool look_at_inputs(MbWorker *worker, const MbBuild *build, GError **error)
{
    for (guint i = 0; i < build->model->inputs->len; i++) {
        const MbTable *table = ((const MbInput *)build->model->inputs->pdata[i])->table;
        if (!g_hash_table_contains(build->sql.known_columns, table->key)) {
            mb_ask_lookup(worker->reader, table, mb_model_lookup_timeout(build->model),
                          build->sql.known_columns, NULL, error);
        }
    }
    return mb_reader_send(worker->reader);
}

/* Counts the model's own rows wherever a repair has nothing to read. */
static MbRowCounts *count_rows_at_risk(MbWorker *worker, const MbTask *task,
                                       const GPtrArray *drafts, GError **error)
{
    const MbModel *model = task->step->model;
    const MbBuild *build = mb_session_build(worker->session, model);
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&model->table);
    for (guint i = 0; build->table_exists && i < drafts->len; i++) {
        const MbEntry *draft = drafts->pdata[i];
        if (mb_task_batch(task, i)->is_repair && mb_shrink_reads_nothing(model, draft)) {
            mb_row_counts_want(counts, model, draft->window);
        }
    }
    return mb_worker_count(worker, build, counts, error) ? g_steal_pointer(&counts) : NULL;
}

static bool check_repair(MbWorker *worker, const MbModel *model, const MbEntry *draft,
                         const MbRowCounts *at_risk, GError **error)
{
    int64_t old_rows = mb_row_counts_read(at_risk, model, draft->window).rows;
    return mb_shrink_check(worker, model, draft, error) &&
           mb_shrink_refuse(worker->session, model, draft->window,
                            mb_shrink_refuse_unseen(model, draft, old_rows), error);
}

static bool refuse_lossy_repairs(MbWorker *worker, const MbTask *task, GPtrArray *drafts,
                                 GError **error)
{
    const MbModel *model = task->step->model;
    g_autoptr(MbRowCounts) at_risk = count_rows_at_risk(worker, task, drafts, error);
    g_autoptr(GPtrArray) refused = g_ptr_array_new();
    for (guint i = 0; at_risk != NULL && i < drafts->len; i++) {
        MbBatch *batch = mb_task_batch(task, i);
        MbEntry *draft = drafts->pdata[i];
        g_autoptr(GError) refusal = NULL;
        if (model->reads_this && refused->len > 0) {
            batch->status = MB_BATCH_SKIPPED;
            batch->error = g_strdup("an earlier batch did not succeed");
        } else if (batch->is_repair && !check_repair(worker, model, draft, at_risk, &refusal)) {
            batch->status = MB_BATCH_FAILED;
            batch->error = g_strdup(refusal->message);
            draft->status = MB_ENTRY_FAILED;
            draft->note = g_strdup(refusal->message);
            g_ptr_array_add(refused, draft);
        }
    }
    return at_risk != NULL && mb_journal_add(worker->session, model, refused, error);
}

GPtrArray *mb_dbt_check_batches(MbWorker *worker, const MbTask *task, GError **error)
{
    MbSession *session = worker->session;
    g_autoptr(GPtrArray) drafts = mb_entries_new();
    MbTime now = mb_clock_read(&session->options->clock);
    for (guint i = 0; i < task->count; i++) {
        MbWindow window = mb_task_batch(task, i)->window;
        g_ptr_array_add(drafts, mb_entry_new(window, MB_ENTRY_RUNNING, MB_ORIGIN_RUN, now));
    }
    if (session->cannot_look) {
        return g_steal_pointer(&drafts);
    }
    if (!look_at_inputs(worker, mb_session_build(session, task->step->model), error)) {
        return NULL;
    }
    mb_counts_record_inputs(worker, task, drafts);
    return refuse_lossy_repairs(worker, task, drafts, error) ? g_steal_pointer(&drafts) : NULL;
}
