#include "mbplan/judge/difference.h"

#include "mbplan/base/text.h"
#include "mbplan/judge/shrink.h"

enum {
    MOST_COLUMNS_NAMED = 12
};

void mb_difference_clear(MbDifference *difference)
{
    g_clear_pointer(&difference->columns, g_strfreev);
    g_clear_pointer(&difference->load_stamps, g_strfreev);
    g_clear_pointer(&difference->plain_times, g_strfreev);
}

void mb_difference_start_lists(MbDifference *difference)
{
    GStrv *lists[] = {&difference->columns, &difference->load_stamps, &difference->plain_times};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        *lists[i] = *lists[i] != NULL ? *lists[i] : g_new0(char *, 1);
    }
}

/* ---- In words ---- */

static void append_columns(GString *text, GStrv columns)
{
    guint count = g_strv_length(columns);
    for (guint i = 0; i < MIN(count, MOST_COLUMNS_NAMED); i++) {
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : " in ", columns[i]);
    }
    if (count > MOST_COLUMNS_NAMED) {
        g_string_append_printf(text, " and %u more", count - MOST_COLUMNS_NAMED);
    }
}

/* The first clause that no count of rows precedes says what it counts. */
static void append_clause(GString *text, int64_t count, const char *one, const char *many)
{
    if (count == 0) {
        return;
    }
    if (text->len == 0) {
        g_string_append(text, mb_count(count, "row", "rows").text);
    } else {
        g_string_append_printf(text, "%s %s", g_str_has_suffix(text->str, ":") ? "" : ";",
                               mb_number(count).text);
    }
    g_string_append_printf(text, " %s", count == 1 ? one : many);
}

char *mb_difference_describe(const MbDifference *difference)
{
    GString *text = g_string_new(NULL);
    if (difference->rows != difference->expected_rows) {
        g_string_printf(text, "%s, %s expected:", mb_count(difference->rows, "row", "rows").text,
                        mb_number(difference->expected_rows).text);
    }
    append_clause(text, difference->only_expected - difference->changed, "is missing",
                  "are missing");
    append_clause(text, difference->copies, "is a copy", "are copies");
    append_clause(text, mb_difference_lost(difference), "is only in the table",
                  "are only in the table");
    append_clause(text, difference->moved, "has another time now", "have another time now");
    append_clause(text, difference->changed, "differs", "differ");
    append_columns(text, difference->columns);
    g_string_append(text, difference->is_tied ? MB_NOTE_TIED : "");
    return g_string_free(text, FALSE);
}

static char *describe_unstable(const MbDifference *difference)
{
    GString *text = g_string_new("it still differs");
    append_columns(text, difference->columns);
    g_string_append(text, " after a rebuild from the same inputs; ");
    g_string_append(text, difference->columns[0] != NULL
                              ? "make the query repeatable, or list that in diff_ignore"
                              : "the query picks other rows each time, or a hook changes them");
    return g_string_free(text, FALSE);
}

/* ---- An equal batch ---- */

static bool was_built_whole(const MbModel *model, const MbReplayedSpan *span, MbWindow batch)
{
    return span != NULL && mb_window_equal(span->window, batch) && mb_state_is_done(span->state) &&
           mb_window_equal(span->built_by->window, batch) && span->definition == model->definition;
}

bool mb_judge_needs_proof(const MbModel *model, const MbReplayedSpan *span, MbWindow batch)
{
    return !was_built_whole(model, span, batch) || span->comparison != NULL ||
           mb_replayed_loss(span).kind != MB_LOSS_NONE ||
           !mb_entry_is_true_to_inputs(span->built_by);
}

MbEntry *mb_judge_proof(const MbModel *model, const MbWindowCounts *counts, bool has_odd_strays)
{
    MbEntry *proof = mb_entry_new(counts->window, MB_ENTRY_SUCCESS, MB_ORIGIN_DIFF, counts->now);
    proof->reads_after = mb_model_reads_after(model, counts->window);
    proof->rows = counts->table.rows;
    proof->checksum = counts->table.checksum[0] != '\0' ? g_strdup(counts->table.checksum) : NULL;
    proof->inputs = g_array_ref(counts->inputs);
    proof->definition = model->definition;
    proof->sql_hash = g_strdup(model->sql_hash);
    proof->has_odd_strays = has_odd_strays;
    return proof;
}

/* ---- A batch that differs ---- */

const MbEntry *mb_judge_repair_checksums(const MbModel *model, const MbReplayedSpan *span,
                                         MbWindow batch)
{
    const MbEntry *last = span != NULL ? span->comparison : NULL;
    bool has_checksums =
        last != NULL && (last->status == MB_ENTRY_CHECKSUMS || last->status == MB_ENTRY_UNSTABLE);
    return has_checksums && was_built_whole(model, span, batch) ? last : NULL;
}

