/* Checks that event-time columns can put each row in the right batch. */
#include "column.h"

#include "mbplan/base/error.h"

#include <string.h>

enum {
    USUAL_TIME_DIGITS = 6,
    ANY_DIGITS = G_MAXINT
};

/* The number after the first `mark` in `name`, as in "timestamp(3)" and "numeric(20,3)". */
static int number_after(const char *name, char mark, int otherwise)
{
    const char *at = strchr(name, mark);
    return at != NULL ? (int)g_ascii_strtoll(at + 1, NULL, 10) : otherwise;
}

/* How many digits a type keeps after the point. */
static int digits_of(const char *name)
{
    if (g_str_equal(name, "date") || g_str_equal(name, "timestamp_s")) {
        return 0;
    }
    if (g_str_equal(name, "timestamp_ms")) {
        return 3;
    }
    if (g_str_has_prefix(name, "date") || g_str_has_prefix(name, "timestamp")) {
        return g_str_equal(name, "timestamp_ns") ? 9 : number_after(name, '(', USUAL_TIME_DIGITS);
    }
    if (strstr(name, "int") != NULL) {
        return 0;
    }
    return strchr(name, '(') != NULL ? number_after(name, ',', 0) : ANY_DIGITS;
}

/* Whether a column keeps fewer digits than a value has. Both are times, or both are numbers. */
static bool type_rounds(const char *column_type, const char *value_type)
{
    g_autofree char *column = g_ascii_strdown(column_type, -1);
    g_autofree char *value = g_ascii_strdown(value_type, -1);
    /* A time that becomes a date is cut, and so stays in its day. */
    return !g_str_equal(column, "date") && digits_of(column) < digits_of(value);
}

static bool check_table(const MbSqlModel *sql, const MbTable *table, const GArray *columns,
                        GError **error)
{
    MbTimeType type = MB_TIME_TYPE_UNKNOWN;
    return mb_time_type_among(sql->dialect, table, columns, &type, error) &&
           mb_model_check_grain(sql->model, table, type, error);
}

/* A time that is rounded up to the end of its batch leaves the batch as it is stored. Each rerun
 * would then add the row again, and the next batch would delete it. */
static bool check_not_rounded(const MbSqlModel *sql, GError **error)
{
    const MbTable *table = &sql->model->table;
    if (sql->output == NULL || table->event_time == NULL || sql->dialect->loose_typing != NULL) {
        return true;
    }
    const MbColumn *given = mb_table_event_column(table, sql->output);
    const MbColumn *kept = mb_table_event_column(table, mb_columns_of_into(sql));
    return given->type[0] == '\0' || !type_rounds(kept->type, given->type) ||
           mb_fail(error, MB_ERROR_INPUT,
                   "%s: the model yields event_time '%s' as %s, and its table would round that to "
                   "%s, which can move a row into the next batch; in the model, round it down with "
                   "date_trunc() or floor(), and cast it to the table's type",
                   table->key, kept->name, given->type, kept->type);
}

/* Whether the table has, or will have, no event time but the start of each row's partition. */
static bool keeps_only_partition(const MbSqlModel *sql, const GArray *columns)
{
    const MbTable *table = &sql->model->table;
    const MbColumn *kept = mb_table_event_column(table, columns);
    return sql->dialect->prunes_partitions && kept != NULL &&
           (mb_is_pseudocolumn(kept->name) ||
            (sql->output != NULL && mb_column_is_moved(sql, mb_table_layout(table, columns),
                                                       mb_columns_find(sql->output, kept->name))));
}

static bool is_whole_partitions(const MbModel *model, MbPartitionUnit unit)
{
    MbGrid partitions = mb_partition_grid(unit);
    bool is_whole = model->grid.zone == mb_zone_utc() && mb_local_zone_of(&model->table) == NULL;
    for (int i = 0; is_whole && i < 3; i++) {
        MbTime start = mb_grid_step(&model->grid, model->begin, i);
        is_whole = mb_grid_floor(&partitions, start) == start;
    }
    return is_whole;
}

/* A row that is dated at the start of its partition must not leave its batch by that. */
static bool check_ingestion_time(const MbSqlModel *sql, GError **error)
{
    const MbTable *table = &sql->model->table;
    const GArray *columns = mb_columns_of_into(sql);
    if (!keeps_only_partition(sql, columns)) {
        return true;
    }
    if (table->storage.ingestion_field == NULL) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "%s: nothing says which of the model's columns is stored as %s; name it, "
                       "as in partition_by: {field: day, time_ingestion_partitioning: true}",
                       table->key, table->event_time);
    }
    return is_whole_partitions(sql->model, mb_table_layout(table, columns)->unit) ||
           mb_fail(error, MB_ERROR_INPUT,
                   "%s: its table keeps only the partition of each row's event time, so its "
                   "batches must be whole partitions, in UTC; change batch_size or the zone, or "
                   "keep the event time in another column",
                   table->key);
}

static bool check_inputs(const MbSqlModel *sql, const GPtrArray *inputs, GError **error)
{
    mb_foreach_ptr (const MbInput, input, inputs) {
        if (!check_table(sql, input->table, mb_known_columns_of(sql->known_columns, input->table),
                         error)) {
            return false;
        }
    }
    return true;
}

bool mb_sql_check(const MbSqlModel *sql, GError **error)
{
    const MbModel *model = sql->model;
    return check_inputs(sql, model->inputs, error) &&
           check_inputs(sql, model->gate_inputs, error) && check_ingestion_time(sql, error) &&
           check_table(sql, &model->table, sql->output, error) &&
           check_table(sql, &model->table, mb_columns_of_into(sql), error) &&
           check_not_rounded(sql, error);
}

char *mb_sql_unreadable_times(const MbDialect *dialect, const MbTable *table,
                              MbKnownColumns *known_columns)
{
    if (dialect->loose_typing == NULL || table->event_time == NULL) {
        return NULL;
    }
    g_auto(MbTimeColumn) column = {
        .dialect = dialect, .name = mb_sql_name(dialect, table->event_time), .zone = mb_zone_utc()};
    mb_sql_time_type(dialect, table, known_columns, &column.type, NULL);
    g_autofree char *relation = mb_sql_relation(dialect, &table->relation);
    g_autofree char *readable = dialect->loose_typing->readable(&column);
    return g_strdup_printf("SELECT count(*), min(%s) FROM %s\nWHERE %s IS NOT NULL AND NOT (%s)",
                           column.name, relation, column.name, readable);
}
