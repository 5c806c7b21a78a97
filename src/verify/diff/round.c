/* One round of a diff: which of its batches can be compared, and what follows the comparing. */
#include "session.h"
#include "verify/verify.h"

#include "mbplan/base/error.h"
#include "mbplan/judge/shrink.h"
#include "mbplan/verify/counts/checksums.h"

enum {
    MOST_FAILURES_IN_A_ROW = 1000
};

static void clear_batch(void *element)
{
    MbRoundBatch *batch = element;
    mb_difference_clear(&batch->difference);
    g_clear_error(&batch->error);
    mb_entry_free(batch->checksums);
}

/* ---- Failures ---- */

static bool is_down(const MbLane *lane)
{
    bool any = false;
    mb_foreach_ptr (const MbReader, reader, lane->readers) {
        any |= mb_reader_is_down(reader);
    }
    return any;
}

/* Takes over `failure`, which may be NULL. It is the model's, unless it ends the whole diff. */
static bool take_failure(MbRound *round, GError **failure, GError **error)
{
    if (*failure != NULL && ((*failure)->code == MB_ERROR_CANCELLED || is_down(round->lane))) {
        return mb_fail_with(error, failure);
    }
    if (round->diff->error == NULL) {
        round->diff->error = g_steal_pointer(failure);
    }
    g_clear_error(failure);
    return true;
}

bool mb_round_give_up(MbRound *round, GError **failure, GError **error)
{
    mb_diff_queue_drop(round->session->queue, round->diff);
    g_array_set_size(round->batches, 0);
    return take_failure(round, failure, error);
}

/* Batches may fail on their own rows, for weeks on end, so it takes many in a row to give the model
 * up. But they lead the queue every night, and must not use up the budget of the other models. */
static bool take_batch_failures(MbRound *round, GError **error)
{
    const MbGrid *grid = &round->diff->model->grid;
    bool ok = true;
    mb_foreach (MbRoundBatch, batch, round->batches) {
        if (batch->is_compared) {
            round->state->failures_in_a_row = 0;
        } else if (ok && batch->error != NULL) {
            if (batch->error->code != MB_ERROR_CANCELLED) {
                g_prefix_error(&batch->error, "cannot compare %s: ",
                               mb_grid_label(grid, batch->difference.window.start).text);
            }
            ok = take_failure(round, &batch->error, error);
            round->diff->failed += ok;
            round->state->failures_in_a_row++;
        }
    }
    if (round->state->failures_in_a_row >= MOST_FAILURES_IN_A_ROW) {
        mb_diff_queue_drop(round->session->queue, round->diff);
    } else if (round->state->failures_in_a_row > 1) {
        mb_diff_queue_put_off(round->session->queue, round->diff);
    }
    return ok;
}

/* ---- What is left out ---- */

/* MB_LEFT_OUT_COUNT for no reason. A loss counts only once it has been looked at afresh. */
static MbLeftOut reason_to_leave_out(const MbModel *model, const MbReplayedSpan *span,
                                     bool is_verified)
{
    MbLoss loss = mb_replayed_loss(span);
    if (span->state == MB_STATE_RUNNING || span->state == MB_STATE_ACCEPTED) {
        return span->state == MB_STATE_RUNNING ? MB_LEFT_OUT_RUNNING : MB_LEFT_OUT_ACCEPTED;
    }
    if (span->is_declared_current && span->definition == model->definition &&
        span->state != MB_STATE_DIFFERS) {
        return MB_LEFT_OUT_CURRENT;
    }
    if (!is_verified || mb_shrink_permits(model, loss, MB_FOR_REGULAR, false)) {
        return MB_LEFT_OUT_COUNT;
    }
    return loss.kind == MB_LOSS_EXPIRED   ? MB_LEFT_OUT_EXPIRED
           : loss.kind == MB_LOSS_EMPTIED ? MB_LEFT_OUT_EMPTY_INPUT
                                          : MB_LEFT_OUT_KEPT;
}

void mb_round_leave_out(MbRound *round, guint index, MbLeftOut reason)
{
    round->diff->left_out[reason]++;
    g_array_remove_index(round->batches, index);
}

static MbWindow hull_of(const MbRound *round)
{
    MbWindow hull = {0};
    mb_foreach (const MbRoundBatch, batch, round->batches) {
        hull = mb_window_hull(hull, batch->difference.window);
    }
    return hull;
}

/* A batch is left out if any part of it has a reason. */
bool mb_round_sift(MbRound *round, bool are_verified, GError **error)
{
    const MbModel *model = round->diff->model;
    MbInspection inspection = {.model = model, .window = hull_of(round)};
    mb_built_history_clear(&round->history);
    if (!mb_built_history_read(&round->history, &round->session->options->inspect, &inspection,
                               error)) {
        return false;
    }
    guint before = round->batches->len;
    for (guint i = before; i-- > 0;) {
        MbWindow window = g_array_index(round->batches, MbRoundBatch, i).difference.window;
        MbLeftOut reason = MB_LEFT_OUT_COUNT;
        mb_foreach_replayed (span, round->history.spans, window) {
            reason = MIN(reason, reason_to_leave_out(model, span, are_verified));
        }
        if (reason != MB_LEFT_OUT_COUNT) {
            mb_round_leave_out(round, i, reason);
        }
    }
    mb_diff_advance(round->session, before - round->batches->len);
    return true;
}

/* ---- Before the comparing ---- */

