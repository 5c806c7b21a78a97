#include "mbplan/verify/losses.h"

#include "mbplan/judge/parent_loss.h"
#include "mbplan/judge/shrink.h"
#include "mbplan/plan/survey.h"

/* What the parents' histories say of a shortfall. */
typedef struct {
    bool is_explained, was_provisional, has_expired, was_restored_in_part;
} Above;

static bool ask_parents(const MbLossSearch *search, const MbShortfall *shortfall, Above *above,
                        GError **error)
{
    mb_foreach (const MbParent, parent, search->model->parents) {
        if (!mb_loss_may_concern(search->model, parent, shortfall)) {
            continue;
        }
        g_autoptr(GPtrArray) entries = mb_ledger_entries(
            search->ledger, mb_series(search->project, parent->model), shortfall->window, error);
        if (entries == NULL) {
            return false;
        }
        above->is_explained |= mb_loss_is_explained(parent, entries, shortfall);
        above->was_provisional |= mb_loss_was_provisional(entries, shortfall);
        above->has_expired |= mb_loss_has_expired_above(entries, shortfall);
        above->was_restored_in_part |= mb_loss_was_restored_in_part(entries, shortfall);
    }
    return true;
}

/* Finds when a parent's lost table was last rebuilt. It reads the entries at the last instant of
 * time, which are only the voids of full refreshes, so it is cheap. */
bool mb_losses_find_new_tables(MbLossSearch *search, GError **error)
{
    for (guint i = 0; !search->knows_new_tables && i < search->model->parents->len; i++) {
        const MbModel *parent = g_array_index(search->model->parents, MbParent, i).model;
        g_autoptr(GPtrArray) voids =
            mb_ledger_entries(search->ledger, mb_series(search->project, parent),
                              (MbWindow){MB_TIME_MAX - 1, MB_TIME_MAX}, error);
        if (voids == NULL) {
            return false;
        }
        mb_foreach_ptr (const MbEntry, entry, voids) {
            if (entry->loss.kind == MB_LOSS_TABLE) {
                search->new_table_at = MAX(search->new_table_at, entry->read_at);
            }
        }
    }
    search->knows_new_tables = true;
    return true;
}

static MbEvidence evidence_on(const MbInputCount *count, const MbReplayedSpan *span,
                              const MbWindowCounts *now)
{
    MbEvidence evidence = {.window = now->window, .now = count->measure, .table = now->table};
    mb_foreach (const MbInputCount, other, now->inputs) {
        evidence.has_other_rows |= other != count && other->measure.rows > 0;
    }
    const MbEntry *record = span != NULL ? mb_replayed_counts(span) : NULL;
    if (record != NULL) {
        const MbEntry *build = span->built_by;
        MbLoss known = mb_replayed_loss(span);
        evidence.then = mb_inputs_find(record->inputs, count->table, count->window);
        evidence.was_read = evidence.then != NULL && build->origin != MB_ORIGIN_ADOPT &&
                            mb_inputs_of(build->inputs, count->table) != NULL;
        evidence.has_lost_own_rows = now->table.rows < record->rows;
        evidence.was_expired =
            known.kind == MB_LOSS_EXPIRED && g_strcmp0(known.input, count->table) == 0;
    }
    return evidence;
}

/* Where an input starts later than the table, some window has rows and none in the input. Once that
 * one has asked for the retention, all the others are judged by it too. Where the input may start
 * inside the table's first window, it matters only if that window is to be rebuilt. */
static bool is_worth_asking(const MbLossSearch *search, const MbReplayedSpan *span,
                            const MbEvidence *evidence)
{
    const MbMeasure *then = evidence->then;
    const MbMeasure *now = &evidence->now;
    bool has_shifted = then != NULL && mb_measure_shift(then, now) != MB_SHIFT_NONE;
    bool is_settled =
        span != NULL && span->state == MB_STATE_DONE && !has_shifted && !search->sees_few_windows;
    return search->is_before_rebuild || evidence->was_expired || now->rows == 0 ||
           (then != NULL && mb_loss_shows(then, now)) ||
           (!is_settled && evidence->table.rows > now->rows &&
            evidence->table.oldest < now->oldest);
}

static MbLossKind classify(MbLossSearch *search, const MbInput *input, const MbReplayedSpan *span,
                           const MbEvidence *evidence)
{
    if (!mb_loss_is_possible(evidence)) {
        return MB_LOSS_NONE;
    }
    const MbRetention *retention = mb_retentions_get(search->retentions, search->model, input);
    if (retention == NULL) {
        search->lacks_retention |= is_worth_asking(search, span, evidence);
        return MB_LOSS_NONE;
    }
    return mb_loss_classify(evidence, retention);
}

