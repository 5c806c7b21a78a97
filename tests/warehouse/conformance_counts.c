/* Row counts on every engine, and that they agree with what a batch reads and writes. */
#include "harness.h"

#include "mbplan/verify/counts/rows.h"

#include <inttypes.h>

/* Makes raw.events (id, at) from `rows`, written "1 2025-03-01; NULL 2025-03-02". */
static Fixture *start_with(MbConn *conn, const char *type, const char *rows)
{
    bool is_text = !g_str_equal(type, "bigint");
    bool casts = is_text && !g_str_equal(engine.type, "sqlite");
    g_autofree char *at = mb_sql_name(mb_dialect_find(engine.type, NULL), "at");
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_printf(script, "CREATE TABLE raw.events (id integer, %s %s);", at, type);
    g_auto(GStrv) lines = g_strsplit(rows, "; ", -1);
    for (GStrv line = lines; *line != NULL; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, " ", 2);
        g_autofree char *value = casts     ? g_strdup_printf("CAST('%s' AS %s)", cells[1], type)
                                 : is_text ? g_strdup_printf("'%s'", cells[1])
                                           : g_strdup(cells[1]);
        g_string_append_printf(script, "%s(%s, %s)",
                               line == lines ? "INSERT INTO raw.events VALUES " : ", ", cells[0],
                               value);
    }
    g_autoptr(GError) error = NULL;
    mb_conn_run_script(conn, script->str, &error);
    assert_ok(error);
    Fixture *fixture = fixture_new(engine.type, "select * from @events");
    ck_assert(harness_learn_columns(conn, fixture, &fixture->source));
    return fixture;
}

/* Asks as a reader does, but on the test's own connection. */
static void count(MbConn *conn, const Fixture *fixture, MbRowCounts *counts)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MbReader) reader = mb_reader_new((MbReader){.dialect = fixture->sql.dialect});
    ck_assert(
        mb_row_counts_ask(counts, reader, fixture->sql.known_columns, (MbTimeout){0}, &error));
    const MbQuestion *question = &g_array_index(reader->questions, MbQuestion, 0);
    MbAnswer answer = {0};
    mb_conn_run(conn, question->statements, &answer.rows, &error);
    assert_ok(error);
    mb_question_deliver(question, &answer, NULL);
    assert_ok(error);
}

/* "rows@oldest" for each batch that has rows, with the time in UTC and without its year. */
static char *describe(const Fixture *fixture, const MbRowCounts *counts, MbWindow window)
{
    GString *text = g_string_new(NULL);
    for (MbWindow batch = {.end = window.start}; batch.end < window.end;) {
        batch = mb_grid_batch(&fixture->model.grid, batch.end);
        ck_assert(mb_row_counts_has(counts, &fixture->model, batch));
        MbMeasure measure = mb_row_counts_read(counts, &fixture->model, batch);
        ck_assert((measure.rows == 0) == (measure.oldest == MB_TIME_MIN));
        if (measure.rows > 0) {
            g_string_append_printf(text, "%s%" PRId64 "@%.14s", text->len > 0 ? " " : "",
                                   measure.rows, mb_time_iso(measure.oldest).text + 5);
        }
    }
    return g_string_free(text, FALSE);
}

static MbRowCounts *counts_of_source(const Fixture *fixture, MbWindow window)
{
    MbRowCounts *counts = mb_row_counts_new(&fixture->source);
    mb_row_counts_want_reads(counts, &fixture->model, &fixture->input, window);
    return counts;
}

static char *count_source(MbConn *conn, const Fixture *fixture, MbWindow window)
{
    g_autoptr(MbRowCounts) counts = counts_of_source(fixture, window);
    count(conn, fixture, counts);
    return describe(fixture, counts, window);
}

static char *replace(MbConn *conn, const Fixture *fixture, MbWindow window)
{
    g_autoptr(GError) error = NULL;
    char *tally = harness_replace(conn, fixture, window, &error);
    assert_ok(error);
    return tally;
}

