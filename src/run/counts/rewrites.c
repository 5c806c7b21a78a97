/* The ledger cannot always tell from two builds' counts that a regular run has changed rows, since
 * a total can change and stay one row. This finds out what it can while the run is there. */
#include "run/journal.h"

#include "mbplan/judge/staleness.h"
#include "mbplan/ledger/sharing.h"
#include "mbplan/plan/load/staleness.h"

/* Whether `entry` has gained over `last` just the rows of the time that this could not see. More of
 * those would mean that older ones have gone. */
static bool added_after(MbWorker *worker, const MbModel *model, const MbEntry *last,
                        const MbEntry *entry)
{
    MbWindow unseen = {MAX(mb_entry_whole_until(last), entry->window.start), entry->window.end};
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&model->table);
    mb_row_counts_leave_out_hash(counts);
    mb_row_counts_want(counts, model, unseen);
    return mb_worker_count(worker, mb_session_build(worker->session, model), counts, NULL) &&
           mb_row_counts_read(counts, model, unseen).rows == entry->rows - last->rows;
}

/* To a child with the same batches, it is all one where in a batch the rows have come. */
static bool has_child_with_other_batches(const MbModel *model, MbWindow batch)
{
    mb_foreach_ptr (const MbModel, child, model->children) {
        if (!mb_window_equal(mb_grid_batch(&child->grid, batch.start), batch) ||
            mb_model_reads_after(child, batch) > 0) {
            return true;
        }
    }
    return false;
}

static bool has_read_since(MbSession *session, const MbModel *child, MbWindow window, MbTime since)
{
    g_autoptr(GPtrArray) entries =
        mb_ledger_entries(session->ledger, mb_series(session->project, child), window, NULL);
    bool has = entries == NULL;
    for (guint i = 0; !has && i < entries->len; i++) {
        const MbEntry *entry = entries->pdata[i];
        has = entry->status == MB_ENTRY_RUNNING ||
              (entry->status == MB_ENTRY_SUCCESS && entry->written_at > since);
    }
    return has;
}

/* A command may delete its rows and write them again in two steps. A child that another run built
 * in between has read neither the old rows nor the new, however alike those are. */
static bool was_read_midway(MbSession *session, const MbModel *model, const MbEntry *entry)
{
    if (mb_session_build(session, model)->builder->owns_table || !mb_journal_begin(session, NULL)) {
        return false;
    }
    if (mb_ledger_has_leases(session->ledger)) {
        mb_ledger_catch_up(session->ledger);
    }
    bool was = false;
    mb_foreach_ptr (const MbModel, child, model->children) {
        mb_foreach (const MbParent, parent, child->parents) {
            was |= parent->model == model && parent->by_window &&
                   has_read_since(session, child, mb_model_fed_by(child, parent, entry->window),
                                  entry->read_at);
        }
    }
    mb_journal_end(session, true, NULL);
    return was;
}

void mb_rewrites_note(MbWorker *worker, const MbModel *model, MbEntry *entry)
{
    MbSession *session = worker->session;
    if (!entry->regular || !mb_model_feeds_batches(model)) {
        return;
    }
    bool was_read = was_read_midway(session, model, entry);
    pthread_mutex_lock(&session->mutex);
    entry->rewrites = was_read || mb_staleness_was_rewritten(session->ledger, session->project,
                                                             model, entry->window);
    g_autoptr(GPtrArray) entries =
        entry->rewrites || !has_child_with_other_batches(model, entry->window)
            ? NULL
            : mb_ledger_entries(session->ledger, mb_series(session->project, model), entry->window,
                                NULL);
    pthread_mutex_unlock(&session->mutex);
    if (entries == NULL) {
        return;
    }
    g_autoptr(GArray) replay = mb_replay(entries, entry->window, NULL);
    const MbEntry *last = g_array_index(replay, MbReplayedSpan, 0).built_by;
    if (last != NULL && !mb_entry_is_whole(last) && mb_stale_only_adds(last, entry)) {
        entry->rewrites = !added_after(worker, model, last, entry);
    }
}
