/* Most of dbt's adapters write all that a batch's query gives, whatever its event time. These
 * statements deal with the rows that this leaves in other windows. */
#include "dialect/names.h"
#include "write.h"

char *mb_sql_count_strays(const MbSqlModel *sql, MbWindow window)
{
    g_autoptr(MbWrite) write = mb_write_new(sql, window, NULL);
    g_autofree char *in_window = mb_condition(&write->output_time, NULL, window);
    return g_strdup_printf("%sSELECT count(*) FROM %s AS mbplan_batch\nWHERE NOT (%s)", write->with,
                           write->from, in_window);
}

/* NULL if the model has no key, or its table lacks a column of it. */
static char *is_same_key(const MbSqlModel *sql)
{
    g_autoptr(GString) same_key = g_string_new(NULL);
    for (GStrv key = sql->model->unique_key; *key != NULL; key++) {
        const MbColumn *column = mb_columns_find(mb_columns_of_into(sql), *key);
        if (column == NULL) {
            return NULL;
        }
        g_autofree char *name = mb_name_exact(sql->dialect, column->name);
        g_string_append_printf(same_key, "\n  AND mbplan_new.%s = mbplan_old.%s", name, name);
    }
    return same_key->len > 0 ? g_strdup(same_key->str) : NULL;
}

/* Whether one of the built batches starts between the two rows. NULL if only one was built. */
static char *is_in_later_batch(const MbGrid *grid, const MbTimeColumn *time, const MbWindows *built)
{
    const char *name = time->name;
    g_autoptr(GString) starts = g_string_new(NULL);
    for (guint i = 0; i < built->len; i++) {
        MbWindow window = built->at[i];
        MbTime at = i == 0 ? mb_grid_batch(grid, window.start).end : window.start;
        for (; at < window.end; at = mb_grid_batch(grid, at).end) {
            g_autofree char *bound = mb_condition_bound(time, at);
            g_string_append_printf(starts, ", (%s)", bound);
        }
    }
    /* The first value gives the others its type. */
    return starts->len == 0
               ? NULL
               : g_strdup_printf(
                     "mbplan_old.%s < mbplan_new.%s\n"
                     "  AND EXISTS (SELECT FROM (VALUES (mbplan_old.%s)%s) AS b (start)\n"
                     "  WHERE mbplan_old.%s < b.start AND mbplan_new.%s >= b.start)",
                     name, name, name, starts->str, name, name);
}

char *mb_sql_delete_moved(const MbSqlModel *sql, const MbWindows *built)
{
    g_autofree char *same_key = is_same_key(sql);
    if (same_key == NULL) {
        return NULL;
    }
    g_auto(MbTimeColumn) time = mb_time_column(sql, &sql->model->table, mb_columns_of_into(sql));
    time.only = built;
    g_autofree char *table = mb_sql_relation(sql->dialect, sql->into);
    g_autofree char *is_built = mb_condition(&time, "mbplan_old", mb_windows_hull(built));
    g_autofree char *is_new = mb_condition(&time, "mbplan_new", mb_windows_hull(built));
    g_autofree char *is_later = is_in_later_batch(&sql->model->grid, &time, built);
    g_autofree char *delete =
        g_strdup_printf("DELETE FROM %s AS mbplan_old\nUSING %s AS mbplan_new\nWHERE %s%s", table,
                        table, is_new, same_key);
    GString *script = g_string_new(NULL);
    g_string_printf(script, "%s\n  AND (%s) IS NOT TRUE", delete, is_built);
    if (is_later != NULL) {
        g_string_append_printf(script, ";\n%s\n  AND %s\n  AND %s", delete, is_built, is_later);
    }
    return g_string_free(script, FALSE);
}