bool mb_round_verify(MbRound *round, GError **error)
{
    MbInspector *inspector = &round->lane->inspector;
    const MbModel *model = round->diff->model;
    g_autoptr(MbWindows) batches = mb_windows_new();
    mb_foreach (const MbRoundBatch, batch, round->batches) {
        mb_windows_add(batches, batch->difference.window);
    }
    g_autoptr(GError) failure = NULL;
    if (!mb_verify_batches(inspector, model, batches, &failure, error)) {
        return false;
    }
    if (failure != NULL) {
        return mb_round_give_up(round, &failure, error);
    }
    if (mb_inspector_is_absent(inspector, &model->table)) {
        /* If it was built, the other rounds still have that to record. */
        round->diff->skipped = "its table does not exist";
        g_array_set_size(round->batches, 0);
        return mb_survey_coverage(round->session->survey, model)->has_success ||
               mb_round_give_up(round, &failure, error);
    }
    return mb_round_sift(round, true, error);
}

/* A table that is empty and has no history is owed a first build, which a proof would call off. */
bool mb_round_prepare(MbRound *round, GError **error)
{
    const MbModel *model = round->diff->model;
    g_autoptr(GError) failure = NULL;
    bool has_rows = true;
    if (round->state->comparer != NULL) {
        return true;
    }
    if (!mb_survey_coverage(round->session->survey, model)->has_history &&
        !mb_model_is_classic(model)) {
        mb_ask_has_rows(mb_round_reader(round), &model->table, mb_model_timeout(model),
                        round->lane->inspector.known_columns, &has_rows, &failure);
    }
    if (mb_reader_send(mb_round_reader(round)) && has_rows) {
        MbWindow first = g_array_index(round->batches, MbRoundBatch, 0).difference.window;
        round->state->comparer = mb_comparer_new(mb_round_reader(round), model, first, &failure);
    }
    round->diff->skipped = has_rows ? NULL : "its table is empty, and was never built";
    return round->state->comparer != NULL || mb_round_give_up(round, &failure, error);
}

/* ---- After it ---- */

/* A stop must not cost a difference that is in hand, so only a batch that cannot be judged without
 * its checksums counts as not compared if they fail. */
static bool take_checksums(MbRound *round, GError **error)
{
    const MbModel *model = round->diff->model;
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(GPtrArray) repaired = g_ptr_array_new();
    mb_foreach (MbRoundBatch, batch, round->batches) {
        MbWindow window = batch->difference.window;
        const MbReplayedSpan *span = mb_replayed_at(round->history.spans, window.start);
        if (!batch->is_compared || !mb_judge_wants_checksum(model, span, &batch->difference)) {
            continue;
        }
        batch->checksums = mb_entry_new(window, MB_ENTRY_CHECKSUMS, MB_ORIGIN_DIFF, 0);
        g_ptr_array_add(entries, batch->checksums);
        if (mb_judge_repair_checksums(model, span, window) != NULL) {
            g_ptr_array_add(repaired, batch->checksums);
        }
    }
    MbReader *reader = mb_round_reader(round);
    bool ok = (repaired->len == 0 || mb_checksums_of_inputs(reader, model, repaired, error)) &&
              (entries->len == 0 || mb_checksums_of_table(reader, model, entries, error));
    mb_foreach (MbRoundBatch, batch, round->batches) {
        if (!ok && batch->checksums != NULL) {
            batch->is_compared =
                batch->checksums->inputs == NULL && !mb_difference_is_none(&batch->difference);
            g_clear_pointer(&batch->checksums, mb_entry_free);
        }
    }
    return ok;
}

static bool fetch_rows(MbRound *round, guint first, GError **error)
{
    MbModelDiff *diff = round->diff;
    guint most = round->session->options->rows;
    bool ok = true;
    for (guint i = first; ok && i < diff->differences->len && diff->rows->len < most; i++) {
        ok = mb_compare_rows(round->state->comparer, mb_round_reader(round),
                             &g_array_index(diff->differences, MbDifference, i), most, diff->rows,
                             error);
    }
    return ok;
}

bool mb_round_conclude(MbRound *round, GError **failure, GError **error)
{
    guint known_before = round->diff->differences->len;
    bool ok = *failure == NULL;
    ok &= take_checksums(round, ok ? failure : NULL);
    if (!mb_round_record(round, error) || !take_batch_failures(round, error)) {
        return false;
    }
    return (ok && fetch_rows(round, known_before, failure)) || take_failure(round, failure, error);
}

/* ---- From start to end ---- */

MbRound mb_round_begin(MbDiffSession *session, MbLane *lane, MbModelDiff *diff,
                       const GArray *queued)
{
    GArray *batches = mb_array_new(sizeof(MbRoundBatch), clear_batch);
    mb_foreach (const MbQueuedBatch, each, queued) {
        MbRoundBatch batch = {.difference.window = each->window, .is_stale = each->is_stale};
        g_array_append_val(batches, batch);
    }
    return (MbRound){session, lane, diff, &session->models[diff->model->index], .batches = batches};
}

bool mb_round_open(MbRound *round, GError **error)
{
    const MbInspectOptions *options = &round->session->options->inspect;
    if (!mb_ledger_clock(options->ledger, options->project->target.name, &round->read_at, error) ||
        !mb_round_sift(round, false, error)) {
        return false;
    }
    round->read_at = MAX(round->read_at, mb_clock_read(&options->clock));
    round->last_id = round->history.last_id;
    return true;
}

void mb_round_clear(MbRound *round)
{
    mb_built_history_clear(&round->history);
    g_array_unref(round->batches);
}
