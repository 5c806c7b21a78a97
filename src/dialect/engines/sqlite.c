/* SQLite. A column holds whatever was put in it, so each value is read for what it is: text in any
 * of SQLite's spellings, or ten-digit epoch seconds. */
#include "dialect/names.h"
#include "dialect/write/write.h"

#include <inttypes.h>

/* Unless the project says what a number means, only ten digits pass for epoch seconds. That leaves
 * out 20250301 and milliseconds, and makes the digits sort alike as text and as numbers. */
#define FIRST_EPOCH INT64_C(1000000000)
#define LAST_EPOCH INT64_C(9999999999)

/* unixepoch() rounds to the millisecond, which would carry 23:59:59.9996 into the next day. */
#define TEXT_SECONDS(value) "unixepoch(replace(" value ", '.999', '.0'))"

/* The years 1 to 9999, less a margin for the days that bounds are widened by. */
static const MbWindow calendar = {-719158 * MB_DAY, 2932893 * MB_DAY};

/* A bound with integer affinity makes digits stored as text compare as numbers too. */
static char *numeric_condition(const MbTimeColumn *column, const char *name, MbWindow window)
{
    g_autofree char *start = mb_condition_bound(column, window.start);
    g_autofree char *end = mb_condition_bound(column, window.end);
    return g_strdup_printf("%s >= CAST(%s AS INTEGER)\n  AND %s < CAST(%s AS INTEGER)", name, start,
                           name, end);
}

/* Ranges that an index can serve, and that hold every value of the window. A date in text is less
 * than a day from its instant, whatever offset follows it. */
static void append_index_ranges(GString *out, const char *name, MbWindow window)
{
    g_string_append_printf(out, "(%s BETWEEN '%.10s' AND '%.10s'", name,
                           mb_condition_timestamp(window.start - MB_DAY).text,
                           mb_condition_timestamp(window.end + 2 * MB_DAY - 1).text);
    int64_t first = MAX(window.start / MB_SECOND, FIRST_EPOCH);
    int64_t last = MIN(window.end / MB_SECOND, LAST_EPOCH);
    if (first <= last) {
        g_string_append_printf(out,
                               "\n    OR %s BETWEEN %" PRId64 " AND %" PRId64
                               " OR %s BETWEEN '%" PRId64 "' AND '%" PRId64 "'",
                               name, first, last, name, first, last);
    }
    g_string_append_c(out, ')');
}

static void append_between(GString *out, MbWindow window)
{
    g_string_append_printf(out, "BETWEEN %" PRId64 " AND %" PRId64, window.start / MB_SECOND,
                           window.end / MB_SECOND - 1);
}

static char *is_date(const char *name)
{
    return g_strdup_printf("%s LIKE '____-%%' AND %s NOT LIKE '%%:%%'", name, name);
}

static char *lacks_zone(const char *name)
{
    return g_strdup_printf("%s LIKE '____-%%' AND substr(%s, 11) NOT GLOB '*[-+Zz]*'", name, name);
}

/* Opens an iif() that holds the values which pass `test` to a window of their own. */
static void append_case(GString *out, const char *test, const char *seconds, MbWindow window)
{
    g_string_append_printf(out, "iif(%s,\n    %s ", test, seconds);
    append_between(out, window);
    g_string_append(out, ",\n    ");
}

static char *condition(const MbTimeColumn *column, const char *name, MbWindow window)
{
    window = mb_window_intersect(window, calendar);
    if (mb_time_type_is_number(column->type)) {
        return numeric_condition(column, name, window);
    }
    GString *out = g_string_new(NULL);
    append_index_ranges(out, name, window);
    g_string_append(out, "\n  AND ");

    g_autofree char *seconds = g_strdup_printf(TEXT_SECONDS("%s"), name);
    const MbZone *local_zone = column->local_zone;
    bool tells_dates_apart = column->zone != mb_zone_utc() || local_zone != NULL;
    if (tells_dates_apart) {
        g_autofree char *test = is_date(name);
        g_autofree char *midnight = g_strdup_printf("unixepoch(%s)", name);
        append_case(out, test, midnight,
                    (MbWindow){mb_sql_day(column->zone, window.start),
                               mb_sql_day(column->zone, window.end)});
    }
    if (local_zone != NULL) {
        g_autofree char *test = lacks_zone(name);
        append_case(out, test, seconds,
                    (MbWindow){mb_sql_local_time(local_zone, window.start),
                               mb_sql_local_time(local_zone, window.end)});
    }
    g_string_append_printf(out, "iif(%s LIKE '____-%%', %s,\n      CAST(%s AS INTEGER)) ", name,
                           seconds, name);
    append_between(out, window);
    g_string_append(out, local_zone != NULL ? "))" : tells_dates_apart ? ")" : "");
    return g_string_free(out, FALSE);
}

