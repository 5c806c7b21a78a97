/* Databricks, on Delta tables. */
#include "dialect/write/write.h"

/* REPLACE WHERE takes no list of columns; the SELECT names them in the table's order. */
static char *one_statement(const MbWrite *write)
{
    g_autofree char *in_window = mb_condition(&write->table_time, NULL, write->window);
    g_autofree char *select = mb_write_select(write);
    return g_strdup_printf("INSERT INTO %s\nREPLACE WHERE %s\n%s", write->table, in_window, select);
}

/* Through dbt only, which has put the session in UTC. The hash of a struct would take NULL for no
 * value at all, and so miss one that moves to the next column. */
static const MbCounting counting = {
    .seconds = {.date = "(CAST(unix_date({}) AS bigint) * 86400)",
                .yyyymmdd = "(CAST(unix_date(to_date(CAST({} AS string), 'yyyyMMdd')) AS bigint)"
                            " * 86400)",
                .other = "unix_seconds(CAST({} AS timestamp))"},
    .latest_millis.other = "unix_millis(CAST(max({}) AS timestamp))",
    .divide = "CAST(floor(({}) / {by}) AS bigint)",
    .hash_sum = "sum(xxhash64(to_json(struct({}), map('timestampFormat', "
                "'yyyy-MM-dd HH:mm:ss.SSSSSS'))) & 4294967295)",
    .no_number = "CAST(NULL AS bigint)",
};

static const MbComparing comparing = {
    .comparable = (const MbTypeRule[]){{"\\b(map|variant)\\b", "to_json(struct({}))"}, {0}},
    .any_as_text = "CAST({} AS string)",
    .doubles = "^double$",
    .singles = "^float$",
};

const MbDialect mb_dialect_databricks = {
    .name = "databricks",
    .quote = '`',
    .string_escape = MB_ESCAPE_BACKSLASH,
    /* In a UTC session, a literal with a zone is right for every type. */
    .literal = {.timestamp = "TIMESTAMP_NTZ '{}'", .other = "TIMESTAMP '{}+00:00'"},
    .plain_timestamp_is_zoned = true,
    .replace_method = MB_REPLACE_ONE_STATEMENT,
    .one_statement = one_statement,
    .counting = &counting,
    .comparing = &comparing,
    .raise = "raise_error({message})",
    .text_type = "STRING",
    .script_advice = "For Databricks, on Delta tables: run it as a SQL file or in the SQL editor. "
                     "Each batch is one atomic statement.",
    .session = {"SET TIME ZONE 'UTC'"},
};
