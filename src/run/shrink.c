/* A repair that mbplan chose never rebuilds from an input that has lost rows: its history may have
 * expired, and the table may hold the only copy. */
#include "guard.h"
#include "mbplan/base/error.h"
#include "mbplan/plan/load/staleness.h"
#include "mbplan/plan/load/survey.h"
#include "mbplan/state/replay.h"
#include "mbplan/verify/row_counts.h"
#include "session.h"

typedef struct {
    MbWorker *worker;
    const MbModel *model;
    const MbEntry *attempt; /* The one about to be made, with today's counts. */
} Repair;

/* Today's count came with the attempt, unless the one on record is of another window: the batch
 * size has changed, or the counting failed. */
static bool measure_today(const Repair *repair, const MbInput *input, MbWindow read, MbMeasure *now,
                          GError **error)
{
    const MbMeasure *today = mb_inputs_find(repair->attempt->inputs, input->table->key, read);
    if (today != NULL) {
        *now = *today;
        return true;
    }
    const MbBuild *build = mb_session_build(repair->worker->session, repair->model);
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(input->table);
    mb_row_counts_want(counts, repair->model, read);
    if (!mb_row_counts_take(counts, repair->worker->warehouse, build->sql.dialect,
                            build->sql.known_columns, mb_model_timeout(repair->model), error)) {
        return false;
    }
    *now = mb_row_counts_read(counts, repair->model, read);
    return true;
}

static bool check_input(const Repair *repair, const MbReplayedSpan *span, const MbInput *input,
                        GError **error)
{
    MbSession *session = repair->worker->session;
    const MbEntry *record = mb_replayed_counts(span);
    MbWindow read = mb_model_reads(repair->model, input->before, input->after, record->window);
    const MbMeasure *recorded = mb_inputs_find(record->inputs, input->table->key, read);
    MbMeasure now;
    if (recorded == NULL) {
        return true;
    }
    if (!measure_today(repair, input, read, &now, error)) {
        return false;
    }
    MbMeasure then = *recorded;
    if (now.rows >= then.rows) {
        return true;
    }
    bool meant = false;
    MbLoss lost = {input->table, read, span->built_by->read_at, now.rows};
    pthread_mutex_lock(&session->mutex);
    bool ok = mb_lineage_explains(session->options->ledger, session->project, repair->model, &lost,
                                  &meant, error);
    pthread_mutex_unlock(&session->mutex);
    if (!ok || meant) {
        return ok;
    }
    then.loaded_at = MB_TIME_MIN;
    g_autofree char *loss = mb_shift_describe(input->table->key, &then, &now, "when built");
    g_autofree char *command =
        mb_guard_override(session->options->place, repair->model, repair->attempt->window);
    return mb_fail(error, MB_ERROR_REFUSED,
                   "an input shrank (%s), so the repair could lose rows and the old ones were "
                   "kept; to rebuild from what is left: %s",
                   loss, command);
}

bool mb_shrink_check(MbWorker *worker, const MbModel *model, const MbEntry *attempt, GError **error)
{
    MbSession *session = worker->session;
    pthread_mutex_lock(&session->mutex);
    g_autoptr(GPtrArray) entries = mb_ledger_entries(
        session->options->ledger, mb_series(session->project, model), attempt->window, error);
    pthread_mutex_unlock(&session->mutex);
    if (entries == NULL) {
        return false;
    }
    Repair repair = {worker, model, attempt};
    g_autoptr(GArray) spans = mb_replay(entries, attempt->window);
    const MbEntry *checked = NULL;
    for (guint i = 0; i < spans->len; i++) {
        const MbReplayedSpan *span = &g_array_index(spans, MbReplayedSpan, i);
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
