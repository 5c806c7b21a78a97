/* Google BigQuery. */
#include "bigquery_tables.h"
#include "dialect/audits.h"
#include "dialect/names.h"
#include "dialect/write/write.h"

#include <inttypes.h>

/* BigQuery refuses a time of the wrong type, except that it takes a DATE for the DATETIME of its
 * midnight. West of UTC that lies outside the row's window, and a rerun would double it. */
static void convert_date(const MbWrite *write, GStrv values)
{
    const MbTimeColumn *time = &write->output_time;
    if (time->type == MB_TIME_TYPE_DATE && write->table_time.type == MB_TIME_TYPE_TIMESTAMP) {
        static const MbTimePatterns from_date = {
            .timestamp = "DATETIME(TIMESTAMP({}, '{zone}'))",
            .local = "DATETIME(TIMESTAMP({}, '{zone}'), '{local}')",
        };
        g_autofree char *converted = mb_time_expression(&write->table_time, &from_date, time->name);
        mb_write_substitute(values, time->name, converted);
    }
}

/* The event time of a new row as it will be stored, taken as if that were in UTC. */
static char *stored_time(const MbWrite *write)
{
    g_auto(GStrv) value = g_strdupv((char *[]){write->output_time.name, NULL});
    convert_date(write, value);
    switch (write->output_time.type) {
    case MB_TIME_TYPE_EPOCH_SECONDS:
        return g_strdup_printf("TIMESTAMP_SECONDS(CAST(FLOOR(%s) AS INT64))", value[0]);
    case MB_TIME_TYPE_EPOCH_MILLIS:
        return g_strdup_printf("TIMESTAMP_MILLIS(CAST(FLOOR(%s) AS INT64))", value[0]);
    case MB_TIME_TYPE_YYYYMMDD:
        return g_strdup_printf("PARSE_TIMESTAMP('%%Y%%m%%d', CAST(%s AS STRING))", value[0]);
    default:
        return g_strdup_printf("CAST(%s AS TIMESTAMP)", value[0]);
    }
}

/* The start of the partition of `unit` that a new row goes to. */
static char *partition_start(const MbWrite *write, MbPartitionUnit unit)
{
    const char *source = write->partition_source;
    bool is_by_event_time =
        source == NULL || g_ascii_strcasecmp(source, write->output_time.name) == 0;
    g_autofree char *time =
        is_by_event_time ? stored_time(write) : g_strdup_printf("CAST(%s AS TIMESTAMP)", source);
    return g_strdup_printf("TIMESTAMP_TRUNC(%s, %s)", time, mb_partition_unit_name(unit));
}

/* A row beyond partition_within would be hidden from the next MERGE, which would double it. Each
 * row is held to its own time, since the next window may be narrower than this one. */
static void append_bounds_check(GString *select, const MbWrite *write)
{
    const MbPruning *pruning = &write->table_time.pruning;
    if (pruning->column == NULL || !pruning->is_bounded || write->partition_source == NULL) {
        return;
    }
    const char *grain = mb_partition_unit_name(pruning->grain);
    int64_t seconds = pruning->within / MB_SECOND;
    g_autofree char *time = stored_time(write);
    g_autofree char *start = partition_start(write, pruning->grain);
    g_autofree char *in_window = mb_condition(&write->output_time, NULL, write->window);
    g_autofree char *words = g_strdup_printf(
        "a row's %s is further from its event time than partition_within allows, so nothing was "
        "written; raise that setting, or mend the model",
        write->partition_source);
    g_autofree char *message = mb_sql_string(write->dialect, words);
    bool has_window = in_window[0] != '\0';
    g_string_append_printf(select,
                           "\n%s CASE WHEN %s%s%s NOT BETWEEN\n"
                           "    TIMESTAMP_TRUNC(TIMESTAMP_SUB(%s, INTERVAL %" PRId64
                           " SECOND), %s)\n"
                           "    AND TIMESTAMP_ADD(%s, INTERVAL %" PRId64 " SECOND)\n"
                           "  THEN ERROR(%s) ELSE TRUE END",
                           has_window ? "  AND" : "WHERE", in_window, has_window ? "\n  AND " : "",
                           start, time, seconds, grain, time, seconds, message);
}

