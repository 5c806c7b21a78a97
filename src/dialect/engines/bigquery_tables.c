#include "bigquery_tables.h"

#include "dialect/names.h"
#include "dialect/write/write.h"

#include <inttypes.h>

static const char *const time_types[] = {"DATE", "DATETIME", "TIMESTAMP", NULL};

static const MbLayout *old_layout(const MbSqlModel *sql)
{
    return mb_columns_layout(mb_known_columns_of(sql->known_columns, &sql->model->table));
}

static bool is_yielded(const MbSqlModel *sql, const char *column)
{
    return sql->output == NULL || mb_is_pseudocolumn(column) ||
           mb_columns_find(sql->output, column) != NULL;
}

/* BigQuery replaces a table only by one with the same partitions and clusters. A script has only
 * a memory of the table, which may have been dropped since. */
static bool must_match_old(const MbSqlModel *sql)
{
    return old_layout(sql) != NULL && sql->output != NULL && !mb_writes_to_staging(sql);
}

/* The old table, if the new one is to be partitioned like it. */
static const MbLayout *partitioned_like(const MbSqlModel *sql)
{
    const MbLayout *old = old_layout(sql);
    bool is_wanted = must_match_old(sql) || (old != NULL && sql->model->partition_by.field == NULL);
    return is_wanted && (old->partition_column == NULL || is_yielded(sql, old->partition_column))
               ? old
               : NULL;
}

/* In capitals. What the model yields counts for more than `stated`, whose default is dbt's. */
static char *type_of(const MbSqlModel *sql, const char *column, const char *stated)
{
    const GArray *columns = mb_columns_of_into(sql);
    columns = sql->output != NULL ? sql->output : columns;
    const MbColumn *known = columns != NULL ? mb_columns_find(columns, column) : NULL;
    bool goes_by_known = known != NULL && (sql->output != NULL || stated == NULL);
    return g_ascii_strup(goes_by_known ? known->type : stated != NULL ? stated : "date", -1);
}

/* NULL if BigQuery cannot partition by that. */
static char *by_time(const MbSqlModel *sql, const char *column, const char *stated_type,
                     MbPartitionUnit unit)
{
    const char *unit_name = mb_partition_unit_name(unit);
    if (mb_is_pseudocolumn(column)) {
        return unit == MB_PARTITION_BY_DAY
                   ? g_strdup(MB_PARTITION_DATE)
                   : g_strdup_printf("TIMESTAMP_TRUNC(" MB_PARTITION_TIME ", %s)", unit_name);
    }
    g_autofree char *type = type_of(sql, column, stated_type);
    g_autofree char *name = mb_sql_name(sql->dialect, column);
    if (!g_strv_contains(time_types, type) || unit == MB_PARTITION_BY_NUMBER) {
        return NULL;
    }
    return g_str_equal(type, "DATE") &&
                   (unit == MB_PARTITION_BY_DAY || unit == MB_PARTITION_BY_HOUR)
               ? g_steal_pointer(&name)
               : g_strdup_printf("%s_TRUNC(%s, %s)", type, name, unit_name);
}

static char *like_old(const MbSqlModel *sql, const MbLayout *old)
{
    if (old->partition_column == NULL ||
        (mb_layout_is_by_ingestion(old) && mb_writes_to_staging(sql))) {
        return NULL;
    }
    if (old->unit != MB_PARTITION_BY_NUMBER) {
        return by_time(sql, old->partition_column, NULL, old->unit);
    }
    g_autofree char *name = mb_sql_name(sql->dialect, old->partition_column);
    return g_strdup_printf("RANGE_BUCKET(%s, GENERATE_ARRAY(%" PRId64 ", %" PRId64 ", %" PRId64
                           "))",
                           name, old->range_start, old->range_end, old->range_step);
}

/* A staging table has all that the model yields, and so no need of ingestion time. */
static char *as_asked(const MbSqlModel *sql)
{
    const MbPartitioning *by = &sql->model->partition_by;
    bool is_by_ingestion =
        sql->model->table.storage.ingestion_field != NULL && !mb_writes_to_staging(sql);
    MbPartitionUnit unit = MB_PARTITION_BY_DAY;
    if (by->field == NULL ||
        (by->granularity != NULL && !mb_partition_unit_parse(by->granularity, &unit))) {
        return NULL;
    }
    return by_time(sql, is_by_ingestion ? MB_PARTITION_TIME : by->field, by->data_type, unit);
}

/* Returns whether the table is partitioned. */
static bool append_partitioning(GString *clauses, const MbSqlModel *sql)
{
    const MbLayout *old = partitioned_like(sql);
    g_autofree char *expression = old != NULL ? like_old(sql, old) : as_asked(sql);
    if (expression != NULL) {
        g_string_append_printf(clauses, "\nPARTITION BY %s", expression);
    } else if (old == NULL && sql->model->partition_by.field != NULL) {
        g_string_append(clauses, "\n/* Not partitioned: mbplan partitions only by a date or time. "
                                 "Create the table yourself first. */");
    }
    return expression != NULL;
}

