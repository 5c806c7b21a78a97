/* Most of dbt's adapters write all that a batch's query gives, whatever its event time. These
 * statements deal with the rows that this leaves in other windows. */
#include "names.h"
#include "write.h"

char *mb_sql_count_strays(const MbSqlModel *sql, MbWindow window)
{
    g_autoptr(MbWrite) write = mb_write_new(sql, window, NULL);
    g_autofree char *in_window = mb_condition(&write->output_time, NULL, window);
    return g_strdup_printf("%sSELECT count(*) FROM %s AS mbplan_batch\nWHERE NOT (%s)", write->with,
                           write->from, in_window);
}

char *mb_sql_delete_moved(const MbSqlModel *sql, const MbWindows *built)
{
    const GArray *columns = mb_columns_of_into(sql);
    g_autoptr(GString) same_key = g_string_new(NULL);
    for (GStrv key = sql->model->unique_key; *key != NULL; key++) {
        const MbColumn *column = mb_columns_find(columns, *key);
        if (column == NULL) {
            return NULL;
        }
        g_autofree char *name = mb_name_exact(sql->dialect, column->name);
        g_string_append_printf(same_key, "\n  AND mbplan_new.%s = mbplan_old.%s", name, name);
    }
    g_auto(MbTimeColumn) time = mb_time_column(sql, &sql->model->table, columns);
    time.only = built;
    g_autofree char *table = mb_sql_relation(sql->dialect, sql->into);
    g_autofree char *is_kept = mb_condition(&time, "mbplan_old", mb_windows_hull(built));
    g_autofree char *is_new = mb_condition(&time, "mbplan_new", mb_windows_hull(built));
    return same_key->len == 0
               ? NULL
               : g_strdup_printf("DELETE FROM %s AS mbplan_old\nWHERE (%s) IS NOT TRUE\n"
                                 "AND EXISTS (SELECT 1 FROM %s AS mbplan_new\nWHERE %s%s)",
                                 table, is_kept, table, is_new, same_key->str);
}
