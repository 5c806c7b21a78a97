/* A post_hook may change the rows that a run has just written, as one that drops test accounts
 * does. What it leaves is then what --verify should expect, or no repair could end the drift. */
#include "parts.h"

#include "mbplan/base/log.h"
#include "mbplan/judge/finding.h"
#include "run/journal.h"

static MbRowCounts *count_batches(MbWorker *worker, const MbStep *step)
{
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&step->model->table);
    mb_foreach (const MbBatch, batch, step->batches) {
        mb_row_counts_want(counts, step->model, batch->window);
    }
    g_autoptr(GError) error = NULL;
    if (!mb_worker_count(worker, mb_session_build(worker->session, step->model), counts, &error)) {
        mb_log(MB_LOG_WARNING, "%s: not counted after its last batch: %s", step->model->name,
               error->message);
        return NULL;
    }
    return g_steal_pointer(&counts);
}

/* A baseline for the batch if its rows are no longer those that were written; else NULL. */
static MbEntry *new_baseline(const GArray *replay, MbWindowCounts now)
{
    const MbReplayedSpan *span = mb_replayed_at(replay, now.window.start);
    const MbEntry *built = span != NULL ? span->built_by : NULL;
    if (built == NULL || built->inputs == NULL ||
        (built->rows == now.table.rows &&
         g_str_equal(built->checksum != NULL ? built->checksum : "", now.table.checksum))) {
        return NULL;
    }
    now.inputs = built->inputs;
    return mb_judge_baseline(&(MbBuiltWindow){.span = span}, &now);
}

static bool add_baselines(MbSession *session, const MbStep *step, const MbRowCounts *counts,
                          GError **error)
{
    MbSeries series = mb_series(session->project, step->model);
    g_autoptr(GPtrArray) entries =
        mb_ledger_entries(session->ledger, series, mb_step_window(step), error);
    if (entries == NULL) {
        return false;
    }
    g_autoptr(GArray) replay = mb_replay(entries, mb_step_window(step), NULL);
    bool ok = true;
    mb_foreach (const MbBatch, batch, step->batches) {
        MbWindowCounts now = {
            .window = batch->window,
            .counted_at = mb_clock_read(&session->options->clock),
            .table = mb_row_counts_read(counts, step->model, batch->window),
        };
        g_autoptr(MbEntry) baseline =
            batch->status == MB_BATCH_SUCCESS ? new_baseline(replay, now) : NULL;
        ok =
            ok && (baseline == NULL || mb_ledger_add_own(session->ledger, series, baseline, error));
    }
    return ok;
}

bool mb_recount_step(MbWorker *worker, const MbStep *step, GError **error)
{
    MbSession *session = worker->session;
    g_autoptr(MbRowCounts) counts = count_batches(worker, step);
    return counts == NULL ||
           (mb_journal_begin(session, error) &&
            mb_journal_end(session, add_baselines(session, step, counts, error), error));
}