static char *readable(const MbTimeColumn *column)
{
    const char *name = column->name;
    if (mb_time_type_is_number(column->type)) {
        return numeric_condition(column, name, calendar);
    }
    g_autofree char *seconds = g_strdup_printf(TEXT_SECONDS("%s"), name);
    MbWindow epochs = {FIRST_EPOCH * MB_SECOND, LAST_EPOCH * MB_SECOND};
    g_autofree char *is_epoch = condition(column, name, epochs);
    /* unixepoch() takes 31 February; adding no days shows that it is not what it says. */
    return g_strdup_printf("iif(%s LIKE '____-%%',\n"
                           "  typeof(%s) = 'text' AND %s IS NOT NULL\n"
                           "  AND date(substr(%s, 1, 10), '+0 days') IS substr(%s, 1, 10),\n  %s)",
                           name, name, seconds, name, name, is_epoch);
}

/* CREATE TABLE AS would keep only affinities, and turn DATE and TIMESTAMP alike into NUM. */
static char *define_columns(const MbSqlModel *sql)
{
    const MbTable *table = &sql->model->table;
    const MbColumn *time = mb_columns_find(sql->output, table->event_time);
    GString *list = g_string_new(NULL);
    mb_foreach (const MbColumn, column, sql->output) {
        const char *type = column->type;
        if (column == time && type[0] == '\0' && mb_time_type_is_number(table->event_time_type)) {
            type = "INTEGER"; /* Else its index would not serve numeric_condition(). */
        }
        bool is_plain = g_regex_match_simple("^([a-z_][\\w ]*(\\([\\d, ]+\\))?)?\\z", type,
                                             G_REGEX_CASELESS, 0);
        g_autofree char *name = mb_name_exact(sql->dialect, column->name);
        g_autofree char *spelled = is_plain ? g_strdup(type) : mb_name_exact(sql->dialect, type);
        g_string_append_printf(list, "%s%s%s%s", list->len > 0 ? ", " : "", name,
                               type[0] != '\0' ? " " : "", spelled);
    }
    return g_string_free(list, FALSE);
}

static char *create_index(const MbSqlModel *sql, const char *column, bool if_absent)
{
    g_autofree char *schema = mb_sql_schema(sql->dialect, sql->into);
    g_autofree char *table = mb_sql_name(sql->dialect, sql->into->name);
    g_autofree char *index = mb_name_scratch("time", sql->into);
    return g_strdup_printf("CREATE INDEX %s%s.%s ON %s (%s)", if_absent ? "IF NOT EXISTS " : "",
                           schema, index, table, column);
}

/* BEGIN IMMEDIATE would lock every attached file. A first statement that writes locks only the
 * table's own, and waits its turn, as a write that follows a read cannot. */
static char *lock(const MbWrite *write, MbWindow window)
{
    (void)window;
    return g_strdup_printf("DELETE FROM %s WHERE 0 /* takes the write lock */", write->table);
}

/* Only a trigger may use RAISE. A bad JSON path fails too, and the error quotes it. */
static void check_after_delete(GPtrArray *statements, const MbWrite *write)
{
    g_autofree char *old_rows = mb_write_old_rows(write);
    mb_statements_add(statements,
                      "SELECT json_extract('{}', 'the DELETE left rows behind') "
                      "/* fails if it did */\nFROM %s",
                      old_rows);
}

/* Division rounds towards zero, so the number is first moved past the year 1 by whole days. */
static char *divide(const char *number, int64_t by)
{
    int64_t shift = by > 1 ? -calendar.start / MB_SECOND * 1000 : 0;
    return g_strdup_printf("((CAST(%s AS INTEGER) + %" PRId64 ") / %" PRId64 " - %" PRId64 ")",
                           number, shift, by, shift / by);
}

/* The driver defines mbplan_hash(). A function takes only so many arguments, so calls nest. */
static char *hash_sum(GStrv values)
{
    GString *hash = g_string_new("0");
    for (guint i = 0; values[i] != NULL; i++) {
        if (i % 100 == 0) {
            g_string_prepend(hash, "mbplan_hash(");
        }
        bool ends_call = i % 100 == 99 || values[i + 1] == NULL;
        g_string_append_printf(hash, ", %s%s", values[i], ends_call ? ")" : "");
    }
    g_string_append_c(g_string_prepend(hash, "sum("), ')');
    return g_string_free(hash, FALSE);
}

