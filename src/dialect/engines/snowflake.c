/* Snowflake. A DELETE locks the table until its transaction ends, and any DDL commits. */
#include "dialect/audits.h"
#include "dialect/names.h"
#include "dialect/write/write.h"

/* Takes over `statement`, which ends in a WHERE clause. `condition` may be NULL. */
static void add_if_met(GPtrArray *statements, char *statement, const char *condition)
{
    g_ptr_array_add(statements, g_strjoin("\n  AND ", statement, condition, NULL));
    g_free(statement);
}

/* The model's query and the counting come before the transaction. So batches do their real work
 * side by side, and little can fail after the commit. */
static void write_and_tally(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write)
{
    g_autofree char *query = g_strdup(write->from);
    mb_write_read_from(write, "mbplan_rows");
    g_autofree char *forecast = mb_replace_tally(sql, write, NULL);
    mb_statements_add(replacement->prepare, "WITH mbplan_rows AS %s\n%s", query, forecast);

    g_autofree char *stage = mb_name_temporary(sql->dialect, "stage", sql->into);
    g_autofree char *counts = mb_name_temporary(sql->dialect, "tally", sql->into);
    mb_write_read_from(write, stage);
    g_autofree char *tally = mb_audits_after_tally(sql, write, mb_replace_tally(sql, write, NULL));
    g_autofree char *may_publish = mb_audits_may_publish(sql, counts);
    GPtrArray *apply = replacement->apply;
    mb_statements_add(apply, "CREATE OR REPLACE TEMPORARY TABLE %s AS\nSELECT * FROM %s AS batch",
                      stage, query);
    mb_statements_add(
        apply, "CREATE OR REPLACE TEMPORARY TABLE %s AS\nSELECT * FROM (%s) AS t (bucket, total)",
        counts, tally);
    mb_write_begin(apply, write, write->window);
    add_if_met(apply, mb_write_delete(write), may_publish);
    add_if_met(apply, mb_write_insert(write), sql->audited != NULL ? may_publish : NULL);
    mb_write_commit(apply, sql->dialect);
    mb_statements_add(apply, "SELECT bucket, total FROM %s", counts);
    /* They are billed until the session ends, and no later request can reach them. */
    mb_statements_add(apply, "DROP TABLE %s", stage);
    mb_statements_add(apply, "DROP TABLE %s", counts);
    replacement->tallied = MB_TALLIED_BY_APPLY;
}

static const MbCounting counting = {
    .seconds = {.date = "DATE_PART(EPOCH_SECOND, {}::TIMESTAMP_NTZ)",
                .yyyymmdd = "DATE_PART(EPOCH_SECOND, TO_TIMESTAMP_NTZ({}::VARCHAR, 'YYYYMMDD'))",
                .other = "DATE_PART(EPOCH_SECOND, DATE_TRUNC('second', {}))"},
    .latest_millis = {.date = "DATE_PART(EPOCH_MILLISECOND, max({})::TIMESTAMP_NTZ)::BIGINT",
                      .other = "DATE_PART(EPOCH_MILLISECOND, max({}))::BIGINT"},
    .divide = "FLOOR(({}) / {by})::BIGINT",
    /* Not HASH_AGG, whose results cannot be added up across slices. */
    .hash_sum = "sum(BITAND(HASH({}), 4294967295))::BIGINT",
    .no_number = "NULL::BIGINT",
};

#define STRUCTURED "^map|^(array|object)\\("
#define TIME_OF_DAY "HH24:MI:SS.FF9"

static const MbComparing comparing = {
    /* Text may be collated, and UNION ALL refuses two collations. A query's columns are described
     * without a vector's size, and with a shape as the format that it is sent in. */
    .stored = (const MbTypeRule[]){{"^varchar$", "COLLATE(CAST({} AS VARCHAR), '')"},
                                   {"^(geo|vector)", "{}"},
                                   {0}},
    .comparable =
        (const MbTypeRule[]){
            {"^geo", "ST_ASEWKB({})"}, {"^vector", "{}::ARRAY"}, {STRUCTURED, "{}::VARIANT"}, {0}},
    .any_as_text = "CAST({} AS VARCHAR)",
    /* The formats for output are the account's to set, and by default stop at milliseconds. */
    .as_text = (const MbTypeRule[]){{"^timestamp_l?tz",
                                     "TO_CHAR(CONVERT_TIMEZONE('UTC', {}), 'YYYY-MM-DD " TIME_OF_DAY
                                     "') || 'Z'"},
                                    {"^timestamp", "TO_CHAR({}, 'YYYY-MM-DD " TIME_OF_DAY "')"},
                                    {"^time", "TO_CHAR({}, '" TIME_OF_DAY "')"},
                                    {"^geo", "ST_ASEWKT({})"},
                                    {"^vector", "TO_JSON({}::ARRAY)"},
                                    {"^(variant|array|object|map)", "TO_JSON({}::VARIANT)"},
                                    {0}},
    .doubles = "^float$",
};

const MbDialect mb_dialect_snowflake = {
    .name = "snowflake",
    .quote = '"',
    .string_escape = MB_ESCAPE_DOUBLED_BOTH,
    .fold = MB_FOLD_UPPER,
    .folds_table_names = true,
    /* The session of a request has a zone of its own, so it is the user's that is asked for. */
    .users_zone = "SHOW PARAMETERS LIKE 'TIMEZONE' IN USER",
    /* A type is unknown only in a script. That runs in UTC, where a literal with a zone suits every
     * type. All the rest must hold in any zone, since dbt's tables are read in that of dbt. */
    .literal = {.timestamp = "TO_TIMESTAMP_NTZ('{}')", .other = "TO_TIMESTAMP_TZ('{}+00:00')"},
    .to_instant = {.date = "CONVERT_TIMEZONE('{zone}', 'UTC', {}::TIMESTAMP_NTZ)",
                   .timestamp = "{}",
                   .timestamptz = "CONVERT_TIMEZONE('UTC', {})::TIMESTAMP_NTZ",
                   .local = "CONVERT_TIMEZONE('{local}', 'UTC', {})"},
    .from_instant = {.date = "CONVERT_TIMEZONE('UTC', '{zone}', {})::DATE",
                     .timestamptz =
                         "TO_TIMESTAMP_TZ(TO_CHAR({}, 'YYYY-MM-DD " TIME_OF_DAY "') || '+00:00')",
                     .local = "CONVERT_TIMEZONE('UTC', '{local}', {})"},
    .day_of_24_hours = "INTERVAL '24 hours'",
    .lookup_needs_schema = true,
    .keep_grants = " COPY GRANTS",
    .replace_method = MB_REPLACE_STAGE_DELETE_INSERT,
    .begin = "BEGIN TRANSACTION",
    .write_and_tally = write_and_tally,
    .counting = &counting,
    .comparing = &comparing,
    .raise = "CAST({message} AS integer)",
    .script_advice = "For Snowflake: snow sql -f FILE, or snowsql -o exit_on_error=true -f FILE. "
                     "An error aborts its whole transaction.",
    .session = {"ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE",
                "ALTER SESSION SET TIMEZONE = 'UTC'"},
};
