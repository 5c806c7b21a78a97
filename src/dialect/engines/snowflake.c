/* Snowflake. A DELETE locks the table until its transaction ends, and any DDL commits. */
#include "dialect/condition.h"
#include "dialect/names.h"
#include "dialect/refill.h"
#include "dialect/replace.h"
#include "mbplan/dialect/alter.h"

#include <inttypes.h>

/* A time as a zoneless timestamp in UTC, or NULL for a column that holds numbers. */
static char *in_utc(const MbTimeColumn *column)
{
    switch (column->type) {
    case MB_TIME_TYPE_DATE:
        return g_strdup_printf("CONVERT_TIMEZONE('%s', 'UTC', %s::TIMESTAMP_NTZ)",
                               mb_zone_name(column->zone), column->name);
    case MB_TIME_TYPE_TIMESTAMP:
        return g_strdup(column->name);
    case MB_TIME_TYPE_TIMESTAMPTZ:
        return g_strdup_printf("CONVERT_TIMEZONE('UTC', %s)::TIMESTAMP_NTZ", column->name);
    default:
        return NULL;
    }
}

/* Given another type of time than its table keeps, an INSERT would go by the wall clock. Rows would
 * then land outside their window, and a rerun would double them. */
static void keep_rows_in_window(MbWrite *write)
{
    g_autofree char *utc = in_utc(&write->output_time);
    if (utc == NULL || write->output_time.type == write->table_time.type) {
        return;
    }
    g_autofree char *converted = write->table_time.type == MB_TIME_TYPE_DATE
                                     ? g_strdup_printf("CONVERT_TIMEZONE('UTC', '%s', %s)::DATE",
                                                       mb_zone_name(write->table_time.zone), utc)
                                     : g_strdup(utc);
    mb_write_substitute(write->output_columns, write->output_time.name, converted);
}

static void add_transaction(GPtrArray *statements, MbWrite *write)
{
    keep_rows_in_window(write);
    mb_write_begin(statements, write, write->window);
    g_ptr_array_add(statements, mb_write_delete(write));
    g_ptr_array_add(statements, mb_write_insert(write));
    mb_statements_add(statements, "COMMIT");
}

static char *tally_of(const MbSqlModel *sql, MbWrite *write, const char *rows)
{
    g_autofree char *in_window = mb_condition(&write->table_time, NULL, write->window);
    g_autofree char *held = g_strdup_printf("count(*) FROM %s\nWHERE %s", write->table, in_window);
    mb_write_read_from(write, rows);
    return mb_replace_tally(sql, write, held);
}

/* The model's query and the counting come before the transaction. So batches do their real work
 * side by side, and little can fail after the commit. */
static void prepare(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write)
{
    g_autofree char *query = g_strdup(write->from);
    g_autofree char *forecast = tally_of(sql, write, "mbplan_rows");
    mb_statements_add(replacement->prepare, "WITH mbplan_rows AS %s\n%s", query, forecast);

    g_autofree char *stage = mb_name_temporary(sql->dialect, "stage", sql->into);
    g_autofree char *counts = mb_name_temporary(sql->dialect, "tally", sql->into);
    g_autofree char *tally = tally_of(sql, write, stage);
    GPtrArray *apply = replacement->apply;
    mb_statements_add(apply, "CREATE OR REPLACE TEMPORARY TABLE %s AS\nSELECT * FROM %s AS batch",
                      stage, query);
    mb_statements_add(
        apply, "CREATE OR REPLACE TEMPORARY TABLE %s AS\nSELECT * FROM (%s) AS t (bucket, total)",
        counts, tally);
    add_transaction(apply, write);
    mb_statements_add(apply, "SELECT bucket, total FROM %s", counts);
    replacement->apply_tallies = true;
    replacement->prepare_is_optional = true;
}

