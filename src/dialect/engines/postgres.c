/* PostgreSQL. */
#include "dialect/names.h"
#include "dialect/write/write.h"

#include <inttypes.h>
#include <string.h>

static char *do_block(const MbDialect *dialect, const char *body)
{
    g_autofree char *quoted = strstr(body, "$$") == NULL ? g_strconcat("$$", body, "$$", NULL)
                                                         : mb_sql_string(dialect, body);
    return g_strconcat("DO ", quoted, NULL);
}

/* Runs `statement` if `condition` holds. `handler` is an EXCEPTION clause, or "". */
static char *only_if(const MbSqlModel *sql, const char *condition, const char *statement,
                     const char *handler)
{
    g_autofree char *body = g_strdup_printf(" BEGIN IF %s THEN\n    %s;\nEND IF; %sEND ", condition,
                                            statement, handler);
    return do_block(sql->dialect, body);
}

/* IF NOT EXISTS would need the right to create schemas even when this one is there, and would
 * fail when two models create it at the same moment. */
static char *create_schema(const MbSqlModel *sql)
{
    g_autofree char *name = mb_sql_name(sql->dialect, sql->into->schema);
    g_autofree char *text = mb_sql_string(sql->dialect, name);
    g_autofree char *is_absent = g_strdup_printf("to_regnamespace(%s) IS NULL", text);
    g_autofree char *create = g_strconcat("CREATE SCHEMA ", name, NULL);
    return only_if(sql, is_absent, create,
                   "EXCEPTION WHEN duplicate_schema OR unique_violation THEN NULL; ");
}

static char *create_index(const MbSqlModel *sql, const char *column, bool if_absent)
{
    g_autofree char *table = mb_sql_relation(sql->dialect, sql->into);
    if (!if_absent) {
        return g_strdup_printf("CREATE INDEX ON %s (%s)", table, column);
    }
    /* A table that was there before is left as it is: indexing it could block its writers. */
    g_autofree char *index = mb_name_scratch("time", sql->into);
    g_autofree char *is_empty = g_strdup_printf("NOT EXISTS (SELECT FROM %s)", table);
    g_autofree char *create =
        g_strdup_printf("CREATE INDEX IF NOT EXISTS %s ON %s (%s)", index, table, column);
    return only_if(sql, is_empty, create, "");
}

/* Advisory locks form a tree: the table, its days in UTC, their hours. A window takes the nodes
 * that cover it, and shares those above. So windows that overlap always collide, even if two runs
 * cut their batches differently, while neighbours run side by side. All take them from the top
 * and in time order, which rules out deadlock. */
enum {
    LOCK_TABLE = 0, /* Days count down from here, and hours up. */
    MOST_DAYS_LOCKED = 40,
    MOST_HOURS_LOCKED = 49,
};

static void append_lock(GString *out, const char *table_key, int64_t node, bool shared)
{
    g_string_append_printf(out, "%s pg_advisory_xact_lock%s(%s, %" PRId64 ")",
                           out->len > 0 ? "," : "SELECT", shared ? "_shared" : "", table_key, node);
}

static char *lock(const MbWrite *write, MbWindow window)
{
    g_autofree char *text = mb_sql_string(write->dialect, write->table);
    g_autofree char *key = g_strconcat(text, "::regclass::int", NULL);
    GString *out = g_string_new(NULL);
    int64_t length = window.end - window.start;
    bool by_table = window.start < 0 || length > MOST_DAYS_LOCKED * MB_DAY;
    bool whole_days = window.start % MB_DAY == 0 && window.end % MB_DAY == 0;
    bool by_hour = !by_table && !whole_days && length <= MOST_HOURS_LOCKED * MB_HOUR;

    append_lock(out, key, LOCK_TABLE, !by_table);
    for (int64_t day = window.start / MB_DAY; !by_table && day * MB_DAY < window.end; day++) {
        append_lock(out, key, LOCK_TABLE - 1 - day, by_hour);
    }
    for (int64_t hour = window.start / MB_HOUR; by_hour && hour * MB_HOUR < window.end; hour++) {
        append_lock(out, key, LOCK_TABLE + 1 + hour, false);
    }
    return g_string_free(out, FALSE);
}