static void append_clustering(GString *clauses, const MbSqlModel *sql)
{
    const MbLayout *old = old_layout(sql);
    bool is_like_old = must_match_old(sql) || (old != NULL && sql->model->cluster_by[0] == NULL);
    const char *lead = "\nCLUSTER BY ";
    for (GStrv name = is_like_old ? old->cluster_by : sql->model->cluster_by; *name != NULL;
         name++) {
        if (!is_like_old || is_yielded(sql, *name)) {
            g_autofree char *column = mb_sql_name(sql->dialect, *name);
            g_string_append_printf(clauses, "%s%s", lead, column);
            lead = ", ";
        }
    }
}

/* The layout that the model's table will have. It borrows its strings. Each option is the model's,
 * or else the old table's. */
static MbLayout new_layout(const MbSqlModel *sql)
{
    const MbLayout *asked = &sql->model->table.storage.planned;
    const MbLayout *old = old_layout(sql) != NULL ? old_layout(sql) : asked;
    MbLayout layout = partitioned_like(sql) != NULL ? *old : *asked;
    layout.requires_filter = asked->requires_filter || old->requires_filter;
    layout.partition_millis = (asked->partition_millis > 0 ? asked : old)->partition_millis;
    layout.kms_key = (asked->kms_key != NULL ? asked : old)->kms_key;
    layout.expires_at = must_match_old(sql) ? old->expires_at : 0;
    return layout;
}

static void add_limits(GPtrArray *options, const MbSqlModel *sql, const MbLayout *layout,
                       bool is_partitioned)
{
    int64_t table_millis = sql->model->table.storage.table_millis;
    mb_statements_add_if(options, is_partitioned && layout->requires_filter,
                         "require_partition_filter = TRUE");
    if (is_partitioned && layout->partition_millis > 0 && layout->unit != MB_PARTITION_BY_NUMBER) {
        char days[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(days, sizeof days, "%.15g",
                        (double)layout->partition_millis * 1000 / (double)MB_DAY);
        mb_statements_add(options, "partition_expiration_days = %s", days);
    }
    if (table_millis > 0) {
        mb_statements_add(options,
                          "expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), "
                          "INTERVAL %" PRId64 " SECOND)",
                          table_millis / 1000);
    } else if (layout->expires_at > 0) {
        mb_statements_add(options, "expiration_timestamp = TIMESTAMP_MILLIS(%" PRId64 ")",
                          layout->expires_at);
    }
}

/* A staging table is read whole and must lose nothing, so it takes only the key. */
static void append_options(GString *clauses, const MbSqlModel *sql, bool is_partitioned)
{
    MbLayout layout = new_layout(sql);
    g_autoptr(GPtrArray) options = mb_statements_new();
    if (!mb_writes_to_staging(sql)) {
        add_limits(options, sql, &layout, is_partitioned);
    }
    if (layout.kms_key != NULL) {
        g_autofree char *key = mb_sql_string(sql->dialect, layout.kms_key);
        mb_statements_add(options, "kms_key_name = %s", key);
    }
    for (guint i = 0; i < options->len; i++) {
        g_string_append_printf(clauses, "%s%s%s", i == 0 ? "\nOPTIONS (" : ",\n  ",
                               (const char *)options->pdata[i], i + 1 == options->len ? ")" : "");
    }
}

char *mb_bigquery_table_options(const MbSqlModel *sql)
{
    GString *clauses = g_string_new(NULL);
    bool is_partitioned = append_partitioning(clauses, sql);
    append_clustering(clauses, sql);
    append_options(clauses, sql, is_partitioned);
    return g_string_free(clauses, FALSE);
}

char *mb_bigquery_column_list(const MbSqlModel *sql)
{
    MbLayout layout = new_layout(sql);
    if (!mb_layout_is_by_ingestion(&layout) || mb_writes_to_staging(sql) || sql->output == NULL) {
        return NULL;
    }
    g_autoptr(GArray) columns = mb_columns_to_store(sql, &layout);
    GString *list = g_string_new(NULL);
    mb_foreach (const MbColumn, column, columns) {
        g_autofree char *name = mb_name_exact(sql->dialect, column->name);
        g_string_append_printf(list, "%s%s %s", list->len > 0 ? ", " : "", name, column->type);
    }
    return g_string_free(list, FALSE);
}

/* Such a table can only be created empty. A staging table is filled, and copied into its place. */
void mb_bigquery_copy_listed(GPtrArray *statements, const MbSqlModel *sql, const char *from,
                             bool replaces)
{
    MbLayout layout = new_layout(sql);
    g_autoptr(GArray) columns = mb_columns_to_store(sql, &layout);
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    mb_known_columns_put(known_columns, &sql->model->table, columns);
    MbSqlModel created = *sql;
    created.known_columns = known_columns;
    g_autoptr(MbWrite) write = mb_write_new(&created, MB_ALL_TIME, from);
    g_autofree char *table = write->table;
    write->table = mb_name_temporary(sql->dialect, "filled", sql->into);

    g_autofree char *list = mb_bigquery_column_list(sql);
    g_autofree char *clauses = mb_bigquery_table_options(sql);
    g_autoptr(GString) options = g_string_new(NULL);
    append_options(options, sql, true);
    mb_statements_add(statements, "DROP TABLE IF EXISTS %s", write->table);
    mb_statements_add(statements, "CREATE TABLE %s (%s)%s", write->table, list, clauses);
    mb_write_replace(statements, write);
    mb_statements_add(statements, "CREATE %sTABLE %s COPY %s%s", replaces ? "OR REPLACE " : "",
                      table, write->table, options->str);
    mb_statements_add(statements, "DROP TABLE %s", write->table);
}
