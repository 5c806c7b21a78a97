#include "refill.h"

#include "mbplan/dialect/alter.h"
#include "names.h"
#include "write.h"

void mb_refill_add_columns(GPtrArray *statements, const MbSqlModel *sql, const GArray *columns)
{
    g_autofree char *table = mb_sql_relation(sql->dialect, sql->into);
    for (guint i = 0; i < columns->len; i++) {
        const MbColumn *column = &g_array_index(columns, MbColumn, i);
        g_autofree char *name = mb_name_exact(sql->dialect, column->name);
        mb_statements_add(statements, "ALTER TABLE %s ADD COLUMN IF NOT EXISTS %s %s", table, name,
                          column->type);
    }
}

void mb_refill_at_once(GPtrArray *statements, const MbSqlModel *sql, const char *staging)
{
    g_auto(MbColumnChanges) changes = mb_sql_column_changes(sql);
    mb_refill_add_columns(statements, sql, changes.added);

    /* The shapes are now out of date; without them, the columns written are the model's. */
    MbSqlModel altered = *sql;
    altered.known_columns = NULL;
    MbWindow thawed = {sql->model->frozen_before, MB_TIME_MAX};
    g_autoptr(MbWrite) write = mb_write_new(&altered, thawed, staging);
    g_ptr_array_add(statements, sql->dialect->replace_at_once(write));
}