/* The parts of one statement run in no set order. Counting the deleted rows makes the INSERT wait
 * for the DELETE, so that a unique index never sees an old row beside its new one. All parts read
 * one snapshot, so a model that reads `this` sees the window as it was. */
static char *one_statement(const MbWrite *write)
{
    g_autofree char *delete = mb_write_delete(write);
    g_autofree char *insert = mb_write_insert(write);
    return g_strdup_printf("WITH mbplan_deleted AS (\n%s\nRETURNING 1)\n%s\n"
                           "%s (SELECT count(*) FROM mbplan_deleted) >= 0 /* delete first */",
                           delete, insert,
                           mb_window_equal(write->window, MB_ALL_TIME) ? "WHERE" : "  AND");
}

/* ---- Rows that a DELETE leaves behind ---- */

#define FAIL_IF_LEFT "IF mbplan_left > 0 THEN RAISE 'the DELETE left rows behind'; END IF"

static void check_after_delete(GPtrArray *statements, const MbWrite *write)
{
    g_autofree char *old_rows = mb_write_old_rows(write);
    g_autofree char *body = g_strdup_printf(
        " DECLARE mbplan_left bigint := count(*) FROM %s;\nBEGIN " FAIL_IF_LEFT "; END ", old_rows);
    g_ptr_array_add(statements, do_block(write->dialect, body));
}

/* One statement cannot look between its DELETE and its INSERT, and two would break a foreign key to
 * rows that are about to come back. So where the DELETE could leave rows, it is first tried alone
 * and undone. `ending` gets their number as mbplan_left. In tgtype, 8 stands for DELETE.
 *
 * Under a script's exit_on_error no error can be caught. So that is off for the trial, and any
 * other error is raised anew once it is back on. */
static char *try_delete(const MbWrite *write, const char *ending)
{
    g_autofree char *table = mb_sql_string(write->dialect, write->table);
    g_autofree char *old_rows = mb_write_old_rows(write);
    g_autofree char *body = g_strdup_printf(
        " DECLARE mbplan_left bigint := 0; BEGIN\n"
        "IF relrowsecurity OR relhassubclass OR EXISTS (SELECT FROM pg_trigger\n"
        "    WHERE tgrelid = pg_class.oid AND NOT tgisinternal AND tgtype & 8 > 0)\n"
        "  FROM pg_class WHERE oid = %s::regclass\n"
        "THEN BEGIN\nSET LOCAL exit_on_error = off;\nDELETE FROM %s;\nmbplan_left := count(*) FROM "
        "%s;\n"
        "RAISE 'that was only a trial';\n"
        "EXCEPTION WHEN raise_exception OR integrity_constraint_violation THEN NULL;\n"
        "WHEN OTHERS OR query_canceled THEN RAISE '%%', SQLERRM USING ERRCODE = SQLSTATE;\n"
        "END; END IF;\n"
        "%s; END ",
        table, old_rows, old_rows, ending);
    return do_block(write->dialect, body);
}

static void check_before_one_statement(GPtrArray *statements, const MbWrite *write)
{
    g_ptr_array_add(statements, try_delete(write, FAIL_IF_LEFT));
}

/* ---- Executing ----
 *
 * Staging the model's rows to count them would add a fifth to the time of a batch. So they
 * go straight into the table, and the counts are left on the way in settings that end with the
 * transaction. The inputs are counted in that same statement, since each has its own snapshot. */

#define SETTING(name) "current_setting('mbplan." name "', true)"
#define COUNTER(name) "coalesce(nullif(" SETTING(name) ", ''), '0')"
#define COUNT_AND_SKIP(name)                                                                       \
    "set_config('mbplan." name "', (" COUNTER(name) "::bigint + 1)::text, true) IS NULL"

/* The OFFSET is always 0. Working it out runs the DELETE before the first row is inserted, and its
 * presence keeps the planner from moving the count of stray rows into the model's joins. */