/* The same as count_source(), by a replacement that is then abandoned. */
static char *count_while_writing(MbConn *conn, Fixture *fixture, MbWindow window)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MbRowCounts) counts = counts_of_source(fixture, window);
    g_autoptr(GPtrArray) expressions = g_ptr_array_new_with_free_func(g_free);
    for (int input = 0; input < 2; input++) {
        g_ptr_array_add(expressions, mb_row_counts_expression(counts, fixture->sql.dialect,
                                                              fixture->sql.known_columns, NULL));
    }
    MbSqlModel sql = fixture->sql;
    sql.input_counts = expressions;
    g_autoptr(MbReplacement) replacement = mb_sql_replace(&sql, window);
    g_autoptr(MbRows) tally = NULL;
    mb_conn_run(conn, replacement->prepare, &tally, &error);
    assert_ok(error);
    ck_assert(mb_conn_run(conn, replacement->abandon, NULL, NULL));
    for (guint row = 0; row < tally->height; row++) {
        int64_t bucket = 0;
        ck_assert(mb_rows_integer(tally, row, 0, &bucket, NULL));
        if (bucket == MB_TALLY_READ - 1) {
            ck_assert(mb_row_counts_take_text(counts, mb_rows_text(tally, row, 1), NULL));
            return describe(fixture, counts, window);
        }
    }
    return NULL;
}

/* One batch on its own is counted by a simpler query. */
static void assert_each_batch_counts_alike(MbConn *conn, Fixture *fixture, MbWindow window)
{
    for (MbWindow batch = {.end = window.start}; batch.end < window.end;) {
        batch = mb_grid_batch(&fixture->model.grid, batch.end);
        g_autofree char *expected = count_source(conn, fixture, batch);
        assert_text(count_while_writing(conn, fixture, batch), expected);
    }
}

#define DATES_IN_KOLKATA "1@02-28T18:30:00 3@03-01T18:30:00"
#define TIMES_IN_KOLKATA "1@03-01T18:29:59 3@03-01T18:30:01"

/* Each has an old row, one on 1 March in Kolkata, and three on the 2nd, of which two lack an id. */
static const struct {
    const char *column; /* NULL for a timestamp. */
    MbTimeType type;
    const char *rows, *expected;
} types[] = {
    {NULL, MB_TIME_TYPE_TIMESTAMP,
     "1 1969-12-30 18:30:00; 1 2025-03-01 18:29:59.999999; NULL 2025-03-02 09:00:00; "
     "NULL 2025-03-01 18:30:01.5; 2 2025-03-02 18:29:59",
     TIMES_IN_KOLKATA},
    {NULL, MB_TIME_TYPE_TIMESTAMPTZ,
     "1 1969-12-30 18:30:00+00:00; 1 2025-03-02 03:29:59.999999+09:00; "
     "NULL 2025-03-02 09:00:00+00:00; NULL 2025-03-01 10:30:01.5-08:00; 2 2025-03-02 "
     "18:29:59+00:00",
     TIMES_IN_KOLKATA},
    {"date", MB_TIME_TYPE_DATE,
     "1 1969-12-31; 1 2025-03-01; NULL 2025-03-02; NULL 2025-03-02; 2 2025-03-02",
     DATES_IN_KOLKATA},
    {"bigint", MB_TIME_TYPE_YYYYMMDD,
     "1 19691231; 1 20250301; NULL 20250302; NULL 20250302; 2 20250302", DATES_IN_KOLKATA},
    {"bigint", MB_TIME_TYPE_EPOCH_SECONDS,
     "1 -106200; 1 1740853799; NULL 1740906000; NULL 1740853801; 2 1740940199", TIMES_IN_KOLKATA},
    {"bigint", MB_TIME_TYPE_EPOCH_MILLIS,
     "1 -106200000; 1 1740853799999; NULL 1740906000000; NULL 1740853801500; 2 1740940199000",
     TIMES_IN_KOLKATA},
};

