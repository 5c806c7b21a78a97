/* A classic incremental model may replace a row by one with the same key and another time. So each
 * distinct row is first given the totals of its key:
 *
 *   key_olds     rows that only the table has
 *   key_news     rows that only the query has
 *   key_due      of those, the ones that were not loaded after dbt's last run
 *   key_first    the first slice in which the key differs
 *   key_last     the last */
#include "slice_summary.h"

#include "dialect/names.h"
#include "layers.h"

#define IS_NEWS "wanted > held"
#define IS_REPLACED "wanted = 0 AND key_olds <= key_news"

/* Sets `is_whole` to the condition that no part of it is NULL. */
static char *key_list(const MbSqlDiff *diff, GString *is_whole)
{
    GString *list = g_string_new(NULL);
    for (guint n = 1; n <= diff->columns->len; n++) {
        const MbDiffColumn *column = mb_diff_column(diff, n);
        if (column->is_key && !mb_sql_diff_compares(diff, column)) {
            return g_string_free(g_string_truncate(list, 0), FALSE);
        }
        if (column->is_key) {
            g_autofree char *part = mb_diff_partition_key(diff, n);
            g_string_append_printf(list, "%s%s", list->len > 0 ? ", " : "", part);
            g_string_append_printf(is_whole, " AND c%u IS NOT NULL", n);
        }
    }
    return g_string_free(list, FALSE);
}

static char *with_key_totals(const char *groups, const char *key)
{
    static const char *const totals[][2] = {
        {"sum(held)", "key_held"},
        {"sum(wanted)", "key_wanted"},
        {"sum(CASE WHEN wanted = 0 THEN held ELSE 0 END)", "key_olds"},
        {"sum(" MB_SURPLUS("wanted", "held") ")", "key_news"},
        {"sum(CASE WHEN " IS_NEWS " AND has_new = 0 THEN 1 ELSE 0 END)", "key_due"},
        {"min(CASE WHEN held <> wanted THEN c0 END)", "key_first"},
        {"max(CASE WHEN held <> wanted THEN c0 END)", "key_last"},
    };
    GString *query = g_string_new("(SELECT *");
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        g_string_append_printf(query, ",\n  %s OVER (PARTITION BY %s) AS %s", totals[i][0], key,
                               totals[i][1]);
    }
    g_string_append_printf(query, "\nFROM %s) AS keyed_rows", groups);
    return g_string_free(query, FALSE);
}

void mb_slices_end_summary(GString *query, const MbSqlDiff *diff, const char *groups)
{
    g_autoptr(GString) is_whole = g_string_new(NULL);
    g_autofree char *key = key_list(diff, is_whole);
    if (key[0] == '\0') {
        g_string_append_printf(query,
                               ",\n  c0, sum(CASE WHEN held > wanted OR (" IS_NEWS
                               " AND has_new = 0) THEN 1 ELSE 0 END),\n  0, 0, 0, 0, min(c0), "
                               "max(c0)\nFROM %s\nGROUP BY c0",
                               groups);
        return;
    }
    const char *whole = is_whole->str;
    g_autofree char *from = with_key_totals(groups, key);
    g_string_append_printf(
        query,
        ",\n  c0, sum(CASE WHEN held = wanted OR (" IS_NEWS " AND has_new = 1)\n"
        "    OR (" IS_REPLACED " AND key_due = 0%s) THEN 0 ELSE 1 END),\n"
        "  sum(CASE WHEN " IS_REPLACED "%s THEN held ELSE 0 END),\n"
        "  sum(CASE WHEN " IS_REPLACED " AND key_first < key_last%s THEN held ELSE 0 END),\n"
        "  sum(CASE WHEN " IS_NEWS " AND key_wanted > 1%s THEN 1 ELSE 0 END),\n"
        "  sum(CASE WHEN key_held > 1 THEN held ELSE 0 END),\n"
        "  coalesce(min(CASE WHEN held <> wanted AND key_news > 0%s THEN key_first END), c0),\n"
        "  coalesce(max(CASE WHEN held <> wanted AND key_news > 0%s THEN key_last END), c0)\n"
        "FROM %s\nGROUP BY c0",
        whole, whole, whole, whole, whole, whole, from);
}
