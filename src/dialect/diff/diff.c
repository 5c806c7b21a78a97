/* The queries of a diff. */
#include "mbplan/dialect/diff/diff.h"

#include "layers.h"
#include "slice_summary.h"

#include <inttypes.h>

enum {
    MOST_UNION_TERMS = 100 /* SQLite allows 500. */
};

GPtrArray *mb_sql_diff_summary(const MbSqlDiff *diff, bool wants_times)
{
    GString *query = g_string_new("SELECT coalesce(sum(held), 0), coalesce(sum(wanted), 0),\n");
    g_string_append(query, "  coalesce(sum(" MB_SURPLUS("held", "wanted") "), 0),\n");
    g_string_append(query, "  coalesce(sum(CASE WHEN held > wanted AND wanted > 0 "
                           "THEN held - wanted END), 0)");
    if (wants_times) {
        mb_diff_append_times(query, diff);
    }
    g_autofree char *from = mb_diff_groups(diff, wants_times ? MB_CARRY_TIMES : MB_CARRY_NOTHING);
    if (diff->by_slice) {
        mb_slices_end_summary(query, diff, from);
    } else {
        g_string_append_printf(query, "\nFROM %s", from);
    }
    return mb_diff_statements(diff, query);
}

/* A table of the numbers from 0 to `last`, in SQL that every engine takes. */
static char *numbers_up_to(guint last)
{
    GString *query = g_string_new("SELECT * FROM (SELECT 0 AS n");
    for (guint n = 1; n <= last; n++) {
        g_string_append_printf(query,
                               n % MOST_UNION_TERMS == 0
                                   ? ") AS some_numbers\nUNION ALL SELECT * FROM (SELECT %u AS n"
                                   : " UNION ALL SELECT %u",
                               n);
    }
    return g_string_free(g_string_append(query, ") AS some_numbers"), FALSE);
}

static bool has_type(const MbSqlDiff *diff, guint number, const char *type)
{
    const MbDiffColumn *column = mb_diff_column(diff, number);
    return mb_sql_diff_compares(diff, column) && g_str_equal(column->type, type);
}

static bool is_first_of_its_type(const MbSqlDiff *diff, guint number)
{
    guint first = 1;
    while (first <= number && !has_type(diff, first, mb_diff_column(diff, number)->type)) {
        first++;
    }
    return first == number;
}

/* The value of column `n`, in a cell for each type. One cell of text would not do: equal values can
 * be spelled in two ways, and some engines cut digits from unequal ones. */
static void append_cells(GString *cells, GString *names, const MbSqlDiff *diff)
{
    for (guint first = 1; first <= diff->columns->len; first++) {
        if (!is_first_of_its_type(diff, first)) {
            continue;
        }
        g_string_append(cells, ",\n  CASE n");
        for (guint n = first; n <= diff->columns->len; n++) {
            if (has_type(diff, n, mb_diff_column(diff, first)->type)) {
                g_string_append_printf(cells, " WHEN %u THEN c%u", n, n);
            }
        }
        g_string_append_printf(cells, " END AS cell%u", first);
        g_string_append_printf(names, ", cell%u", first);
    }
}

/* Each row is repeated for each column, with that column's value, so that one GROUP BY serves them
 * all. */
GPtrArray *mb_sql_diff_pairs(const MbSqlDiff *diff, const char *const *pair_by)
{
    const char *slice = diff->by_slice ? ", c0" : "";
    g_autoptr(GString) cells = g_string_new(slice);
    for (guint n = 1; n <= diff->columns->len; n++) {
        if (g_strv_contains(pair_by, mb_diff_column(diff, n)->name)) {
            g_string_append_printf(cells, ", c%u", n);
        }
    }
    g_autoptr(GString) names = g_string_new(cells->str);
    append_cells(cells, names, diff);
    g_autofree char *from = mb_diff_groups(diff, MB_CARRY_NOTHING);
    g_autofree char *numbers = numbers_up_to(diff->columns->len);
    GString *query = g_string_new(NULL);
    g_string_printf(query,
                    "SELECT n, sum(CASE WHEN olds < news THEN olds ELSE news END)%s\n"
                    "FROM (SELECT n%s, sum(CASE WHEN wanted = 0 THEN held ELSE 0 END) AS olds,\n"
                    "  sum(%s) AS news\n"
                    "FROM (SELECT n, held, wanted%s\n"
                    "FROM %s\nCROSS JOIN (%s) AS numbers\nWHERE held <> wanted) AS cells\n"
                    "GROUP BY n%s) AS tallies\nGROUP BY n%s",
                    slice, slice, MB_SURPLUS("wanted", "held"), cells->str, from, numbers,
                    names->str, slice);
    return mb_diff_statements(diff, query);
}

/* Keys are ranked by their text, since not every type has an order. */
GPtrArray *mb_sql_diff_rows(const MbSqlDiff *diff, int64_t limit)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    g_autoptr(GString) texts = g_string_new(NULL);
    for (guint n = 1; n <= diff->columns->len; n++) {
        if (mb_diff_column(diff, n)->is_key) {
            g_string_append_printf(keys, "%slength(text%u), text%u", keys->len > 0 ? ", " : "", n,
                                   n);
        }
        if (mb_sql_diff_compares(diff, mb_diff_column(diff, n))) {
            g_string_append_printf(texts, ", text%u", n);
        }
    }
    g_autofree char *rank = keys->len > 0
                                ? g_strdup_printf("dense_rank() OVER (ORDER BY %s)", keys->str)
                                : g_strdup("0");
    g_autofree char *from = mb_diff_groups(diff, MB_CARRY_TEXTS);
    GString *query = g_string_new(NULL);
    g_string_printf(query,
                    "SELECT held, wanted, %s AS key_rank%s\nFROM %s\nWHERE held <> wanted\n"
                    "ORDER BY key_rank%s LIMIT %" PRId64,
                    rank, texts->str, from, texts->str, limit);
    return mb_diff_statements(diff, query);
}
