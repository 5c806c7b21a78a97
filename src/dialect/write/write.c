#include "write.h"

#include "create.h"
#include "dialect/names.h"
#include "dialect/render.h"

#include <string.h>

enum {
    LIST_WIDTH = 72
};

static void match_columns(MbWrite *write, const GArray *table, const GArray *output)
{
    write->table_columns = g_new0(char *, table->len + 1);
    write->output_columns = g_new0(char *, table->len + 1);
    write->types = g_new0(char *, table->len + 1);
    guint count = 0;
    mb_foreach (const MbColumn, column, table) {
        const MbColumn *source = mb_columns_find(output, column->name);
        /* Of the columns "id" and "ID", an output "id" fills only the first. */
        if (source != NULL && mb_columns_find(table, source->name) == column) {
            write->table_columns[count] = mb_name_exact(write->dialect, column->name);
            write->output_columns[count] = mb_name_exact(write->dialect, source->name);
            write->types[count++] = g_strdup(column->type);
        }
    }
}

/* A staging table is cut like the model's, but requires no filter and has no pseudocolumns. */
static void find_partitions(MbWrite *write, const MbSqlModel *sql)
{
    const MbTable *table = &sql->model->table;
    MbPruning *pruning = &write->table_time.pruning;
    mb_time_column_prune(&write->table_time, table, mb_known_columns_of(sql->known_columns, table));
    bool is_by_ingestion = mb_is_pseudocolumn(pruning->column);
    const char *source = is_by_ingestion ? table->storage.ingestion_field : pruning->column;
    if (source != NULL && (sql->output == NULL || mb_columns_find(sql->output, source) != NULL)) {
        write->partition_source = mb_name_exact(sql->dialect, source);
    }
    if (mb_writes_to_staging(sql)) {
        pruning->is_required = false;
        pruning->column = is_by_ingestion || write->partition_source == NULL ? NULL : source;
    }
}

MbWrite *mb_write_new(const MbSqlModel *sql, MbWindow window, const char *from)
{
    const GArray *columns = mb_columns_of_into(sql);
    MbWrite *write = g_new0(MbWrite, 1);
    write->dialect = sql->dialect;
    write->table = mb_sql_relation(sql->dialect, sql->into);
    write->window = window;
    write->from = from != NULL ? g_strdup(from) : mb_render_subquery(sql, window, &write->with);
    write->with = from != NULL ? g_strdup("") : write->with;
    write->table_time = mb_time_column(sql, &sql->model->table, columns);
    write->output_time = mb_time_column_of_output(sql);
    find_partitions(write, sql);
    write->table_time.only = write->output_time.only = sql->only;
    if (sql->only != NULL && from == NULL) {
        g_autofree char *whole = write->from;
        g_autofree char *where = mb_rows_where(&write->output_time, window);
        write->from = g_strdup_printf("(SELECT * FROM %s AS full_refresh%s)", whole, where);
    }
    if (columns != NULL) {
        match_columns(write, columns, sql->output != NULL ? sql->output : columns);
    }
    return write;
}

void mb_write_free(MbWrite *write)
{
    g_free(write->table);
    g_free(write->from);
    g_free(write->with);
    g_free(write->partition_source);
    mb_time_column_clear(&write->table_time);
    mb_time_column_clear(&write->output_time);
    g_strfreev(write->table_columns);
    g_strfreev(write->output_columns);
    g_strfreev(write->types);
    g_free(write);
}

void mb_write_read_from(MbWrite *write, const char *table)
{
    g_free(write->from);
    write->from = g_strdup(table);
    write->with[0] = '\0';
}

char *mb_write_stage_name(const MbSqlModel *sql, MbWindow window)
{
    g_autofree char *id = g_ascii_strdown(mb_grid_id(&sql->model->grid, window.start).text, -1);
    return mb_name_temporary(sql->dialect, id, sql->into);
}

void mb_write_stage(GPtrArray *statements, MbWrite *write, const char *stage)
{
    g_autofree char *rows =
        g_strdup_printf("%sSELECT * FROM %s AS batch", write->with, write->from);
    mb_create_temporary(statements, write->dialect, stage, rows);
    mb_write_read_from(write, stage);
}

void mb_write_prune_source(MbWrite *write, const MbSqlModel *sql)
{
    const MbTable *table = &sql->model->table;
    mb_time_column_prune(&write->output_time, table,
                         mb_known_columns_of(sql->known_columns, table));
}

char *mb_write_list(GStrv names, const char *prefix)
{
    GString *list = g_string_new(NULL);
    size_t line_start = 0;
    for (; *names != NULL; names++) {
        if (list->len > 0 && list->len - line_start + strlen(*names) > LIST_WIDTH) {
            g_string_append(list, ",\n    ");
            line_start = list->len;
        } else if (list->len > 0) {
            g_string_append(list, ", ");
        }
        g_string_append_printf(list, "%s%s", prefix, *names);
    }
    return g_string_free(list, FALSE);
}

void mb_write_substitute(GStrv columns, const char *name, const char *expression)
{
    for (GStrv column = columns; column != NULL && *column != NULL; column++) {
        if (strcmp(*column, name) == 0) {
            g_free(*column);
            *column = g_strdup(expression);
        }
    }
}

/* Engines differ on which instant a repeated local time is. With the offset of the day before,
 * wherever that still gives the same time, it is the first. */