static const char *checksum_when_differing(const MbReplayedSpan *span)
{
    const MbEntry *last = span != NULL ? span->comparison : NULL;
    return last != NULL && last->status == MB_ENTRY_DIFFERS ? last->checksum : NULL;
}

bool mb_judge_wants_checksum(const MbModel *model, const MbReplayedSpan *span,
                             const MbDifference *difference)
{
    if (mb_difference_is_none(difference)) {
        return checksum_when_differing(span) != NULL;
    }
    return model->children->len > 0 || model->reads_this ||
           mb_judge_repair_checksums(model, span, difference->window) != NULL;
}

bool mb_judge_was_mended(const MbReplayedSpan *span, const MbEntry *checksums)
{
    const char *then = checksum_when_differing(span);
    return then != NULL && checksums != NULL && !g_str_equal(then, checksums->checksum);
}

bool mb_difference_is_kept(const MbModel *model, const MbDifference *difference, MbLoss loss)
{
    return loss.kind == MB_LOSS_DELETED && mb_shrink_policy(model, loss) == MB_ON_SHRINK_KEEP &&
           difference->only_expected + difference->copies + difference->moved == 0;
}

static bool checksums_hold(const MbEntry *then, const MbEntry *now)
{
    if (then == NULL || now == NULL) {
        return false;
    }
    bool hold = then->checksum != NULL && g_strcmp0(then->checksum, now->checksum) == 0;
    mb_foreach (const MbInputCount, count, now->inputs) {
        const MbMeasure *before = mb_inputs_find(then->inputs, count->table, count->window);
        hold &= before != NULL && before->rows == count->measure.rows &&
                g_str_equal(before->checksum, count->measure.checksum);
    }
    return hold;
}

/* The first row that fits decides.
 *
 *   The batch                                     The finding   A rebuild's loss
 *   and its inputs are as its repair left them    unstable      none
 *   would lose no rows, or counts show the loss   differs       as the counts say
 *   would only lose rows, under `keep`            kept          a deletion
 *   would lose rows                               differs       a deletion
 *
 * Equal counts would not do for the first row. A value that is corrected, or edited in the table,
 * just after a repair is a new difference, and must not pass for the model's own. */
MbEntry *mb_judge_difference(const MbModel *model, const MbDifferenceFound *found)
{
    const MbDifference *difference = found->difference;
    MbEntry *finding =
        mb_entry_new(difference->window, MB_ENTRY_DIFFERS, MB_ORIGIN_DIFF, found->at);
    finding->rows = difference->rows;
    finding->checksum = found->checksums != NULL ? g_strdup(found->checksums->checksum) : NULL;
    if (checksums_hold(found->repaired, found->checksums)) {
        finding->status = MB_ENTRY_UNSTABLE;
        finding->note = describe_unstable(difference);
        finding->inputs = g_array_ref(found->checksums->inputs);
        return finding;
    }
    finding->rows_affected = difference->expected_rows;
    finding->note = mb_difference_describe(difference);
    finding->loss = found->loss;
    finding->status =
        mb_difference_is_kept(model, difference, found->loss) ? MB_ENTRY_KEPT : MB_ENTRY_DIFFERS;
    if (mb_model_only_merges(model) && difference->copies + mb_difference_lost(difference) > 0) {
        mb_note_add_surplus(&finding->note);
    }
    return finding;
}

static bool is_news(const MbEntry *finding, const MbReplayedSpan *span)
{
    const MbEntry *last = span->comparison;
    return last == NULL || last->status != finding->status ||
           g_strcmp0(last->note, finding->note) != 0 || !mb_loss_equal(last->loss, finding->loss) ||
           (finding->status == MB_ENTRY_DIFFERS && span->state == MB_STATE_DRIFTED);
}

/* `missing` and `drifted` are gaps even within reach, where `differs` is none. So a batch that was
 * never built and has no rows stays missing, and damage within reach stays drift. */
MbEntry *mb_judge_place_difference(const MbEntry *finding, const MbReplayedSpan *span,
                                   MbWindow part, bool is_in_reach)
{
    MbState state = span != NULL ? span->state : MB_STATE_MISSING;
    if ((state == MB_STATE_MISSING && finding->rows == 0) ||
        (state == MB_STATE_DRIFTED && is_in_reach) || (span != NULL && !is_news(finding, span))) {
        return NULL;
    }
    MbEntry *placed = g_memdup2(finding, sizeof *finding);
    placed->window = part;
    placed->rank = mb_replayed_rank(span);
    placed->note = g_strdup(finding->note);
    placed->checksum = g_strdup(finding->checksum);
    placed->inputs = finding->inputs != NULL ? g_array_ref(finding->inputs) : NULL;
    return placed;
}
