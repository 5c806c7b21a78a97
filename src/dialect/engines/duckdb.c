/* DuckDB. It needs no lock: a process that writes has the file to itself. */
#include "dialect/write/write.h"

static const MbCounting counting = {
    .seconds = {.yyyymmdd = "(epoch(make_date({}::BIGINT // 10000, {}::BIGINT // 100 % 100, 1))"
                            " + ({}::BIGINT % 100 - 1) * 86400)",
                .other = "epoch({})"},
    .latest_millis = {.other = "epoch_ms(max({}) FILTER (WHERE isfinite({})))"},
    /* DuckDB 1.5 answers a bare min() from statistics, and fails if those rule out every row. */
    .least = "min({}) FILTER (WHERE {} IS NOT NULL)",
    .divide = "floor(({}) / {by})::BIGINT",
    /* hash() may change from one version to the next, which would make every batch look late. */
    .hash_sum = "sum(('0x' || left(md5(row({})::VARCHAR), 8))::BIGINT)::BIGINT",
    .no_number = "NULL::BIGINT",
    .join_texts = "string_agg",
};

static const MbComparing comparing = {
    /* JSON is kept as it was written, and a map in the order of its keys. Text may be collated, and
     * a month is equal to 30 days. */
    .comparable =
        (const MbTypeRule[]){
            {"^json$", "CASE WHEN {} IS NOT NULL THEN (SELECT list_sort(list((fullkey, CASE\n"
                       "    WHEN type IN ('OBJECT', 'ARRAY') THEN type\n"
                       "    ELSE regexp_replace(value::VARCHAR, '^(-?\\d+)\\.0$', '\\1') END)))\n"
                       "    FROM json_tree({})) END"},
            {"^map\\(.*\\)$", "list_sort(map_entries({}))"},
            {"^varchar$", "encode({})"},
            {"^interval(\\[\\d*\\])*$", "CAST({} AS VARCHAR)"},
            {0}},
    .any_as_text = "CAST({} AS VARCHAR)",
    .as_text = (const MbTypeRule[]){{"^varchar$", "{} COLLATE \"binary\""}, {0}},
    .doubles = "^double$",
    .singles = "^float$",
};

const MbDialect mb_dialect_duckdb = {
    .name = "duckdb",
    .quote = '"',
    .literal = {.timestamp = "TIMESTAMP '{}'",
                .timestamptz = "TIMESTAMPTZ '{}+00:00'",
                .other = "'{}+00:00'"},
    .to_instant = {.date = "timezone('{zone}', {}::TIMESTAMP)",
                   .timestamptz = "{}",
                   .local = "timezone('{local}', {}::TIMESTAMP)",
                   .other = "timezone('UTC', {}::TIMESTAMP)"},
    .from_instant = {.date = "timezone('{zone}', {})::DATE",
                     .timestamp = "timezone('UTC', {})",
                     .local = "timezone('{local}', {})"},
    .day_of_24_hours = "INTERVAL '24 hours'",
    .replace_method = MB_REPLACE_DELETE_INSERT,
    .begin = "BEGIN",
    .temp_prefix = "temp.",
    .inserts_by_name = true,
    .write_and_tally = mb_replace_in_transaction,
    .alters_before_writing = true,
    .retypes_with_using = true,
    .counting = &counting,
    .comparing = &comparing,
    .raise = "error({message})",
    .script_advice = "For DuckDB: duckdb DATABASE < FILE, in the project's folder. Semicolons lead "
                     "their lines so that, "
                     "after an error, the shell never reaches the COMMIT.",
    .client_runs_chunks = true,
};
