#include "mbplan/dialect/price.h"

#include "names.h"
#include "write.h"

GPtrArray *mb_sql_priced(const MbSqlModel *sql, MbWindow window, bool is_repair)
{
    GPtrArray *statements = mb_statements_new();
    if (mb_known_columns_of(sql->known_columns, &sql->model->table) == NULL) {
        g_ptr_array_add(statements, mb_sql_render(sql, sql->model->sql, window));
        return statements;
    }
    if (is_repair) {
        g_autoptr(MbReplacement) replacement = mb_sql_replace(sql, window);
        while (replacement->prepare->len > 0) {
            g_ptr_array_add(statements, g_ptr_array_steal_index(replacement->prepare, 0));
        }
    }
    /* A dry run cannot follow rows through a temporary table, so this form has none. */
    g_autoptr(MbWrite) write = mb_write_new(sql, window, NULL);
    mb_write_replace(statements, write);
    return statements;
}