static char *replace_and_count(const MbSqlModel *sql, const MbWrite *write)
{
    g_autoptr(GString) offset =
        g_string_new("0 * set_config('mbplan.replaced', count(*)::text, true)::bigint");
    for (guint i = 0; i < mb_input_counts_length(sql); i++) {
        g_string_append_printf(offset, "\n  + 0 * length(set_config('mbplan.read_%u', %s, true))",
                               i, (const char *)sql->input_counts->pdata[i]);
    }
    g_autofree char *fenced =
        g_strdup_printf("(SELECT * FROM %s AS query OFFSET (\n  SELECT %s FROM mbplan_deleted))",
                        write->from, offset->str);
    MbWrite unfiltered = *write;
    unfiltered.from = fenced;
    unfiltered.window = MB_ALL_TIME;
    g_autofree char *delete = mb_write_delete(write);
    g_autofree char *insert = mb_write_insert(&unfiltered);
    g_autofree char *in_window = mb_condition(&write->output_time, NULL, write->window);
    g_autofree char *in_margins = mb_replace_within_margins(sql, write);
    GString *statement = g_string_new(NULL);
    g_string_printf(
        statement, "WITH mbplan_deleted AS (\n%s\nRETURNING 1)\n%s\nWHERE CASE WHEN %s THEN true\n",
        delete, insert, in_window);
    if (in_margins != NULL) {
        g_string_append_printf(statement, "  WHEN %s THEN %s\n", in_margins,
                               COUNT_AND_SKIP("margins"));
    }
    g_string_append(statement, "  ELSE " COUNT_AND_SKIP("strays") " END");
    return g_string_free(statement, FALSE);
}

static char *tally_from_table(const MbSqlModel *sql, const MbWrite *write)
{
    g_autofree char *in_window = mb_condition(&write->table_time, NULL, write->window);
    g_autofree char *written = g_strdup_printf("%s WHERE %s", write->table, in_window);
    MbWrite table = *write;
    table.from = written;
    table.output_time = write->table_time;
    return mb_replace_tally(sql, &table, SETTING("replaced") "::bigint");
}

static void write_and_tally(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write)
{
    if (!sql->into_is_plain) {
        g_ptr_array_add(
            replacement->prepare,
            try_delete(write, "PERFORM set_config('mbplan.left', mbplan_left::text, true)"));
    }
    g_ptr_array_add(replacement->prepare, replace_and_count(sql, write));

    bool by_insert = sql->into_is_plain &&
                     (sql->only != NULL || mb_grid_count(&sql->model->grid, write->window) == 1);
    replacement->tallied = by_insert ? MB_TALLIED_BY_INSERT : MB_TALLIED_BY_PREPARE;
    GString *query = g_string_new(NULL);
    if (by_insert) {
        g_string_printf(query, "VALUES (%d, " SETTING("replaced") "),", MB_TALLY_REPLACED);
    } else {
        g_autofree char *tally = tally_from_table(sql, write);
        g_string_printf(query,
                        "SELECT bucket, total::text FROM (%s) AS tally (bucket, total)\n"
                        "UNION ALL VALUES",
                        tally);
    }
    g_string_append_printf(query, " (%d, " COUNTER("strays") "), (%d, " COUNTER("margins") ")",
                           MB_TALLY_STRAY, MB_TALLY_MARGIN);
    if (!sql->into_is_plain) {
        g_string_append_printf(query, ", (%d, " SETTING("left") ")", MB_TALLY_LEFT);
    }
    for (guint i = 0; i < mb_input_counts_length(sql); i++) {
        g_string_append_printf(query, ", (%d, " SETTING("read_%u") ")", MB_TALLY_READ - (int)i, i);
    }
    g_ptr_array_add(replacement->prepare, g_string_free(query, FALSE));
}

/* ---- Counting rows ---- */

/* A slice divides a day, so any midnight in UTC will do as the origin. Before 15.7, date_bin() errs
 * on times before its origin. */
static char *slice_start(const MbTimeColumn *column, int64_t slice_seconds)
{
    if (column->type != MB_TIME_TYPE_TIMESTAMP && column->type != MB_TIME_TYPE_TIMESTAMPTZ) {
        return NULL;
    }
    return g_strdup_printf("date_bin('%" PRId64 " seconds', %s, '0001-01-01 00:00:00+00:00')",
                           slice_seconds, column->name);
}

