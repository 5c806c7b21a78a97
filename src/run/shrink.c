/* Applies the rules of judge/shrink.h to a repair that is about to run. */
#include "session.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "mbplan/verify/losses.h"

bool mb_shrink_refuse(const MbSession *session, const MbModel *model, MbWindow window, char *why,
                      GError **error)
{
    if (why == NULL) {
        return true;
    }
    g_autoptr(GString) message = g_string_new(why);
    g_free(why);
    g_string_append(message, ": mbplan backfill");
    mb_text_append_flag(message, "select", model->name);
    mb_text_append_flag(message, "start", mb_grid_label(&model->grid, window.start).text);
    mb_text_append_flag(message, "end", mb_grid_label(&model->grid, window.end).text);
    return mb_fail(error, MB_ERROR_REFUSED, "%s --execute%s", message->str,
                   session->options->target_flags);
}

typedef struct {
    MbWorker *worker;
    const MbModel *model;
    const MbEntry *attempt; /* The one about to be made, with today's counts. */
} Repair;

/* Today's count came with the attempt, unless the one on record is of another window: the batch
 * size has changed, or the counting failed. */
static bool count_today(const Repair *repair, const MbTable *input, MbWindow read, MbMeasure *now,
                        GError **error)
{
    const MbMeasure *taken = mb_inputs_find(repair->attempt->inputs, input->key, read);
    if (taken != NULL) {
        *now = *taken;
        return true;
    }
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(input);
    mb_row_counts_want(counts, repair->model, read);
    bool ok = mb_worker_count(
        repair->worker, mb_session_build(repair->worker->session, repair->model), counts, error);
    *now = mb_row_counts_read(counts, repair->model, read);
    return ok;
}

static bool check_input(const Repair *repair, const MbReplayedSpan *span, const MbInput *input,
                        GError **error)
{
    MbSession *session = repair->worker->session;
    const MbEntry *record = mb_replayed_counts(span);
    MbWindow read = mb_model_reads(repair->model, input->before, input->after, record->window);
    const MbMeasure *then = mb_inputs_find(record->inputs, input->table->key, read);
    MbMeasure now;
    if (then == NULL || !count_today(repair, input->table, read, &now, error)) {
        return then == NULL;
    }
    bool explained = false;
    MbLoss loss = {input->table, read, span->built_by->read_at, now.rows};
    pthread_mutex_lock(&session->mutex);
    bool ok =
        now.rows >= then->rows || mb_loss_is_explained(session->ledger, session->project,
                                                       repair->model, &loss, &explained, error);
    pthread_mutex_unlock(&session->mutex);
    return ok &&
           mb_shrink_refuse(session, repair->model, repair->attempt->window,
                            mb_shrink_refuse_input(input->table, *then, now, explained), error);
}

bool mb_shrink_check(MbWorker *worker, const MbModel *model, const MbEntry *attempt, GError **error)
{
    MbSession *session = worker->session;
    pthread_mutex_lock(&session->mutex);
    g_autoptr(GPtrArray) entries = mb_ledger_entries(
        session->ledger, mb_series(session->project, model), attempt->window, error);
    pthread_mutex_unlock(&session->mutex);
    if (entries == NULL) {
        return false;
    }
    Repair repair = {worker, model, attempt};
    g_autoptr(GArray) spans = mb_replay(entries, attempt->window, NULL);
    const MbEntry *checked = NULL;
    mb_foreach (const MbReplayedSpan, span, spans) {
        const MbEntry *record = mb_replayed_counts(span);
        for (guint j = 0; record != NULL && record != checked && j < model->inputs->len; j++) {
            if (!check_input(&repair, span, model->inputs->pdata[j], error)) {
                return false;
            }
        }
        checked = record;
    }
    return true;
}