/* The source has an event_time_zone, unless that would have an effect. */
static Fixture *start_with_type(MbConn *conn, int index)
{
    MbTimeType type = types[index].type;
    const char *column = type == MB_TIME_TYPE_TIMESTAMP     ? engine.local_type
                         : type == MB_TIME_TYPE_TIMESTAMPTZ ? engine.zoned_type
                                                            : types[index].column;
    Fixture *fixture = start_with(conn, column, types[index].rows);
    fixture_set_zone(fixture, "Asia/Kolkata");
    fixture->source.event_time_type = fixture->model.table.event_time_type = type;
    if (type != MB_TIME_TYPE_TIMESTAMP) {
        fixture->source.event_time_zone = mb_zone_find("America/Denver", NULL);
    }
    return fixture;
}

static void assert_counts_everything(MbConn *conn, const Fixture *fixture)
{
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&fixture->source);
    mb_row_counts_want_everything(counts);
    count(conn, fixture, counts);
    MbMeasure all = mb_row_counts_read(counts, &fixture->model, MB_ALL_TIME);
    ck_assert_int_eq(all.rows, 5);
    ck_assert_str_eq(mb_time_iso(all.oldest).text, "1969-12-30T18:30:00Z");
}

static void assert_repeats(MbConn *conn, Fixture *fixture, MbWindow window, MbWindow expected)
{
    static char *key[] = {(char *)"id", NULL};
    MbModel writer = fixture->model;
    writer.table = fixture->source;
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&writer.table);
    mb_row_counts_want(counts, &writer, window);
    mb_row_counts_want_repeats(counts, key);
    count(conn, fixture, counts);
    g_autoptr(MbWindows) where = mb_windows_new();
    ck_assert_int_eq(mb_row_counts_repeats(counts, &writer, where), 1);
    ck_assert(where->len == 1 && mb_window_equal(where->at[0], expected));
}

START_TEST(each_type_of_time_is_counted_with_its_oldest_row_and_its_repeats)
{
    g_autoptr(MbConn) conn = harness_start();
    g_autoptr(Fixture) fixture = start_with_type(conn, _i);
    MbWindow window = fixture_window(fixture, "2025-03-01", "2025-03-04");
    assert_text(count_source(conn, fixture, window), types[_i].expected);
    assert_counts_everything(conn, fixture);
    assert_repeats(conn, fixture, window, fixture_window(fixture, "2025-03-02", "2025-03-03"));
    if (mb_sql_counts_while_writing(fixture->sql.dialect)) {
        harness_prepare_table(conn, fixture);
        assert_text(count_while_writing(conn, fixture, window), types[_i].expected);
        assert_each_batch_counts_alike(conn, fixture, window);
        MbWindow empty = fixture_window(fixture, "2025-04-01", "2025-04-03");
        assert_text(count_while_writing(conn, fixture, empty), "");
    }
}
END_TEST

/* Batches of half an hour in UTC, around a change of the clocks that the rows were timed by. */
static const struct {
    const char *zone, *start, *end, *rows, *counts, *tally;
    const char *repeats_start, *repeats_end;
} clock_changes[] = {
    {"Europe/Berlin", "2025-03-30 00:00", "2025-03-30 02:00",
     "1 2025-03-30 01:59:59; 2 2025-03-30 02:00:00; 3 2025-03-30 02:45:00; 2 2025-03-30 03:00:00; "
     "4 2025-03-30 03:30:00; 5 2025-03-30 04:00:00",
     "1@03-30T00:59:59 3@03-30T01:00:00 1@03-30T01:30:00", "1:1 2:3 3:1", "2025-03-30 01:00",
     "2025-03-30 01:30"},
    {"Europe/Berlin", "2025-10-26 00:00", "2025-10-26 03:00",
     "1 2025-10-26 01:59:59; 1 2025-10-26 00:00:00; 2 2025-10-26 02:00:00; 3 2025-10-26 02:30:00; "
     "3 2025-10-26 02:59:59.999999; 4 2025-10-26 03:00:00",
     "1@10-26T00:00:00 2@10-26T00:30:00 1@10-26T02:00:00", "0:1 1:2 4:1", "2025-10-26 00:30",
     "2025-10-26 01:00"},
    {"Australia/Lord_Howe", "2025-04-05 14:00", "2025-04-05 16:00",
     "1 2025-04-06 01:29:59; 2 2025-04-06 01:45:00; 3 2025-04-06 02:00:00; 3 2025-04-06 02:29:59",
     "1@04-05T14:29:59 1@04-05T14:45:00 2@04-05T15:30:00", "0:1 1:1 3:2", "2025-04-05 15:30",
     "2025-04-05 16:00"},
};

