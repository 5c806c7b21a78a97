/* Trino. Its table formats refuse writes inside a transaction, so only one statement is atomic. */
#include "dialect/audits.h"
#include "dialect/names.h"
#include "dialect/write/write.h"

#include "mbplan/base/array.h"

#include <inttypes.h>
#include <string.h>

/* A row of NULLs. One without a type takes that of the other side of its UNION. */
static char *marker_row(const MbWrite *write)
{
    g_auto(GStrv) cells = g_new0(char *, g_strv_length(write->types) + 1);
    for (guint i = 0; write->types[i] != NULL; i++) {
        const char *type = write->types[i];
        const char *name = write->table_columns[i];
        cells[i] = type[0] != '\0' ? g_strdup_printf("CAST(NULL AS %s) AS %s", type, name)
                                   : g_strdup_printf("NULL AS %s", name);
    }
    return mb_write_list(cells, "");
}

/* Its MERGE lacks NOT MATCHED BY SOURCE. So one marker row matches all of the window, to delete it,
 * and the new rows match nothing. */
static char *one_statement(const MbWrite *write)
{
    if (write->types == NULL) {
        return NULL;
    }
    g_autofree char *marker = marker_row(write);
    g_autofree char *select = mb_write_select(write);
    g_autofree char *in_window = mb_condition(&write->table_time, "old", write->window);
    g_autofree char *columns = mb_write_list(write->table_columns, "");
    g_autofree char *values = mb_write_list(write->table_columns, "new.");
    return g_strdup_printf("MERGE INTO %s AS old\nUSING (\n"
                           "SELECT true AS mbplan_marker,\n    %s\n"
                           "UNION ALL\nSELECT false, * FROM (\n%s\n)) AS new\n"
                           "ON new.mbplan_marker\n  AND %s\n"
                           "WHEN MATCHED THEN DELETE\n"
                           "WHEN NOT MATCHED AND NOT new.mbplan_marker THEN INSERT (%s)\n"
                           "  VALUES (%s)",
                           write->table, marker, select, in_window, columns, values);
}

/* The number, from 0, of the batch of `window` that holds a row. Trino takes minutes to plan a CASE
 * with a branch for each of a thousand batches, so it searches a list of their starts instead. */
static char *batch_number(const MbGrid *grid, const MbTimeColumn *time, MbWindow window)
{
    bool by_day = time->type == MB_TIME_TYPE_DATE || time->type == MB_TIME_TYPE_YYYYMMDD;
    bool in_millis = time->type == MB_TIME_TYPE_EPOCH_MILLIS;
    g_autoptr(GString) starts = g_string_new(NULL);
    for (MbTime at = window.start; at < window.end; at = mb_grid_step(grid, at, 1)) {
        MbTime start =
            by_day ? mb_sql_day(time->zone, at) : mb_sql_local_time(time->local_zone, at);
        g_string_append_printf(starts, "%s%" PRId64, starts->len > 0 ? "," : "",
                               start / MB_SECOND * (in_millis ? 1000 : 1));
    }
    g_autofree char *number =
        in_millis || time->type == MB_TIME_TYPE_EPOCH_SECONDS
            ? g_strdup(time->name)
            : mb_time_expression(time, &time->dialect->counting->seconds, time->name);
    return g_strdup_printf("width_bucket(%s, CAST(JSON '[%s]' AS array(double))) - 1", number,
                           starts->str);
}

/* An INSERT converts types that Iceberg can create no column of. So the stage gets those that the
 * driver has widened them to, and for a bare NULL the table's. It has only the table's columns. */
static void make_storable(const MbSqlModel *sql, MbWrite *write)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    mb_foreach (const MbColumn, given, sql->output) {
        const MbColumn *kept = mb_columns_find(mb_columns_of_into(sql), given->name);
        if (kept != NULL) {
            bool lacks_type = g_regex_match_simple("^$|\\bunknown([,)]|$)", given->type, 0, 0);
            g_autofree char *name = mb_name_exact(sql->dialect, given->name);
            g_ptr_array_add(cells, g_strdup_printf("CAST(%s AS %s) AS %s", name,
                                                   lacks_type ? kept->type : given->type, name));
        }
    }
    g_autofree char *list = mb_write_list((GStrv)cells->pdata, "");
    g_autofree char *rows = g_strdup_printf("(SELECT %s FROM %s AS batch)", list, write->from);
    mb_write_read_from(write, rows);
}

/* The query may give other rows each time that it runs, and those that are published must be the
 * ones that were audited. So they go to a scratch table, which the next try drops if this one dies.
 */