/* Whether it matters that a window has expired. One without rows has none to keep, but:
 * - Its children may still have what it has lost, and would follow its rebuild.
 * - A count that fell hides any change to the rows that are left, which might now yield some. So a
 *   window that would pass for right needs the notice. */
static bool expiry_matters(const MbLossSearch *search, const MbReplayedSpan *span,
                           const MbEvidence *evidence)
{
    bool may_hide_change = evidence->then != NULL && 0 < evidence->now.rows &&
                           evidence->now.rows < evidence->then->rows;
    return evidence->table.rows > 0 ||
           (evidence->has_lost_own_rows && mb_model_feeds_batches(search->model)) ||
           (may_hide_change && !search->is_before_rebuild && mb_state_is_done(span->state));
}

static void note_loss(MbLossFound *found, const MbModel *model, const MbInput *input,
                      MbLossKind kind, const MbEvidence *evidence)
{
    MbLoss loss = {kind, g_intern_string(input->table->key)};
    if (kind != MB_LOSS_NONE && mb_shrink_is_graver(model, loss, found->loss)) {
        g_free(found->note);
        found->loss = loss;
        found->note = mb_loss_describe(input->table, evidence);
    }
}

/* A model that keeps its rows does so even against a parent's rebuild, unless that only finished
 * the parent's batch, or it has none to keep. */
static void note_explained(MbLossFound *found, const MbModel *model, const MbInput *input,
                           const MbEvidence *evidence, Above above)
{
    if (model->table.on_shrink == MB_ON_SHRINK_KEEP && !above.was_provisional &&
        evidence->now.rows < evidence->then->rows && evidence->table.rows > 0) {
        note_loss(found, model, input, MB_LOSS_DELETED, evidence);
        return;
    }
    found->explained = found->explained != NULL ? found->explained : g_ptr_array_new();
    g_ptr_array_add(found->explained, (void *)input->table);
}

static MbShortfall shortfall_of(const MbModel *model, const MbInput *input, MbWindow window,
                                const MbReplayedSpan *span, const MbEvidence *evidence)
{
    MbTime oldest = evidence->then->oldest;
    bool is_gone = evidence->now.rows == 0 || evidence->now.oldest > oldest;
    return (MbShortfall){.input = input->table,
                         .window = window,
                         .read_at = span->built_by->read_at,
                         .rows_left = evidence->now.rows,
                         .lost_oldest = is_gone ? oldest : MB_TIME_MIN,
                         .zone = model->grid.zone};
}

static bool search_input(MbLossSearch *search, const MbInput *input, const MbReplayedSpan *span,
                         const MbWindowCounts *now, MbLossFound *found, GError **error)
{
    const MbModel *model = search->model;
    const MbInputCount *count = mb_inputs_of(now->inputs, input->table->key);
    MbEvidence evidence = evidence_on(count, span, now);
    bool shows_loss = evidence.then != NULL && mb_loss_shows(evidence.then, &evidence.now);
    Above above = {0};
    if (shows_loss || (evidence.then != NULL && evidence.then->rows > 0 &&
                       span->built_by->read_at < search->new_table_at)) {
        MbShortfall shortfall = shortfall_of(model, input, count->window, span, &evidence);
        if (!ask_parents(search, &shortfall, &above, error)) {
            return false;
        }
    }
    if (shows_loss && above.is_explained && !above.was_restored_in_part) {
        note_explained(found, model, input, &evidence, above);
        return true;
    }
    evidence.was_expired |= shows_loss && above.has_expired;
    MbLossKind kind =
        above.was_restored_in_part ? MB_LOSS_EXPIRED : classify(search, input, span, &evidence);
    if (kind != MB_LOSS_EXPIRED || expiry_matters(search, span, &evidence)) {
        note_loss(found, model, input, kind, &evidence);
    }
    return true;
}

bool mb_losses_find(MbLossSearch *search, const MbReplayedSpan *span, const MbWindowCounts *now,
                    MbLossFound *found, GError **error)
{
    if (!mb_losses_find_new_tables(search, error)) {
        return false;
    }
    mb_foreach_ptr (const MbInput, input, search->model->inputs) {
        if (mb_inputs_of(now->inputs, input->table->key) != NULL &&
            !search_input(search, input, span, now, found, error)) {
            return false;
        }
    }
    return true;
}