/* Frozen rows stay where they are, so the table can only gain columns. */
static void refill_thawed(GPtrArray *statements, const MbSqlModel *sql, const char *staging)
{
    g_auto(MbColumnChanges) changes = mb_sql_column_changes(sql);
    mb_refill_add_columns(statements, sql, changes.added);

    const GArray *old = mb_columns_of_into(sql);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(MbColumn));
    g_array_append_vals(columns, old->data, old->len);
    g_array_append_vals(columns, changes.added->data, changes.added->len);
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    mb_known_columns_put(known_columns, &sql->model->table, columns);
    MbSqlModel widened = *sql;
    widened.known_columns = known_columns;
    g_autoptr(MbWrite) write =
        mb_write_new(&widened, (MbWindow){sql->model->frozen_before, MB_TIME_MAX}, staging);
    add_transaction(statements, write);
}

/* Views find a table by its name, and COPY GRANTS takes those of the table that is replaced. */
static void switch_over(GPtrArray *statements, const MbSqlModel *sql, const char *staging)
{
    g_autofree char *table = mb_sql_relation(sql->dialect, sql->into);
    if (sql->model->frozen_before == MB_TIME_MIN) {
        mb_statements_add(statements, "CREATE OR REPLACE TABLE %s COPY GRANTS AS\nSELECT * FROM %s",
                          table, staging);
    } else {
        refill_thawed(statements, sql, staging);
    }
}

static char *seconds_of(const MbTimeColumn *column)
{
    const char *name = column->name;
    g_autofree char *time =
        column->type == MB_TIME_TYPE_YYYYMMDD
            ? g_strdup_printf("TO_TIMESTAMP_NTZ(%s::VARCHAR, 'YYYYMMDD')", name)
            : g_strconcat(name, column->type == MB_TIME_TYPE_DATE ? "::TIMESTAMP_NTZ" : "", NULL);
    return g_strdup_printf("DATE_PART(EPOCH_SECOND, %s)", time);
}

static char *divide(const char *number, int64_t by)
{
    return g_strdup_printf("FLOOR((%s) / %" PRId64 ")::BIGINT", number, by);
}

static char *latest_millis(const MbTimeColumn *column)
{
    return g_strdup_printf("DATE_PART(EPOCH_MILLISECOND, max(%s)%s)::BIGINT", column->name,
                           column->type == MB_TIME_TYPE_DATE ? "::TIMESTAMP_NTZ" : "");
}

/* Not HASH_AGG, whose results cannot be added up across slices. */
static char *hash_sum(GStrv names, const GArray *columns)
{
    (void)columns;
    g_autofree char *list = g_strjoinv(", ", names);
    return g_strdup_printf("sum(BITAND(HASH(%s), 4294967295))::BIGINT", list);
}

static const MbMeasuring measuring = {
    .seconds = seconds_of,
    .divide = divide,
    .latest_millis = latest_millis,
    .hash_sum = hash_sum,
    .no_number = "NULL::BIGINT",
};

const MbDialect mb_dialect_snowflake = {
    .name = "snowflake",
    .quote = '"',
    .string_escape = MB_ESCAPE_DOUBLED_BOTH,
    .fold = MB_FOLD_UPPER,
    .folds_table_names = true,
    .naive = {"TO_TIMESTAMP_NTZ('", "')"},
    .zoned = {"TO_TIMESTAMP_TZ('", "+00:00')"},
    .untyped = {"TO_TIMESTAMP_TZ('", "+00:00')"}, /* Right for every type in a UTC session. */
    .begin = "BEGIN TRANSACTION",
    .ddl_commits = true,
    .lookup_needs_schema = true,
    .prepare = prepare,
    .applies_at_once = true,
    .switch_over = switch_over,
    .measuring = &measuring,
    .script_advice = "For Snowflake: snow sql -f FILE, or snowsql -o exit_on_error=true -f FILE. "
                     "An error aborts its whole transaction.",
    .session = {"ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE",
                "ALTER SESSION SET TIMEZONE = 'UTC'"},
};