static char *first_occurrence(const MbTimeColumn *time)
{
    const MbDialect *dialect = time->dialect;
    g_autofree char *day_before =
        g_strdup_printf("(%s - %s)", time->name, dialect->day_of_24_hours);
    g_autofree char *then = mb_time_expression(time, &dialect->to_instant, day_before);
    g_autofree char *first = g_strdup_printf("((%s) + %s)", then, dialect->day_of_24_hours);
    g_autofree char *shown = mb_time_expression(time, &dialect->from_instant, first);
    g_autofree char *only = mb_time_expression(time, &dialect->to_instant, time->name);
    return g_strdup_printf("CASE WHEN %s = %s\n  THEN %s ELSE %s END", shown, time->name, first,
                           only);
}

/* NULL where the dialect does not convert. */
static char *instant_of(const MbTimeColumn *time)
{
    const MbTimePatterns *to_instant = &time->dialect->to_instant;
    return time->local_zone != NULL && to_instant->local != NULL
               ? first_occurrence(time)
               : mb_time_expression(time, to_instant, time->name);
}

void mb_write_convert_time(MbWrite *write)
{
    const MbDialect *dialect = write->dialect;
    const MbTimeColumn *time = &write->output_time;
    g_autofree char *instant = instant_of(time);
    if (instant == NULL || time->type == write->table_time.type) {
        return;
    }
    g_autofree char *converted =
        mb_time_expression(&write->table_time, &dialect->from_instant, instant);
    const char *stored = converted != NULL ? converted : instant;
    mb_write_substitute(write->output_columns, time->name, stored);

    /* Around a clock change, converting can carry a time into another batch. So a row's batch goes
     * by the value that is stored, which is the one that the next DELETE sees. */
    if (time->local_zone != NULL || write->table_time.local_zone != NULL) {
        mb_time_column_clear(&write->output_time);
        write->output_time = write->table_time;
        write->output_time.name = g_strdup_printf("(%s)", stored);
    }
}

/* BigQuery reads a column that has its table's alias for a name as the whole row. */
static const char *alias_for(const char *columns)
{
    g_autofree char *lower = g_ascii_strdown(columns, -1);
    return strstr(lower, "`batch`") != NULL ? "mbplan_batch" : "batch";
}

char *mb_write_select(const MbWrite *write)
{
    g_autofree char *columns =
        write->output_columns != NULL ? mb_write_list(write->output_columns, "") : g_strdup("*");
    g_autofree char *where = mb_rows_where(&write->output_time, write->window);
    return g_strdup_printf("SELECT %s FROM %s AS %s%s", columns, write->from, alias_for(columns),
                           where);
}

char *mb_write_old_rows(const MbWrite *write)
{
    g_autofree char *where = mb_rows_where(&write->table_time, write->window);
    return g_strconcat(write->table, where, NULL);
}

char *mb_write_delete(const MbWrite *write)
{
    g_autofree char *old_rows = mb_write_old_rows(write);
    return g_strconcat("DELETE FROM ", old_rows, NULL);
}

void mb_write_checked_delete(GPtrArray *statements, const MbWrite *write)
{
    g_ptr_array_add(statements, mb_write_delete(write));
    if (write->dialect->check_after_delete != NULL) {
        write->dialect->check_after_delete(statements, write);
    }
}

char *mb_write_insert(const MbWrite *write)
{
    g_autofree char *select = mb_write_select(write);
    if (write->table_columns == NULL) {
        return g_strdup_printf("INSERT INTO %s%s\n%s%s", write->table,
                               write->dialect->inserts_by_name ? " BY NAME" : "", write->with,
                               select);
    }
    g_autofree char *columns = mb_write_list(write->table_columns, "");
    return g_strdup_printf("INSERT INTO %s (%s)\n%s%s", write->table, columns, write->with, select);
}

void mb_write_begin(GPtrArray *statements, const MbWrite *write, MbWindow window)
{
    mb_statements_add_if(statements, mb_has_transactions(write->dialect), write->dialect->begin);
    if (write->dialect->lock != NULL) {
        g_ptr_array_add(statements, write->dialect->lock(write, window));
    }
}

void mb_write_commit(GPtrArray *statements, const MbDialect *dialect)
{
    mb_statements_add_if(statements, mb_has_transactions(dialect), "COMMIT");
}

char *mb_write_one_statement(const MbWrite *write)
{
    return write->dialect->one_statement != NULL ? write->dialect->one_statement(write) : NULL;
}

void mb_write_replace(GPtrArray *statements, const MbWrite *write)
{
    char *statement = mb_write_one_statement(write);
    if (statement == NULL) {
        mb_write_checked_delete(statements, write);
        g_ptr_array_add(statements, mb_write_insert(write));
        return;
    }
    if (write->dialect->check_before_one_statement != NULL) {
        write->dialect->check_before_one_statement(statements, write);
    }
    g_ptr_array_add(statements, statement);
}

/* A script runs one batch at a time, so it locks the whole table, which is the simplest to read. */
void mb_write_lock_and_replace(GPtrArray *statements, const MbWrite *write)
{
    MbReplaceMethod method = write->dialect->replace_method;
    if (method == MB_REPLACE_LOCK_DELETE_INSERT || method == MB_REPLACE_LOCK_ONE_STATEMENT) {
        g_ptr_array_add(statements, write->dialect->lock(write, MB_ALL_TIME));
    }
    mb_write_replace(statements, write);
}
