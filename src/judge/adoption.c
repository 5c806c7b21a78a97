#include "mbplan/judge/adoption.h"

#include "mbplan/base/text.h"

enum {
    LEAST_EQUAL_WINDOWS = 5
};

/* A window without rows on either side is a hole or has expired, and says nothing of the model. */
void mb_row_matches_add(MbRowMatches *matches, const MbWindowCounts *counts)
{
    if (counts->window.end <= counts->now && counts->table.rows > 0 && counts->input_rows > 0) {
        matches->windows++;
        matches->equal += counts->table.rows == counts->input_rows;
    }
}

MbRowMatches mb_row_matches_on_record(const GPtrArray *entries)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) equal = g_hash_table_new(g_int64_hash, g_int64_equal);
    mb_foreach_ptr (MbEntry, entry, entries) {
        if (mb_entry_rows(entry) > 0 && mb_entry_rows_read(entry) > 0) {
            g_hash_table_add(counted, &entry->window.start);
            if (mb_entry_rows(entry) == mb_entry_rows_read(entry)) {
                g_hash_table_add(equal, &entry->window.start);
            }
        }
    }
    return (MbRowMatches){g_hash_table_size(counted), g_hash_table_size(equal)};
}

bool mb_is_one_to_one(const MbModel *model, MbRowMatches matches)
{
    return model->reconcile_rows ||
           (matches.equal >= LEAST_EQUAL_WINDOWS && matches.equal * 10 >= matches.windows * 9);
}

bool mb_is_sparse(const GPtrArray *entries)
{
    bool is = false;
    mb_foreach_ptr (const MbEntry, entry, entries) {
        is |= entry->status == MB_ENTRY_SUCCESS && entry->origin == MB_ORIGIN_DIFF &&
              entry->rows == 0 && mb_entry_rows_read(entry) != 0;
    }
    return is;
}

/*   The table   The batch                                    Its state
 *   has rows    is open, or comes before a hole              partial: its builder may have stopped
 *   has rows    has fewer than a one-to-one model should     partial
 *   has rows    any other                                    done
 *   is empty    may not be ready                             missing
 *   is empty    has ended, and its inputs are empty too      empty
 *   is empty    has ended, on a day off with no input rows   empty
 *   is empty    is of a sparse model, and dbt is past it     empty
 *   is empty    any other                                    missing */
MbState mb_judge_unrecorded(const MbWindowCounts *counts, MbSurroundings around, char **doubt)
{
    bool has_ended = counts->window.end <= counts->now;
    if (counts->table.rows == 0) {
        bool inputs_empty =
            (counts->inputs->len > 0 || around.is_day_off) && counts->input_rows == 0;
        bool is_passed = around.is_sparse && !around.is_one_to_one &&
                         (around.has_run_after || !around.before_hole);
        return (inputs_empty || is_passed) && has_ended && !around.may_be_unready
                   ? MB_STATE_EMPTY
                   : MB_STATE_MISSING;
    }
    if ((around.before_hole && !around.has_run_after) || !has_ended) {
        *doubt = g_strdup("adopted, and may be incomplete: no rows follow it");
    } else if (around.is_one_to_one && !around.awaits_dbt &&
               counts->table.rows < counts->input_rows) {
        *doubt = g_strdup_printf("adopted with %s, but its inputs have %s",
                                 mb_count(counts->table.rows, "row", "rows").text,
                                 mb_number(counts->input_rows).text);
    }
    return *doubt != NULL ? MB_STATE_PARTIAL : MB_STATE_DONE;
}
