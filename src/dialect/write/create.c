#include "create.h"

#include "dialect/column.h"
#include "dialect/names.h"
#include "dialect/render.h"

static char *table_options(const MbSqlModel *sql)
{
    const MbDialect *dialect = sql->dialect;
    return dialect->table_options != NULL ? dialect->table_options(sql) : g_strdup("");
}

void mb_create_schema(GPtrArray *statements, const MbSqlModel *sql)
{
    const MbDialect *dialect = sql->dialect;
    if (sql->into->schema == NULL || dialect->schemas_are_files) {
        return;
    }
    if (dialect->create_schema != NULL) {
        g_ptr_array_add(statements, dialect->create_schema(sql));
    } else {
        g_autofree char *schema = mb_sql_schema(dialect, sql->into);
        mb_statements_add(statements, "CREATE SCHEMA IF NOT EXISTS %s", schema);
    }
}

void mb_create_temporary(GPtrArray *statements, const MbDialect *dialect, const char *scratch,
                         const char *query)
{
    mb_statements_add(statements, "DROP TABLE IF EXISTS %s", scratch);
    mb_statements_add(statements, "CREATE %sTABLE %s AS\n%s",
                      dialect->temp_prefix != NULL ? "TEMPORARY " : "", scratch, query);
}

static char *column_list(const MbSqlModel *sql)
{
    return sql->dialect->column_list != NULL ? sql->dialect->column_list(sql) : NULL;
}

static void create_empty(GPtrArray *statements, const MbSqlModel *sql, const char *with,
                         const char *from, MbCreateMode mode)
{
    const MbDialect *dialect = sql->dialect;
    const char *if_absent = mode == MB_CREATE_IF_ABSENT ? "IF NOT EXISTS " : "";
    g_autofree char *table = mb_sql_relation(dialect, sql->into);
    g_autofree char *no_rows =
        g_strdup_printf("%sSELECT * FROM %s AS batch\nWHERE 1 = 0", with, from);
    g_autofree char *options = table_options(sql);
    g_autofree char *listed = column_list(sql);
    if (dialect->loose_typing != NULL && sql->output != NULL) {
        g_autofree char *columns = dialect->loose_typing->define_columns(sql);
        mb_statements_add(statements, "CREATE TABLE %s%s (%s)", if_absent, table, columns);
    } else if (listed != NULL) {
        mb_statements_add(statements, "CREATE TABLE %s%s (%s)%s", if_absent, table, listed,
                          options);
    } else if (mode == MB_CREATE_IF_ABSENT && dialect->lacks_create_as_if_absent) {
        g_autofree char *pattern = mb_name_temporary(dialect, "pattern", sql->into);
        mb_create_temporary(statements, dialect, pattern, no_rows);
        mb_statements_add(statements, "CREATE TABLE %s%s (LIKE %s)", if_absent, table, pattern);
        mb_statements_add(statements, "DROP TABLE %s", pattern);
    } else {
        mb_statements_add(statements, "CREATE TABLE %s%s%s AS\n%s", if_absent, table, options,
                          no_rows);
    }
}

void mb_create_table(GPtrArray *statements, const MbSqlModel *sql, const char *from,
                     MbCreateMode mode)
{
    create_empty(statements, sql, "", from, mode);
}

void mb_create_for_query(GPtrArray *statements, const MbSqlModel *sql, MbWindow batch,
                         MbCreateMode mode)
{
    /* A table cannot be read before it is there, so for a staging table `this` is the old one. */
    MbSqlModel in_place = *sql;
    in_place.into = &sql->model->table.relation;
    g_autofree char *with = NULL;
    g_autofree char *query = mb_render_subquery(&in_place, batch, &with);
    create_empty(statements, sql, with, query, mode);
}

void mb_create_index(GPtrArray *statements, const MbSqlModel *sql, MbCreateMode mode)
{
    if (sql->dialect->create_index != NULL) {
        g_auto(MbTimeColumn) column = mb_time_column_of_output(sql);
        g_ptr_array_add(statements,
                        sql->dialect->create_index(sql, column.name, mode == MB_CREATE_IF_ABSENT));
    }
}

void mb_create_copy(GPtrArray *statements, const MbSqlModel *sql, const char *from,
                    MbCreateMode mode)
{
    bool replaces = mode == MB_CREATE_OR_REPLACE;
    g_autofree char *listed = column_list(sql);
    if (listed != NULL) {
        sql->dialect->copy_listed(statements, sql, from, replaces);
        return;
    }
    const char *grants = replaces ? sql->dialect->keep_grants : NULL;
    g_autofree char *table = mb_sql_relation(sql->dialect, sql->into);
    g_autofree char *options = table_options(sql);
    mb_statements_add(statements, "CREATE %sTABLE %s%s%s AS\nSELECT * FROM %s",
                      replaces ? "OR REPLACE " : "", table, options, grants != NULL ? grants : "",
                      from);
}

GPtrArray *mb_sql_create(const MbSqlModel *sql, MbWindow first_batch)
{
    GPtrArray *statements = mb_statements_new();
    /* No later run would add the index to a table that a crash left without it. */
    bool has_index = sql->dialect->create_index != NULL;
    mb_statements_add_if(statements, has_index, sql->dialect->begin);
    if (!sql->dialect->lookup_needs_schema) {
        mb_create_schema(statements, sql);
    }
    mb_create_for_query(statements, sql, first_batch, MB_CREATE_OR_FAIL);
    mb_create_index(statements, sql, MB_CREATE_OR_FAIL);
    mb_statements_add_if(statements, has_index, "COMMIT");
    return statements;
}
