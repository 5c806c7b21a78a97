#include "mbplan/dialect/write/widen.h"

#include "dialect/names.h"

GPtrArray *mb_sql_widen(const MbDialect *dialect, const MbRelation *table, const GArray *columns,
                        const GArray *incoming)
{
    GPtrArray *statements = mb_statements_new();
    g_autofree char *table_name = mb_sql_relation(dialect, table);
    mb_foreach (const MbColumn, column, columns) {
        const MbColumn *source = mb_columns_find(incoming, column->name);
        if (column->length == 0 || source == NULL || source->length <= column->length) {
            continue;
        }
        g_autofree char *name = mb_name_exact(dialect, column->name);
        /* Without its collation, the change would be taken for one of that too, and refused. */
        g_autofree char *collation =
            column->collation != NULL ? mb_sql_string(dialect, column->collation) : NULL;
        mb_statements_add(statements, "ALTER TABLE %s ALTER COLUMN %s SET DATA TYPE %s(%d)%s%s",
                          table_name, name, column->type, source->length,
                          collation != NULL ? " COLLATE " : "", collation != NULL ? collation : "");
    }
    return statements;
}
