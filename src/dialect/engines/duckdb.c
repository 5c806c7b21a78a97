/* DuckDB. It needs no lock: a process that writes has the file to itself. */
#include "dialect/replace.h"

#include <inttypes.h>

static char *divide(const char *number, int64_t by)
{
    return g_strdup_printf("floor((%s) / %" PRId64 ")::BIGINT", number, by);
}

/* hash() may change from one version to the next, which would make every batch look late. */
static char *hash_sum(GStrv values)
{
    g_autofree char *list = g_strjoinv(", ", values);
    return g_strdup_printf("sum(('0x' || left(md5(row(%s)::VARCHAR), 8))::BIGINT)::BIGINT", list);
}

static const MbCounting counting = {
    .seconds = {.yyyymmdd = "(epoch(make_date({}::BIGINT // 10000, {}::BIGINT // 100 % 100, 1))"
                            " + ({}::BIGINT % 100 - 1) * 86400)",
                .other = "epoch({})"},
    .latest_millis = {.other = "epoch_ms(max({}) FILTER (WHERE isfinite({})))"},
    .divide = divide,
    .hash_sum = hash_sum,
    .no_number = "NULL::BIGINT",
};

const MbDialect mb_dialect_duckdb = {
    .name = "duckdb",
    .quote = '"',
    .literal = {.timestamp = "TIMESTAMP '{}'",
                .timestamptz = "TIMESTAMPTZ '{}+00:00'",
                .other = "'{}+00:00'"},
    .to_instant = {.date = "timezone('{zone}', {}::TIMESTAMP)",
                   .timestamptz = "{}",
                   .other = "timezone('UTC', {}::TIMESTAMP)"},
    .from_instant = {.date = "timezone('{zone}', {})::DATE", .timestamp = "timezone('UTC', {})"},
    .replace_method = MB_REPLACE_DELETE_INSERT,
    .begin = "BEGIN",
    .temp_prefix = "temp.",
    .inserts_by_name = true,
    .write_and_tally = mb_replace_in_transaction,
    .alters_before_writing = true,
    .retypes_with_using = true,
    .counting = &counting,
    .script_advice = "For DuckDB: duckdb DATABASE < FILE. Semicolons lead their lines so that, "
                     "after an error, the shell never reaches the COMMIT.",
    .client_runs_chunks = true,
};
