/* A round of a model whose query gives one batch at a time. */
#include "session.h"

#include "mbplan/base/array.h"
#include "mbplan/verify/reader/questions.h"

/* A table that is read whole has no counts to show that it is being reloaded. */
static bool reads_empty_table(const MbRound *round, bool *is_empty, GError **error)
{
    const MbModel *model = round->diff->model;
    g_autofree bool *has_rows = g_new0(bool, model->read_whole->len + 1);
    for (guint i = 0; i < model->read_whole->len; i++) {
        mb_ask_has_rows(mb_round_reader(round), model->read_whole->pdata[i],
                        mb_model_timeout(model), round->lane->inspector.known_columns, &has_rows[i],
                        error);
    }
    bool ok = mb_reader_send(mb_round_reader(round));
    for (guint i = 0; ok && i < model->read_whole->len; i++) {
        *is_empty |= !has_rows[i];
    }
    return ok;
}

static bool would_be_emptied(const MbRoundBatch *batch)
{
    return batch->is_compared && batch->difference.rows > 0 && batch->difference.expected_rows == 0;
}

static void leave_out_for_empty_table(MbRound *round, GError **error)
{
    bool is_any = false;
    mb_foreach (const MbRoundBatch, batch, round->batches) {
        is_any |= would_be_emptied(batch);
    }
    bool is_empty = false;
    bool ok = !is_any || reads_empty_table(round, &is_empty, error);
    for (guint i = round->batches->len; i-- > 0;) {
        MbRoundBatch *batch = &g_array_index(round->batches, MbRoundBatch, i);
        if (would_be_emptied(batch) && is_empty) {
            mb_round_leave_out(round, i, MB_LEFT_OUT_EMPTY_INPUT);
        } else if (would_be_emptied(batch)) {
            batch->is_compared = ok;
        }
    }
}

/* A batch that has lost all of its rows, as has its input by expiry, equals a rebuild. But a proof
 * would hide the damage from those who could still restore the rows. */
static void leave_out_lost_history(MbRound *round)
{
    for (guint i = round->batches->len; i-- > 0;) {
        const MbRoundBatch *batch = &g_array_index(round->batches, MbRoundBatch, i);
        const MbDifference *found = &batch->difference;
        bool is_damaged = false;
        mb_foreach_replayed (span, round->history.spans, found->window) {
            is_damaged |=
                span->state == MB_STATE_DRIFTED && mb_replayed_loss(span).kind == MB_LOSS_NONE;
        }
        if (is_damaged && batch->is_compared && found->rows + found->expected_rows == 0) {
            mb_round_leave_out(round, i, MB_LEFT_OUT_EXPIRED);
        }
    }
}

static bool compare_and_record(MbRound *round, GError **error)
{
    g_autoptr(GError) failure = NULL;
    mb_round_compare(round);
    leave_out_lost_history(round);
    leave_out_for_empty_table(round, &failure);
    mb_foreach (MbRoundBatch, batch, round->batches) {
        batch->loss.kind =
            mb_difference_lost(&batch->difference) > 0 ? MB_LOSS_DELETED : MB_LOSS_NONE;
    }
    return mb_round_conclude(round, &failure, error);
}

bool mb_play_batches(MbRound *round, GError **error)
{
    const GArray *batches = round->batches;
    return mb_round_open(round, error) && (batches->len == 0 || mb_round_verify(round, error)) &&
           (batches->len == 0 || mb_round_prepare(round, error)) &&
           (batches->len == 0 || compare_and_record(round, error));
}
