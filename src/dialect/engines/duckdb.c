/* DuckDB. It needs no lock: a process that writes has the file to itself. */
#include "dialect/replace.h"

#include <inttypes.h>

/* Given another type of time than its table keeps, an INSERT would convert it in the session's
 * zone. Rows would then land outside their window, and a rerun would double them. */
static char *as_table_time(const MbWrite *write)
{
    const MbTimeColumn *time = &write->output_time;
    g_autofree char *zone = mb_sql_string(write->dialect, mb_zone_name(time->zone));
    g_autofree char *instant =
        time->type == MB_TIME_TYPE_TIMESTAMPTZ
            ? g_strdup(time->name)
            : g_strdup_printf("timezone(%s, %s::TIMESTAMP)",
                              time->type == MB_TIME_TYPE_DATE ? zone : "'UTC'", time->name);
    switch (write->table_time.type) {
    case MB_TIME_TYPE_DATE:
        return g_strdup_printf("timezone(%s, %s)::DATE", zone, instant);
    case MB_TIME_TYPE_TIMESTAMP:
        return g_strdup_printf("timezone('UTC', %s)", instant);
    default:
        return g_steal_pointer(&instant);
    }
}

static void prepare(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write)
{
    if (write->output_time.type != write->table_time.type) {
        g_autofree char *converted = as_table_time(write);
        mb_write_substitute(write->output_columns, write->output_time.name, converted);
    }
    mb_replace_through_stage(replacement, sql, write);
}

static char *seconds_of(const MbTimeColumn *column)
{
    const char *name = column->name;
    if (column->type == MB_TIME_TYPE_YYYYMMDD) {
        return g_strdup_printf("(epoch(make_date(%s::BIGINT // 10000, %s::BIGINT // 100 %% 100, 1))"
                               " + (%s::BIGINT %% 100 - 1) * 86400)",
                               name, name, name);
    }
    return g_strdup_printf("epoch(%s)", name);
}

static char *divide(const char *number, int64_t by)
{
    return g_strdup_printf("floor((%s) / %" PRId64 ")::BIGINT", number, by);
}

static char *latest_millis(const MbTimeColumn *column)
{
    return g_strdup_printf("epoch_ms(max(%s) FILTER (WHERE isfinite(%s)))", column->name,
                           column->name);
}

/* hash() may change from one version to the next, which would make every batch look late. */
static char *hash_sum(GStrv names, const GArray *columns)
{
    (void)columns;
    g_autofree char *list = g_strjoinv(", ", names);
    return g_strdup_printf("sum(('0x' || left(md5(row(%s)::VARCHAR), 8))::BIGINT)::BIGINT", list);
}

static const MbMeasuring measuring = {
    .seconds = seconds_of,
    .divide = divide,
    .latest_millis = latest_millis,
    .hash_sum = hash_sum,
    .no_number = "NULL::BIGINT",
};

const MbDialect mb_dialect_duckdb = {
    .name = "duckdb",
    .quote = '"',
    .naive = {"TIMESTAMP '", "'"},
    .zoned = {"TIMESTAMPTZ '", "+00:00'"},
    .untyped = {"'", "+00:00'"},
    .begin = "BEGIN",
    .temp_prefix = "temp.",
    .inserts_by_name = true,
    .prepare = prepare,
    .alters_before_writing = true,
    .retypes_with_using = true,
    .measuring = &measuring,
    .script_advice = "For DuckDB: duckdb DATABASE < FILE. Semicolons lead their lines so that, "
                     "after an error, the shell never reaches the COMMIT.",
    .client_runs_chunks = true,
};