static Fixture *start_with_clock_change(MbConn *conn, int index)
{
    Fixture *fixture = start_with(conn, engine.local_type, clock_changes[index].rows);
    fixture->model.grid.size = (MbPeriod){30, MB_UNIT_MINUTE};
    fixture->source.event_time_zone = mb_zone_find(clock_changes[index].zone, NULL);
    fixture->model.table.event_time_zone = fixture->source.event_time_zone;
    return fixture;
}

START_TEST(a_local_time_is_read_written_and_counted_in_one_and_the_same_batch)
{
    g_autoptr(MbConn) conn = harness_start();
    g_autoptr(Fixture) fixture = start_with_clock_change(conn, _i);
    MbWindow window = fixture_window(fixture, clock_changes[_i].start, clock_changes[_i].end);
    assert_text(count_source(conn, fixture, window), clock_changes[_i].counts);
    harness_prepare_table(conn, fixture);
    if (mb_sql_counts_while_writing(fixture->sql.dialect)) {
        assert_text(count_while_writing(conn, fixture, window), clock_changes[_i].counts);
        assert_each_batch_counts_alike(conn, fixture, window);
    }
    assert_text(replace(conn, fixture, window), clock_changes[_i].tally);
    assert_repeats(
        conn, fixture, window,
        fixture_window(fixture, clock_changes[_i].repeats_start, clock_changes[_i].repeats_end));
}
END_TEST

START_TEST(the_hour_that_the_clocks_repeat_has_no_local_times)
{
    g_autoptr(MbConn) conn = harness_start();
    g_autoptr(Fixture) fixture = start_with_clock_change(conn, 1);
    harness_prepare_table(conn, fixture);
    MbWindow first = fixture_window(fixture, "2025-10-26 00:00", "2025-10-26 01:00");
    MbWindow second = fixture_window(fixture, "2025-10-26 01:00", "2025-10-26 02:00");
    assert_text(replace(conn, fixture, first), "0:1 1:2");
    assert_text(replace(conn, fixture, second), "");
    assert_text(count_source(conn, fixture, second), "");
    assert_text(replace(conn, fixture, first), "-3:3 0:1 1:2");
}
END_TEST

START_TEST(for_a_model_that_dbt_builds_a_local_time_is_in_utc)
{
    g_autoptr(MbConn) conn = harness_start();
    g_autoptr(Fixture) fixture = start_with_clock_change(conn, 1);
    MbDbtModel dbt = {0};
    fixture->model.dbt = &dbt;
    MbWindow window = fixture_window(fixture, "2025-10-26 01:00", "2025-10-26 02:30");
    assert_text(count_source(conn, fixture, window), "1@10-26T01:59:59 1@10-26T02:00:00");
    harness_prepare_table(conn, fixture);
    assert_text(replace(conn, fixture, window), "1:1 2:1");
}
END_TEST

void add_count_cases(TCase *cases)
{
    tcase_add_loop_test(cases, each_type_of_time_is_counted_with_its_oldest_row_and_its_repeats, 0,
                        G_N_ELEMENTS(types));
    tcase_add_loop_test(cases, a_local_time_is_read_written_and_counted_in_one_and_the_same_batch,
                        0, G_N_ELEMENTS(clock_changes));
    tcase_add_test(cases, the_hour_that_the_clocks_repeat_has_no_local_times);
    tcase_add_test(cases, for_a_model_that_dbt_builds_a_local_time_is_in_utc);
}
