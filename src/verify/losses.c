#include "mbplan/verify/losses.h"

#include "mbplan/judge/shrink.h"
#include "mbplan/plan/survey.h"

static bool ask_parents(const MbLossSearch *search, const MbShortfall *shortfall, bool *explained,
                        bool *expired, GError **error)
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
        *explained |= mb_loss_is_explained(parent, entries, shortfall);
        *expired |= mb_loss_has_expired_above(entries, shortfall->window);
    }
    return true;
}

static MbEvidence evidence_on(const MbModel *model, const MbInput *input,
                              const MbReplayedSpan *span, const MbWindowCounts *now)
{
    MbEvidence evidence = {
        .window = now->window,
        .now = *mb_input_count(now->inputs, model, input, now->window),
        .table = now->table,
    };
    const MbEntry *record = span != NULL ? mb_replayed_counts(span) : NULL;
    if (record != NULL) {
        const MbEntry *build = span->built_by;
        MbLoss known = mb_replayed_loss(span);
        evidence.then = mb_input_count(record->inputs, model, input, now->window);
        evidence.was_read = evidence.then != NULL && build->origin != MB_ORIGIN_ADOPT &&
                            mb_input_count(build->inputs, model, input, build->window) != NULL;
        evidence.has_lost_own_rows = now->table.rows < record->rows;
        evidence.was_expired =
            known.kind == MB_LOSS_EXPIRED && g_strcmp0(known.input, input->table->key) == 0;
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
    bool is_settled = span != NULL && span->state == MB_STATE_DONE && !has_shifted;
    return search->is_wary || evidence->was_expired || now->rows == 0 ||
           (then != NULL && mb_loss_shows(then, now)) ||
           (!is_settled && evidence->table.rows > now->rows &&
            evidence->table.oldest < now->oldest);
}

static void note_loss(MbLossFound *found, const MbModel *model, const MbInput *input,
                      MbLossKind kind, const MbEvidence *evidence)
{
    MbLoss loss = {kind, g_intern_string(input->table->key)};
    /* A window without rows has none to keep. But its children may still have what it has lost, and
     * would follow its rebuild. */
    bool is_at_risk = evidence->table.rows > 0 || kind != MB_LOSS_EXPIRED ||
                      (evidence->has_lost_own_rows && mb_model_feeds_batches(model));
    if (kind != MB_LOSS_NONE && is_at_risk && mb_shrink_is_graver(model, loss, found->loss)) {
        g_free(found->note);
        found->loss = loss;
        found->note = mb_loss_describe(input->table, evidence);
    }
}

/* A model that keeps its rows does so even against a parent's rebuild. */
static void note_explained(MbLossFound *found, const MbModel *model, const MbInput *input,
                           const MbEvidence *evidence)
{
    if (model->table.on_shrink == MB_ON_SHRINK_KEEP && evidence->now.rows < evidence->then->rows) {
        note_loss(found, model, input, MB_LOSS_DELETED, evidence);
        return;
    }
    found->explained = found->explained != NULL ? found->explained : g_ptr_array_new();
    g_ptr_array_add(found->explained, (void *)input->table);
}

static bool search_input(MbLossSearch *search, const MbInput *input, const MbReplayedSpan *span,
                         const MbWindowCounts *now, MbLossFound *found, GError **error)
{
    const MbModel *model = search->model;
    MbEvidence evidence = evidence_on(model, input, span, now);
    if (!mb_loss_is_possible(&evidence)) {
        return true;
    }
    if (evidence.then != NULL && mb_loss_shows(evidence.then, &evidence.now)) {
        MbShortfall shortfall = {input->table,
                                 mb_model_reads(model, input->before, input->after, now->window),
                                 span->built_by->read_at, evidence.now.rows};
        bool explained = false;
        if (!ask_parents(search, &shortfall, &explained, &evidence.was_expired, error)) {
            return false;
        }
        if (explained) {
            note_explained(found, model, input, &evidence);
            return true;
        }
    }
    const MbRetention *retention = mb_retentions_get(search->retentions, model, input);
    if (retention != NULL) {
        note_loss(found, model, input, mb_loss_classify(&evidence, retention), &evidence);
    } else {
        search->lacks_retention |= is_worth_asking(search, span, &evidence);
    }
    return true;
}

bool mb_losses_find(MbLossSearch *search, const MbReplayedSpan *span, const MbWindowCounts *now,
                    MbLossFound *found, GError **error)
{
    mb_foreach_ptr (const MbInput, input, search->model->inputs) {
        if (mb_input_count(now->inputs, search->model, input, now->window) != NULL &&
            !search_input(search, input, span, now, found, error)) {
            return false;
        }
    }
    return true;
}