static const MbCounting counting = {
    /* date_part() is several times faster than extract(), which works in decimals. */
    .seconds = {.yyyymmdd = "date_part('epoch', make_date({}::int / 10000, {}::int / 100 % 100, 1)"
                            " + ({}::int % 100 - 1))",
                .other = "date_part('epoch', {})"},
    .slice_start = slice_start,
    .latest_millis.other =
        "floor(date_part('epoch', max({}) FILTER (WHERE isfinite({}))) * 1000)::bigint",
    .divide = "floor(({})::float8 / {by})::bigint",
    .hash_sum = "sum(hashtextextended(ROW({})::text COLLATE \"C\", 0) & 4294967295)::bigint",
    .no_number = "NULL::bigint",
    .join_texts = "string_agg",
    /* These settings last only for the query's transaction. */
    .before_hashing = "SELECT set_config('TimeZone', 'UTC', true), "
                      "set_config('DateStyle', 'ISO, YMD', true), "
                      "set_config('IntervalStyle', 'postgres', true), "
                      "set_config('extra_float_digits', '1', true)",
};

static const MbComparing comparing = {
    /* A CAST would cut a text to the column's length, where an INSERT fails. */
    .stored = (const MbTypeRule[]){{"^character varying(\\(\\d+\\))?$", "CAST({} AS text)"},
                                   {"^character varying(\\(\\d+\\))?\\[\\]$", "CAST({} AS text[])"},
                                   {"^character\\(\\d+\\)$", "CAST({} AS bpchar)"},
                                   {0}},
    /* The rest go by their text: some have no equality, and some a loose one, as citext has. */
    .comparable =
        (const MbTypeRule[]){
            /* jsonb refuses the escape for a zero, which json takes. */
            {"^json$", "CASE WHEN strpos({}::text COLLATE \"C\", chr(92) || 'u0000') > 0\n"
                       "    THEN to_jsonb({}::text) ELSE {}::jsonb END"},
            {"^json\\[\\]$", "{}::jsonb[]"},
            {"^(smallint|integer|bigint|numeric(\\(.*\\))?|real|double precision|boolean|date|"
             "timestamp.* zone|uuid|bytea|jsonb)(\\[\\])?$",
             NULL},
            {"", "{}::text COLLATE \"C\""},
            {0}},
    .any_as_text = "{}::text COLLATE \"C\"",
    .as_text = (const MbTypeRule[]){{"^numeric$", "trim_scale({})::text"}, {0}},
    .doubles = "^double precision$",
    .singles = "^real$",
    .read_only = "SELECT set_config('transaction_read_only', 'on', true)",
};

const MbDialect mb_dialect_postgres = {
    .name = "postgres",
    .quote = '"',
    .string_escape = MB_ESCAPE_DOUBLED_OR_FLAG,
    .fold = MB_FOLD_LOWER,
    /* A literal without a type takes the column's, and so owes nothing to the session's zone. */
    .literal = {.local = "'{}'", .other = "'{}+00:00'"},
    /* The colon asks for the zone called CET, say, and not for the abbreviation. */
    .to_instant = {.date = "{}::timestamp AT TIME ZONE ':{zone}'",
                   .timestamp = "{} AT TIME ZONE 'UTC'",
                   .timestamptz = "{}",
                   .local = "{} AT TIME ZONE ':{local}'"},
    .from_instant = {.date = "({} AT TIME ZONE ':{zone}')::date",
                     .timestamp = "{} AT TIME ZONE 'UTC'",
                     .local = "{} AT TIME ZONE ':{local}'"},
    .day_of_24_hours = "INTERVAL '24 hours'",
    .create_schema = create_schema,
    .create_index = create_index,
    .retypes_with_using = true,
    .replace_method = MB_REPLACE_LOCK_ONE_STATEMENT,
    /* At a stricter level the snapshot would date from before the wait for the lock. */
    .begin = "BEGIN ISOLATION LEVEL READ COMMITTED",
    .temp_prefix = "pg_temp.",
    .lock = lock,
    .one_statement = one_statement,
    .check_after_delete = check_after_delete,
    .check_before_one_statement = check_before_one_statement,
    .write_and_tally = write_and_tally,
    .counting = &counting,
    .comparing = &comparing,
    .raise = "CAST({message} AS integer)",
    .script_advice = "For PostgreSQL: psql -f FILE. The first error ends the session.",
    .session = {"SET exit_on_error = on"},
};
