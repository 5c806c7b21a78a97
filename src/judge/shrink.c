#include "mbplan/judge/shrink.h"

#include "mbplan/base/text.h"

/* An input that is a parent's own table concerns only that parent. Any other that is not a source
 * may derive from any of them. */
bool mb_shrink_may_concern(const MbModel *model, const MbParent *parent, const MbLoss *loss)
{
    for (guint i = 0; i < model->parents->len; i++) {
        if (&g_array_index(model->parents, MbParent, i).model->table == loss->input) {
            return &parent->model->table == loss->input;
        }
    }
    return !loss->input->is_source;
}

static bool any_built_since(const GPtrArray *entries, MbTime since)
{
    mb_foreach_ptr (const MbEntry, entry, entries) {
        if (entry->status == MB_ENTRY_SUCCESS && entry->origin != MB_ORIGIN_ADOPT &&
            entry->written_at > since) {
            return true;
        }
    }
    return false;
}

/* The least that `window` should hold: the rows of the builds that lie in it and stand whole. */
static int64_t rows_written(const GPtrArray *entries, MbWindow window)
{
    g_autoptr(GArray) replay = mb_replay(entries, window, NULL);
    int64_t rows = 0;
    for (guint first = 0, end = 0; first < replay->len; first = end) {
        const MbEntry *build = g_array_index(replay, MbReplayedSpan, first).built_by;
        MbWindow standing = {0};
        for (; end < replay->len && g_array_index(replay, MbReplayedSpan, end).built_by == build;
             end++) {
            standing = mb_window_hull(standing, g_array_index(replay, MbReplayedSpan, end).window);
        }
        if (build != NULL && build->rows != MB_UNKNOWN &&
            mb_window_equal(standing, build->window)) {
            rows += build->rows;
        }
    }
    return rows;
}

/* Rows that a parent's rebuild left out were removed on purpose. They did not expire.
 *
 *   The parent, since the read   Its table now                 The loss is
 *   was not rebuilt there        anything                      unexplained
 *   was rebuilt                  has less than that wrote      unexplained
 *   was rebuilt                  has all that it wrote         explained */
bool mb_shrink_is_explained(const MbParent *parent, const GPtrArray *entries, const MbLoss *loss)
{
    bool lost_since = &parent->model->table == loss->input &&
                      loss->rows_left < rows_written(entries, loss->window);
    return !lost_since && any_built_since(entries, loss->read_at);
}

/*   The input, against the last build   The repair
 *   has as many rows, or more           goes ahead
 *   has fewer, explained by a parent    goes ahead
 *   has fewer                           is refused, even if other rows were loaded since */
char *mb_shrink_refuse_input(const MbTable *input, MbMeasure then, MbMeasure now, bool explained)
{
    if (now.rows >= then.rows || explained) {
        return NULL;
    }
    then.loaded_at = MB_TIME_MIN;
    g_autofree char *loss = mb_shift_describe(input->key, &then, &now, "when built");
    return g_strdup_printf("an input shrank (%s), so the repair could lose rows and the old ones "
                           "were kept; to rebuild from what is left",
                           loss);
}

/*   Old rows   New rows   The ledger       The repair
 *   none       any        anything         goes ahead
 *   some       none       anything         is refused
 *   some       fewer      never built it   is refused: there are no input counts to tell by
 *   some       fewer      built it         goes ahead: mb_shrink_refuse_input() has passed it
 *   some       no fewer   anything         goes ahead
 *
 * In a group one batch's gain could hide another's loss, so its new rows count as fewer. A group
 * that is refused gets split. */
char *mb_shrink_refuse_result(MbReplaceCounts counts)
{
    bool fewer = counts.is_in_group || counts.new_rows < counts.old_rows;
    if (counts.old_rows == 0 || (counts.new_rows > 0 && !(fewer && counts.was_never_built))) {
        return NULL;
    }
    return g_strdup_printf(
        "the repair would replace %s with %s, so they were kept; if that is intended",
        mb_count(counts.old_rows, "row", "rows").text,
        counts.new_rows == 0 ? "none" : mb_number(counts.new_rows).text);
}

bool mb_shrink_reads_nothing(const MbModel *model, const MbEntry *attempt)
{
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        const MbMeasure *count = mb_input_count(attempt->inputs, model, input, attempt->window);
        if (count == NULL || count->rows > 0) {
            return false;
        }
    }
    return model->inputs->len > 0;
}

/*   The inputs                      Old rows   The repair
 *   have rows, or were not counted  any        goes ahead
 *   are all empty                   none       goes ahead
 *   are all empty                   some       is refused */
char *mb_shrink_refuse_unseen(const MbModel *model, const MbEntry *attempt, int64_t old_rows)
{
    return old_rows > 0 && mb_shrink_reads_nothing(model, attempt)
               ? g_strdup("its inputs have no rows for it, so the repair could replace its rows "
                          "with none and they were kept; to rebuild it anyway")
               : NULL;
}