static void stage_for_audits(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write)
{
    g_autofree char *stage = mb_write_stage_name(sql, write->window);
    if (sql->output != NULL && write->types != NULL) {
        make_storable(sql, write);
    }
    mb_write_stage(replacement->prepare, write, stage);
    mb_audits_add_queries(replacement->audits, sql, write, MB_AUDIT_STAGE);
    mb_statements_add(replacement->cleanup, "DROP TABLE IF EXISTS %s", stage);
}

/* A MERGE gives one number, deleted and inserted together, and there are no temporary tables. So
 * the model's rows are counted beforehand, and the window's afterwards. */
static void write_and_tally(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write)
{
    if (sql->audited != NULL) {
        stage_for_audits(replacement, sql, write);
    }
    MbGrid grid = mb_replace_grid(sql);
    g_autofree char *is_new = mb_condition(&write->output_time, NULL, write->window);
    g_autofree char *is_old = mb_condition(&write->table_time, NULL, write->window);
    g_autofree char *new_batch = batch_number(&grid, &write->output_time, write->window);
    g_autofree char *old_batch = batch_number(&grid, &write->table_time, write->window);
    g_autofree char *margin = mb_replace_margin_bucket(sql, write);
    mb_statements_add(replacement->prepare,
                      "SELECT CASE WHEN %s\n  THEN %s%s\n  ELSE %d END, count(*)\n"
                      "FROM %s AS batch GROUP BY 1\n"
                      "UNION ALL SELECT %d, count(*) FROM %s\nWHERE %s",
                      is_new, new_batch, margin, MB_TALLY_STRAY, write->from, MB_TALLY_REPLACED,
                      write->table, is_old);
    g_ptr_array_add(replacement->apply, one_statement(write));
    mb_statements_add(replacement->apply, "SELECT %s, count(*) FROM %s\nWHERE %s GROUP BY 1",
                      old_batch, write->table, is_old);
    replacement->tallied = MB_TALLIED_BY_BOTH;
}

/* Iceberg's transform of `column` that gives batches partitions of their own, or comes nearest. */
static char *batch_partition(const MbModel *model, const char *column)
{
    static const char *const grains[] = {
        [MB_UNIT_MINUTE] = "hour", [MB_UNIT_HOUR] = "hour",   [MB_UNIT_DAY] = "day",
        [MB_UNIT_WEEK] = "day",    [MB_UNIT_MONTH] = "month", [MB_UNIT_QUARTER] = "month",
        [MB_UNIT_YEAR] = "year",
    };
    MbUnit unit = model->grid.size.unit;
    int seconds = unit <= MB_UNIT_HOUR ? 3600 : 86400;
    switch (model->table.event_time_type) {
    case MB_TIME_TYPE_YYYYMMDD:
        return unit < MB_UNIT_MONTH ? g_strdup(column)
                                    : g_strdup_printf("truncate(%s, 100)", column);
    case MB_TIME_TYPE_EPOCH_SECONDS:
    case MB_TIME_TYPE_EPOCH_MILLIS:
        /* A month has no fixed length, and a year has more days than one statement may fill. */
        seconds *= unit < MB_UNIT_MONTH ? 1 : 7;
        return g_strdup_printf(
            "truncate(%s, %d)", column,
            model->table.event_time_type == MB_TIME_TYPE_EPOCH_MILLIS ? seconds * 1000 : seconds);
    default:
        return g_strdup_printf("%s(%s)", grains[unit], column);
    }
}

/* Writers of one Iceberg partition conflict. The driver drops this where a connector lacks it. */
static char *table_options(const MbSqlModel *sql)
{
    const MbModel *model = sql->model;
    const MbPartitioning *asked = &model->partition_by;
    const char *field = asked->field != NULL ? asked->field : model->table.event_time;
    g_autofree char *lower = g_utf8_strdown(field, -1);
    g_autofree char *column = mb_name_exact(sql->dialect, lower);
    g_autofree char *partition = NULL;
    if (asked->granularity != NULL) {
        partition = g_strdup_printf("%s(%s)", asked->granularity, column);
    } else if (g_ascii_strcasecmp(field, model->table.event_time) == 0) {
        partition = batch_partition(model, column);
    }
    g_autofree char *text = mb_sql_string(sql->dialect, partition != NULL ? partition : column);
    return g_strdup_printf("\nWITH (partitioning = ARRAY[%s])", text);
}

static char *as_text(const char *name, const char *type)
{
    if (strcmp(type, "varbinary") == 0) {
        return g_strdup_printf("to_hex(%s)", name);
    }
    if (g_regex_match_simple("^(array|map|row|json)\\b", type, 0, 0)) {
        return g_strdup_printf("json_format(CAST(%s AS json))", name);
    }
    return g_strdup_printf("CAST(%s AS varchar)", name);
}

