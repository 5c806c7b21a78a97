/* The queries that tell whether a batch is ready. */
#include "mbplan/dialect/gates.h"

#include "pruning.h"

char *mb_sql_condition(const MbSqlModel *sql, const MbCondition *condition, MbWindow batch)
{
    MbSqlModel in_place = *sql;
    in_place.into = &sql->model->table.relation;
    g_autofree char *query = mb_sql_render(&in_place, condition->sql.template, batch);
    return g_strdup_printf("SELECT 1 AS mbplan_found FROM (\n%s\n) AS mbplan_condition LIMIT 1",
                           query);
}

char *mb_sql_has_rows_in(const MbSqlModel *sql, const MbTable *table, MbWindow window)
{
    g_auto(MbTimeColumn) time = mb_time_column_of_rows(sql, table);
    g_autofree char *where = mb_rows_where(&time, window);
    g_autofree char *from = table->query != NULL
                                ? g_strdup_printf("(\n%s\n) AS ephemeral", table->query)
                                : mb_sql_relation(sql->dialect, &table->relation);
    return g_strdup_printf("SELECT 1 AS mbplan_found FROM %s%s LIMIT 1", from, where);
}