static GStrv with_first(const char *first, GStrv rest)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    if (first != NULL) {
        g_strv_builder_add(all, first);
    }
    g_strv_builder_addv(all, (const char **)rest);
    return g_strv_builder_end(all);
}

/* Unless it is given an ingestion time, a row goes to today's partition. */
static bool sets_ingestion_time(const MbWrite *write)
{
    return mb_is_pseudocolumn(write->table_time.pruning.column) && write->table_columns != NULL;
}

static char *new_rows(const MbWrite *write)
{
    MbWrite widened = *write;
    g_auto(GStrv) columns = NULL;
    if (sets_ingestion_time(write)) {
        g_autofree char *start = partition_start(write, write->table_time.pruning.unit);
        g_autofree char *named = g_strconcat(start, " AS mbplan_partition", NULL);
        columns = with_first(named, write->output_columns);
        widened.output_columns = columns;
    }
    g_autofree char *plain = mb_write_select(&widened);
    GString *select = g_string_new(plain);
    append_bounds_check(select, write);
    return g_string_free(select, FALSE);
}

static char *insertion(const MbWrite *write)
{
    if (write->table_columns == NULL) {
        return g_strdup("ROW");
    }
    bool sets_time = sets_ingestion_time(write);
    g_auto(GStrv) columns = with_first(sets_time ? MB_PARTITION_TIME : NULL, write->table_columns);
    g_auto(GStrv) values = with_first(sets_time ? "mbplan_partition" : NULL, write->output_columns);
    convert_date(write, values);
    g_autofree char *column_list = mb_write_list(columns, "");
    g_autofree char *value_list = mb_write_list(values, "");
    return g_strdup_printf("(%s)\n  VALUES (%s)", column_list, value_list);
}

/* The window is given in constants, which is what lets BigQuery prune the table's partitions. */
static char *one_statement(const MbWrite *write)
{
    if (write->with[0] != '\0') {
        return NULL;
    }
    g_autofree char *select = new_rows(write);
    g_autofree char *is_old = mb_rows_condition(&write->table_time, "mbplan_old", write->window);
    g_autofree char *insert = insertion(write);
    return g_strdup_printf("MERGE INTO %s AS mbplan_old\nUSING (\n%s\n) AS mbplan_new\nON FALSE\n"
                           "WHEN NOT MATCHED BY SOURCE\n  AND %s\n  THEN DELETE\n"
                           "WHEN NOT MATCHED THEN INSERT %s",
                           write->table, select, is_old[0] != '\0' ? is_old : "TRUE", insert);
}

/* The test stands outside the MERGE, whose conditions so stay constants. */
static char *merge_if_wanted(const MbSqlModel *sql, const MbWrite *write)
{
    g_autofree char *is_wanted = mb_audits_may_publish(sql, "mbplan_tally");
    g_autofree char *merge = one_statement(write);
    return is_wanted != NULL ? g_strdup_printf("IF %s THEN\n%s;\nEND IF", is_wanted, merge)
                             : g_steal_pointer(&merge);
}

/* `apply` is one script, whose temporary tables no other job sees. Only its MERGE touches the
 * table: a transaction would abort every other batch that is being written to it. `prepare` has to
 * run the model a second time, though only as far as its event time needs. */
static void write_and_tally(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write)
{
    g_ptr_array_add(replacement->prepare, mb_replace_tally(sql, write, NULL));

    GPtrArray *apply = replacement->apply;
    mb_statements_add(apply, "CREATE TEMP TABLE mbplan_stage AS\n%sSELECT * FROM %s AS batch",
                      write->with, write->from);
    mb_write_read_from(write, "mbplan_stage");
    g_autofree char *tally = mb_audits_after_tally(sql, write, mb_replace_tally(sql, write, NULL));
    mb_statements_add(apply, "CREATE TEMP TABLE mbplan_tally (bucket INT64, n INT64) AS\n%s",
                      tally);
    g_ptr_array_add(apply, merge_if_wanted(sql, write));
    mb_statements_add(apply, "DROP TABLE mbplan_stage"); /* Or it is billed for a day. */
    mb_statements_add(apply, "SELECT bucket, n FROM mbplan_tally");
    replacement->tallied = MB_TALLIED_BY_APPLY;
}