static const MbCounting counting = {
    .seconds = {.date = "to_unixtime(CAST({} AS timestamp))",
                .yyyymmdd = "to_unixtime(date_parse(CAST({} AS varchar), '%Y%m%d'))",
                .other = "to_unixtime(date_trunc('second', {}))"},
    .latest_millis = {.other = "date_diff('millisecond', TIMESTAMP '1970-01-01 00:00:00 UTC', "
                               "CAST(max({}) AS timestamp(6) with time zone))"},
    .divide = "CAST(floor(CAST({} AS double) / {by}) AS bigint)",
    /* Trino's own checksum of a ROW misses values that two rows swap, and takes NULL for 0. */
    .hash_sum = "sum(bitwise_and(from_big_endian_64(xxhash64(to_utf8(\n"
                "  json_format(CAST(ARRAY[{}] AS json))))), 4294967295))",
    .wraps_hashed_list = true,
    .hashable = as_text,
    .no_number = "CAST(NULL AS bigint)",
};

#define NESTED "^(array|map|row|json)\\b"

/* JSON has no form for these parts of a nested type. */
#define ONLY_AS_TEXT "\\b(time(stamp)?(\\(\\d+\\))?( with time zone)?|date|uuid|ipaddress)(?=[,)])"
#define NOT_EVEN_AS_TEXT "\\bvarbinary[,)]|\\bmap\\((array|map|row)\\("

static char *nested_as_text(const char *type)
{
    if (!g_regex_match_simple(NESTED, type, 0, 0)) {
        return NULL;
    }
    if (g_regex_match_simple(NOT_EVEN_AS_TEXT, type, 0, 0)) {
        return g_strdup("IF({} IS NOT NULL, '(not shown)')");
    }
    g_autoptr(GRegex) part = g_regex_new(ONLY_AS_TEXT, 0, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(part, type, -1, 0, "varchar", 0, NULL);
    return g_strdup_printf("json_format(CAST(CAST({} AS %s) AS json))", plain);
}

static const MbComparing comparing = {
    /* A CAST would cut a text to the column's length, where an INSERT fails. */
    .stored = (const MbTypeRule[]){{"^varchar\\(\\d+\\)$", "CAST({} AS varchar)"}, {0}},
    /* A window sorts its partitions, and neither a map nor a NULL element has an order. Leaving a
     * value out of the partition only makes the pairing of floats less sure. */
    .partition_key = (const MbTypeRule[]){{ONLY_AS_TEXT "|" NOT_EVEN_AS_TEXT, "{} IS NULL"},
                                          {NESTED, "json_format(CAST({} AS json))"},
                                          {0}},
    .any_as_text = "CAST({} AS varchar)",
    .as_text = (const MbTypeRule[]){{"^varbinary$", "to_hex({})"},
                                    {"^timestamp.* with time zone$",
                                     "CAST({} AT TIME ZONE 'UTC' AS varchar)"},
                                    {0}},
    .nested_as_text = nested_as_text,
    .doubles = "^double$",
    .singles = "^real$",
};

const MbDialect mb_dialect_trino = {
    .name = "trino",
    .quote = '"',
    /* In a UTC session, a literal with a zone is right for every type. */
    .literal = {.timestamp = "TIMESTAMP '{}'", .other = "TIMESTAMP '{} UTC'"},
    .to_instant = {.date = "with_timezone(CAST({} AS timestamp(6)), '{zone}') AT TIME ZONE 'UTC'",
                   .local = "with_timezone({}, '{local}') AT TIME ZONE 'UTC'",
                   .other = "{}"},
    .from_instant = {.date = "CAST({} AT TIME ZONE '{zone}' AS date)",
                     .local = "CAST({} AT TIME ZONE '{local}' AS timestamp(6))"},
    .day_of_24_hours = "INTERVAL '24' HOUR",
    .table_options = table_options,
    .replace_method = MB_REPLACE_ONE_STATEMENT,
    .one_statement = one_statement,
    .write_and_tally = write_and_tally,
    .counting = &counting,
    .comparing = &comparing,
    .raise = "fail({message})",
    .script_advice = "For Trino over Iceberg: trino --file FILE, which stops at the first error.",
    .session = {"SET TIME ZONE 'UTC'"},
    .unknown_columns_cost =
        "For the same reason a batch is two statements, not one atomic MERGE. If its INSERT fails, "
        "the window stays empty until it is run again, and two runs at once can double it.",
};