static const MbCounting counting = {
    .seconds = {.yyyymmdd = "unixepoch(printf('%04d-%02d-01', {} / 10000, {} / 100 % 100), "
                            "({} % 100 - 1) || ' days')",
                .other = "iif({} LIKE '____-%', " TEXT_SECONDS("{}") ", {})"},
    .latest_millis =
        {.other =
             "CAST(round(max(CASE WHEN {} LIKE '____-%'\n"
             "  THEN (julianday({}) - 2440587.5) * 86400000\n"
             "  ELSE nullif({} + 0, 0) * iif({} + 0 < 100000000000, 1000, 1) END)) AS INTEGER)"},
    .write_divide = divide,
    .write_hash_sum = hash_sum,
    .no_number = "NULL",
    .join_texts = "group_concat",
};

static const MbLooseTyping loose_typing = {condition, readable, is_date, lacks_zone,
                                           define_columns};

/* The rules by which a declared type gives a column its affinity. */
#define INTEGER_AFFINITY "int"
#define TEXT_AFFINITY "char|clob|text"
#define NO_AFFINITY "blob|^$|^any$"
#define REAL_AFFINITY "real|floa|doub"

/* A CAST converts whatever it is given, and a column only what loses nothing by that. */
#define IF_NUMBER(type) "iif(CAST({} AS NUMERIC) = {}, CAST({} AS " type "), {})"

/* A time with an offset becomes one in UTC. datetime() is not given the fraction, which it rounds.
 */
#define OFFSET "ltrim(substr({}, 20), '.0123456789')"
#define FRACTION "rtrim(rtrim(substr({}, 20, length({}) - 19 - length(" OFFSET ")), '0'), '.')"
#define IN_UTC                                                                                     \
    "coalesce(iif(length({}) > 19 AND typeof({}) = 'text' AND " OFFSET " <> ''\n"                  \
    "      AND {} LIKE '____-__-_____:__:__%',\n"                                                  \
    "    datetime(substr({}, 1, 19) || " OFFSET ") ||\n      " FRACTION " || 'Z', NULL), {})"

static const MbComparing comparing = {
    .stored =
        (const MbTypeRule[]){
            {INTEGER_AFFINITY, "iif(typeof({}) = 'text', " IF_NUMBER("NUMERIC") ", {})"},
            {TEXT_AFFINITY, "iif(typeof({}) IN ('integer', 'real'), CAST({} AS TEXT), {})"},
            {NO_AFFINITY, "+{}"},
            {REAL_AFFINITY, IF_NUMBER("REAL")},
            {"", "iif(typeof({}) = 'text', " IF_NUMBER("NUMERIC") ", {})"},
            {0}},
    .comparable =
        (const MbTypeRule[]){
            {"json", "iif(typeof({}) = 'text' AND json_valid({}), (SELECT json_group_array(\n"
                     "    json_array(fullkey, iif(type IN ('integer', 'real'), '', type),\n"
                     "      iif(type = 'real' AND atom = CAST(atom AS INTEGER), "
                     "CAST(atom AS INTEGER), atom) || ''))\n"
                     "    FROM (SELECT * FROM json_tree({}) ORDER BY fullkey)), {})"},
            {"timestamp|datetime", IN_UTC},
            {"", "{} COLLATE BINARY"},
            {0}},
    .any_as_text =
        "CASE WHEN typeof({}) = 'blob' THEN quote({})\n"
        "    WHEN typeof({}) = 'real' AND CAST({} || '' AS REAL) <> {} THEN printf('%!.17g', {})\n"
        "    ELSE {} || '' END",
    /* A column of numbers stores a whole real as an integer. In any other, only a real is a float.
     */
    .doubles = "^(?!.*(" INTEGER_AFFINITY "|" TEXT_AFFINITY "|json))",
    .exact_part = (const MbTypeRule[]){{NO_AFFINITY, "iif(typeof({}) = 'real', NULL, {})"},
                                       {"", "iif(typeof({}) IN ('text', 'blob'), {}, NULL)"},
                                       {0}},
    .is_integer = "typeof({}) = 'integer'",
};

const MbDialect mb_dialect_sqlite = {
    .name = "sqlite",
    .quote = '`', /* In double quotes, a misspelt column would be taken for a string. */
    .default_schema = "main",
    .has_no_databases = true,
    .loose_typing = &loose_typing,
    .schemas_are_files = true,
    .create_index = create_index,
    .replace_method = MB_REPLACE_DELETE_INSERT,
    .begin = "BEGIN",
    .temp_prefix = "temp.",
    .lock = lock,
    .check_after_delete = check_after_delete,
    .write_and_tally = mb_replace_in_transaction,
    .rollback_guard = "SAVEPOINT mbplan",
    .counting = &counting,
    .comparing = &comparing,
    .raise = "json_extract('{}', {message})",
    .script_advice = "For SQLite: sqlite3 DATABASE < FILE. Semicolons lead their lines so that, "
                     "after an error, the shell never reaches the COMMIT.",
    .client_runs_chunks = true,
};
