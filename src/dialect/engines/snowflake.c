/* Snowflake. A DELETE locks the table until its transaction ends, and any DDL commits. */
#include "dialect/condition.h"
#include "dialect/names.h"
#include "dialect/refill.h"
#include "dialect/replace.h"
#include "mbplan/dialect/alter.h"

#include <inttypes.h>

static void add_transaction(GPtrArray *statements, MbWrite *write)
{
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
    mb_write_convert_time(write);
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

static char *divide(const char *number, int64_t by)
{
    return g_strdup_printf("FLOOR((%s) / %" PRId64 ")::BIGINT", number, by);
}

/* Not HASH_AGG, whose results cannot be added up across slices. */
static char *hash_sum(GStrv values)
{
    g_autofree char *list = g_strjoinv(", ", values);
    return g_strdup_printf("sum(BITAND(HASH(%s), 4294967295))::BIGINT", list);
}

static const MbCounting counting = {
    .seconds = {.date = "DATE_PART(EPOCH_SECOND, {}::TIMESTAMP_NTZ)",
                .yyyymmdd = "DATE_PART(EPOCH_SECOND, TO_TIMESTAMP_NTZ({}::VARCHAR, 'YYYYMMDD'))",
                .other = "DATE_PART(EPOCH_SECOND, {})"},
    .latest_millis = {.date = "DATE_PART(EPOCH_MILLISECOND, max({})::TIMESTAMP_NTZ)::BIGINT",
                      .other = "DATE_PART(EPOCH_MILLISECOND, max({}))::BIGINT"},
    .divide = divide,
    .hash_sum = hash_sum,
    .no_number = "NULL::BIGINT",
};

const MbDialect mb_dialect_snowflake = {
    .name = "snowflake",
    .quote = '"',
    .string_escape = MB_ESCAPE_DOUBLED_BOTH,
    .fold = MB_FOLD_UPPER,
    .folds_table_names = true,
    /* In a UTC session, a literal with a zone is right for every type. */
    .literal = {.timestamp = "TO_TIMESTAMP_NTZ('{}')", .other = "TO_TIMESTAMP_TZ('{}+00:00')"},
    .to_instant = {.date = "CONVERT_TIMEZONE('{zone}', 'UTC', {}::TIMESTAMP_NTZ)",
                   .timestamp = "{}",
                   .timestamptz = "CONVERT_TIMEZONE('UTC', {})::TIMESTAMP_NTZ"},
    .from_instant = {.date = "CONVERT_TIMEZONE('UTC', '{zone}', {})::DATE"},
    .begin = "BEGIN TRANSACTION",
    .ddl_commits = true,
    .lookup_needs_schema = true,
    .prepare = prepare,
    .applies_at_once = true,
    .switch_over = switch_over,
    .counting = &counting,
    .script_advice = "For Snowflake: snow sql -f FILE, or snowsql -o exit_on_error=true -f FILE. "
                     "An error aborts its whole transaction.",
    .session = {"ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE",
                "ALTER SESSION SET TIMEZONE = 'UTC'"},
};
