/* A batch that a diff found to differ gets checksums when it is rebuilt: of its inputs before, and
 * of its table after, hooks included. If it differs again while they all hold, the next diff knows
 * that another rebuild would not help. Without them it is merely repaired once more, so a failure
 * to take them is only a warning. */
#include "run/journal.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/verify/counts/checksums.h"

static void warn(const MbModel *model, const GError *error)
{
    if (error->code != MB_ERROR_CANCELLED) {
        mb_log(MB_LOG_WARNING, "%s: %s; diff cannot tell whether the repair holds", model->name,
               error->message);
    }
}

void mb_checksums_begin(MbWorker *worker, const MbStep *step)
{
    MbSession *session = worker->session;
    const MbModel *model = step->model;
    if (model->sql == NULL || worker->reader == NULL || session->cannot_look) {
        return;
    }
    g_autoptr(GPtrArray) entries = mb_entries_new();
    mb_foreach (const MbBatch, batch, step->batches) {
        if (batch->differed) {
            g_ptr_array_add(entries, mb_entry_new(batch->window, MB_ENTRY_CHECKSUMS, MB_ORIGIN_DIFF,
                                                  mb_clock_read(&session->options->clock)));
        }
    }
    g_autoptr(GError) error = NULL;
    if (entries->len > 0 && mb_checksums_of_inputs(worker->reader, model, entries, &error)) {
        mb_session_build(session, model)->checksums = g_steal_pointer(&entries);
    } else if (error != NULL) {
        warn(model, error);
    }
}

static void keep_successes(GPtrArray *entries, const MbStep *step)
{
    for (guint i = entries->len; i-- > 0;) {
        MbTime start = ((const MbEntry *)entries->pdata[i])->window.start;
        guint index = mb_array_first_above(step->batches, offsetof(MbBatch, window.end), start);
        if (mb_step_batch(step, index)->status != MB_BATCH_SUCCESS) {
            g_ptr_array_remove_index(entries, i);
        }
    }
}

static bool record(MbSession *session, const MbStep *step, const GPtrArray *entries, GError **error)
{
    MbSeries series = mb_series(session->project, step->model);
    g_autoptr(GPtrArray) history =
        mb_ledger_entries(session->ledger, series, mb_step_window(step), error);
    if (history == NULL) {
        return false;
    }
    g_autoptr(GArray) replay = mb_replay(history, mb_step_window(step), NULL);
    bool ok = true;
    mb_foreach_ptr (MbEntry, entry, entries) {
        entry->rank = mb_replayed_rank(mb_replayed_at(replay, entry->window.start));
        ok = ok && mb_ledger_add_own(session->ledger, series, entry, error);
    }
    return ok;
}

bool mb_checksums_end(MbWorker *worker, const MbStep *step, GError **error)
{
    MbSession *session = worker->session;
    g_autoptr(GPtrArray) entries =
        g_steal_pointer(&mb_session_build(session, step->model)->checksums);
    if (entries != NULL) {
        keep_successes(entries, step);
    }
    if (entries == NULL || entries->len == 0) {
        return true;
    }
    g_autoptr(GError) failure = NULL;
    if (!mb_checksums_of_table(worker->reader, step->model, entries, &failure)) {
        warn(step->model, failure);
        return true;
    }
    return mb_journal_begin(session, error) &&
           mb_journal_end(session, record(session, step, entries, error), error);
}
