/* Google BigQuery. */
#include "dialect/names.h"
#include "dialect/write.h"

static const char *const granularities[] = {"HOUR", "DAY", "MONTH", "YEAR", NULL};
static const char *const time_types[] = {"DATE", "DATETIME", "TIMESTAMP", NULL};

/* The defaults are dbt's. */
static void append_partitioning(GString *options, const MbSqlModel *sql)
{
    const MbPartitioning *by = &sql->model->partition_by;
    g_autofree char *field = mb_sql_name(sql->dialect, by->field);
    g_autofree char *type = g_ascii_strup(by->data_type != NULL ? by->data_type : "date", -1);
    g_autofree char *unit = g_ascii_strup(by->granularity != NULL ? by->granularity : "day", -1);
    if (!g_strv_contains(time_types, type) || !g_strv_contains(granularities, unit)) {
        g_string_append(options, "\n/* Not partitioned: mbplan partitions only by a date or time. "
                                 "Create the table yourself first. */");
    } else if (g_str_equal(type, "DATE") && g_str_equal(unit, "DAY")) {
        g_string_append_printf(options, "\nPARTITION BY %s", field);
    } else {
        g_string_append_printf(options, "\nPARTITION BY %s_TRUNC(%s, %s)", type, field, unit);
    }
}

static char *table_options(const MbSqlModel *sql)
{
    const MbModel *model = sql->model;
    GString *options = g_string_new(NULL);
    if (model->partition_by.field != NULL) {
        append_partitioning(options, sql);
    }
    for (guint i = 0; model->cluster_by[i] != NULL; i++) {
        g_autofree char *column = mb_sql_name(sql->dialect, model->cluster_by[i]);
        g_string_append_printf(options, "%s%s", i == 0 ? "\nCLUSTER BY " : ", ", column);
    }
    return g_string_free(options, FALSE);
}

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

static char *new_values(const MbWrite *write)
{
    g_auto(GStrv) values = g_strdupv(write->output_columns);
    convert_date(write, values);
    return mb_write_list(values, "");
}

/* The window is given in constants, which is what lets BigQuery prune the table's partitions. */
static char *one_statement(const MbWrite *write)
{
    g_autofree char *select = mb_write_select(write);
    g_autofree char *in_window = mb_condition(&write->table_time, "mbplan_old", write->window);
    GString *merge = g_string_new(NULL);
    g_string_printf(merge,
                    "MERGE INTO %s AS mbplan_old\nUSING (\n%s\n) AS mbplan_new\nON FALSE\n"
                    "WHEN NOT MATCHED BY SOURCE\n  AND %s\n  THEN DELETE\n"
                    "WHEN NOT MATCHED THEN INSERT ",
                    write->table, select, in_window[0] != '\0' ? in_window : "TRUE");
    if (write->table_columns == NULL) {
        g_string_append(merge, "ROW");
    } else {
        g_autofree char *columns = mb_write_list(write->table_columns, "");
        g_autofree char *values = new_values(write);
        g_string_append_printf(merge, "(%s)\n  VALUES (%s)", columns, values);
    }
    return g_string_free(merge, FALSE);
}

/* The test stands outside the MERGE, whose conditions so stay constants. */
static char *merge_unless_all_stray(const MbWrite *write)
{
    g_autofree char *is_wanted = mb_replace_is_not_all_stray("mbplan_tally");
    g_autofree char *merge = one_statement(write);
    return g_strdup_printf("IF %s THEN\n%s;\nEND IF", is_wanted, merge);
}

/* `apply` is one script, whose temporary tables no other job sees. Only its MERGE touches the
 * table: a transaction would abort every other batch that is being written to it. `prepare` has to
 * run the model a second time, though only as far as its event time needs. */
static void write_and_tally(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write)
{
    g_ptr_array_add(replacement->prepare, mb_replace_tally(sql, write, NULL));

    GPtrArray *apply = replacement->apply;
    mb_statements_add(apply, "CREATE TEMP TABLE mbplan_stage AS\nSELECT * FROM %s AS batch",
                      write->from);
    mb_write_read_from(write, "mbplan_stage");
    g_autofree char *tally = mb_replace_tally(sql, write, NULL);
    mb_statements_add(apply, "CREATE TEMP TABLE mbplan_tally (bucket INT64, n INT64) AS\n%s",
                      tally);
    g_ptr_array_add(apply, sql->refuses_only_strays ? merge_unless_all_stray(write)
                                                    : one_statement(write));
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
    .lookup_needs_schema = true,
    .table_options = table_options,
    .prefers_old_table = true,
    .replace_method = MB_REPLACE_STAGE_ONE_STATEMENT,
    .one_statement = one_statement,
    .write_and_tally = write_and_tally,
    .counting = &counting,
    .comparing = &comparing,
    .script_advice = "For BigQuery: bq query --use_legacy_sql=false < FILE. Each batch is one "
                     "atomic statement, and the first error ends the script.",
};