/* PARTITION BY takes fewer types than GROUP BY. */
static char *partitionable(const char *name, const char *type)
{
    bool is_refused =
        g_regex_match_simple("^(float|struct|record|array|json)", type, G_REGEX_CASELESS, 0);
    return is_refused ? g_strdup_printf("TO_JSON_STRING(%s)", name) : g_strdup(name);
}

static const MbCounting counting = {
    .seconds = {.yyyymmdd = "(UNIX_DATE(DATE(DIV({}, 10000), MOD(DIV({}, 100), 100), 1))"
                            " + MOD({}, 100) - 1) * 86400",
                .other = "UNIX_SECONDS(CAST({} AS TIMESTAMP))"},
    .latest_millis = {.other = "UNIX_MILLIS(CAST(max({}) AS TIMESTAMP))"},
    .divide = "CAST(FLOOR(({}) / {by}) AS INT64)",
    .hash_sum = "sum(FARM_FINGERPRINT(TO_JSON_STRING(STRUCT({}))) & 4294967295)",
    .wraps_hashed_list = true,
    .partitionable = partitionable,
    .no_number = "CAST(NULL AS INT64)",
};

/* A NULL array is stored as an empty one, also as a field of a struct. */
#define ARRAY_AS_JSON "TO_JSON_STRING(IFNULL({}, []))"
#define WITHOUT_EMPTY_FIELDS(json) "REGEXP_REPLACE(" json ", r'([^\\\\]\"):\\[\\]', r'\\1:null')"
#define JSON_OR_NULL "IF({} IS NULL, NULL, TO_JSON_STRING({}))"

static const MbComparing comparing = {
    /* Text may be collated, and a month is equal to 30 days. */
    .comparable = (const MbTypeRule[]){{"^array<.*array<", WITHOUT_EMPTY_FIELDS(ARRAY_AS_JSON)},
                                       {"^array", ARRAY_AS_JSON},
                                       {"^struct<.*array<", WITHOUT_EMPTY_FIELDS(JSON_OR_NULL)},
                                       {"^(json|struct|range)", JSON_OR_NULL},
                                       {"^geography$", "ST_ASBINARY({})"},
                                       {"^string$", "COLLATE({}, '')"},
                                       {"^interval$", "CAST({} AS STRING)"},
                                       {0}},
    .partition_key = (const MbTypeRule[]){{"^float64$", "TO_JSON_STRING({})"}, {0}},
    .any_as_text = "CAST({} AS STRING)",
    .as_text = (const MbTypeRule[]){{"^(array|json|struct|range)", JSON_OR_NULL},
                                    {"^geography$", "ST_ASTEXT({})"},
                                    {"^string$", "COLLATE({}, '')"},
                                    {"^bytes$", "TO_HEX({})"},
                                    {0}},
    .doubles = "^float64$",
};

const MbDialect mb_dialect_bigquery = {
    .name = "bigquery",
    .quote = '`',
    .name_escape = MB_ESCAPE_BACKSLASH,
    .string_escape = MB_ESCAPE_BACKSLASH,
    /* A string takes the column's type. That suits a DATETIME, and also the zoned TIMESTAMP that
     * people here may mean by `event_time_type: timestamp`. */
    .literal = {.timestamptz = "TIMESTAMP '{}+00:00'", .other = "'{}'"},
    .untyped_midnight_is_date = true,
    .plain_timestamp_is_zoned = true,
    .convert_date = convert_date,
    .prunes_partitions = true,
    .hoists_recursion = true,
    .lookup_needs_schema = true,
    .table_options = mb_bigquery_table_options,
    .column_list = mb_bigquery_column_list,
    .copy_listed = mb_bigquery_copy_listed,
    .prefers_old_table = true,
    .replace_method = MB_REPLACE_STAGE_ONE_STATEMENT,
    .one_statement = one_statement,
    .write_and_tally = write_and_tally,
    .counting = &counting,
    .comparing = &comparing,
    .raise = "ERROR({message})",
    .text_type = "STRING",
    .script_advice = "For BigQuery: bq query --use_legacy_sql=false < FILE. Each batch is one "
                     "atomic statement, and the first error ends the script.",
};
