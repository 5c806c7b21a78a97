/* Every value in a SQLite time column lands in its window, or is counted as unreadable. */
#include "harness.h"

#include <inttypes.h>

static const char *const declared_types[] = {"timestamp", "DATE", "TEXT", ""};
static const char *const zones[] = {"UTC", "America/New_York", "Pacific/Kiritimati",
                                    "Asia/Kathmandu"};

static MbConn *start_with_column(const char *type)
{
    MbConn *conn = harness_start();
    g_autofree char *create = g_strdup_printf("PRAGMA synchronous = OFF;"
                                              "CREATE TABLE raw.events (id, at %s);"
                                              "CREATE INDEX raw.by_time ON events (at)",
                                              type);
    harness_run(conn, create);
    return conn;
}

/* `time`, which is on a minute or a microsecond before one, as an SQL literal. */
static char *spell(GRand *random, const MbZone *zone, MbTime time)
{
    int offset = g_rand_int_range(random, -14 * 4, 14 * 4 + 1) * 15;
    int64_t seconds = time / MB_SECOND;
    const char *fraction = time % MB_SECOND != 0 ? ".999999" : "";
    MbTimeText utc = mb_time_iso(time);
    MbTimeText shifted = mb_time_iso(time + offset * MB_MINUTE);
    MbCivil local = mb_zone_civil(zone, time);
    if (local.hour + local.minute == 0 && *fraction == '\0' && g_rand_boolean(random)) {
        return g_strdup_printf("'%d-%02d-%02d'", local.year, local.month, local.day);
    }
    switch (g_rand_int_range(random, 0, 6)) {
    case 0:
        return g_strdup_printf("'%.10s %.8s%s'", utc.text, utc.text + 11, fraction);
    case 1:
        return g_strdup_printf("'%.19s%sZ'", utc.text, fraction);
    case 2:
        return g_strdup_printf("'%.16s'", utc.text);
    case 3:
        return g_strdup_printf("'%.19s%s%c%02d:%02d'", shifted.text, fraction,
                               offset < 0 ? '-' : '+', ABS(offset) / 60, ABS(offset) % 60);
    case 4:
        return g_strdup_printf("%" PRId64 "%s", seconds, time % MB_SECOND != 0 ? ".9996" : "");
    default:
        return g_strdup_printf("'%" PRId64 "'", seconds);
    }
}

/* Each row's id is the number of the batch that it belongs to. */
static void insert_rows(MbConn *conn, const MbGrid *grid, MbWindow span, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) insert = g_string_new("INSERT INTO raw.events VALUES ");
    for (int64_t number = 0; number < mb_grid_count(grid, span); number++) {
        MbWindow batch = mb_grid_batch(grid, mb_grid_step(grid, span.start, number));
        MbTime times[] = {batch.start, batch.start + 30 * MB_MINUTE, batch.end - 1};
        for (int i = 0; i < 30; i++) {
            g_autofree char *value = spell(random, grid->zone, times[i % 3]);
            g_string_append_printf(insert, "(%" PRId64 ", %s),", number, value);
        }
    }
    g_string_truncate(insert, insert->len - 1);
    harness_run(conn, insert->str);
}

static char *unreadable_in_source(MbConn *conn, const Fixture *fixture)
{
    g_autofree char *query =
        mb_sql_unreadable_times(fixture->sql.dialect, &fixture->source, fixture->sql.known_columns);
    return harness_query(conn, query);
}

/* For each declared type and zone, by day; and by hour where the type allows. The span holds a
 * change of New York's clocks. */
START_TEST(every_spelling_lands_in_its_window)
{
    const char *type = declared_types[_i % 4];
    bool hourly = _i >= 16 && strcmp(type, "DATE") != 0;
    g_autoptr(MbConn) conn = start_with_column(type);
    g_autoptr(Fixture) fixture = fixture_new("sqlite", "select * from @events");
    const MbGrid *grid = &fixture->model.grid;
    fixture_set_zone(fixture, zones[_i / 4 % 4]);
    fixture->model.grid.size.unit = hourly ? MB_UNIT_HOUR : MB_UNIT_DAY;
    MbWindow span = fixture_window(fixture, hourly ? "2025-03-08T22" : "2025-02-26", "2025-03-10");
    insert_rows(conn, grid, span, (guint32)_i);
    harness_prepare_table(conn, fixture);
    assert_text(unreadable_in_source(conn, fixture), "0:NULL");

    g_autoptr(GString) all = g_string_new(NULL);
    int64_t batches = mb_grid_count(grid, span);
    g_string_printf(all, "-3:%" PRId64, batches * 30);
    for (int64_t number = 0; number < batches; number++) {
        MbWindow batch = mb_grid_batch(grid, mb_grid_step(grid, span.start, number));
        assert_text(harness_replace(conn, fixture, batch, NULL), "0:30");
        g_autofree char *expected = g_strdup_printf("%" PRId64 ":30", number);
        assert_text(harness_query(conn, "SELECT id, count(*) FROM orders GROUP BY id "
                                        "ORDER BY id DESC LIMIT 1"),
                    expected);
        g_string_append_printf(all, " %s", expected);
    }
    assert_text(harness_replace(conn, fixture, span, NULL), all->str);
}
END_TEST

START_TEST(what_sqlite_cannot_read_is_counted)
{
    g_autoptr(MbConn) conn = start_with_column(declared_types[_i]);
    harness_run(conn, "INSERT INTO raw.events (at) VALUES ('2025-03-01 10:00:00+00'),"
                      "  ('2025-03-01 10:00:00+0900'), ('2025-03-01 10:00:00 UTC'), ('2025-3-1'),"
                      "  ('2025/03/01'), (1740823200000), (20250301), ('2025-02-31'), (''),"
                      "  ('10:00'), ('now'), (2460735.5), (CAST('2025-03-01' AS BLOB)),"
                      "  (NULL), ('2025-03-01'), ('1999-12-31'), ('9999-12-31 23:59:59.9999')");
    g_autoptr(Fixture) fixture = fixture_new("sqlite", "select * from @all");
    harness_prepare_table(conn, fixture);
    MbWindow window = fixture_window(fixture, "2025-03-01", "2025-03-02");
    assert_text(harness_replace(conn, fixture, window, NULL), "-2:13 -1:3 0:1");
    g_autofree char *found = unreadable_in_source(conn, fixture);
    ck_assert_msg(g_str_has_prefix(found, "13:"), "%s", found);
}
END_TEST

START_TEST(numbers_mean_what_the_project_says)
{
    static const struct {
        MbTimeType type;
        const char *values;
    } numbers[] = {
        {MB_TIME_TYPE_EPOCH_SECONDS, "(1740754799), (1740754800), ('1740841199'), (1740841200)"},
        {MB_TIME_TYPE_EPOCH_MILLIS, "(9), (1740754800000), ('1740841199999'), (1740841200000)"},
        {MB_TIME_TYPE_YYYYMMDD, "(20250228), (20250301), ('20250301'), (20250302)"},
    };
    static const char *const types[] = {"INTEGER", "TEXT", ""};
    g_autoptr(MbConn) conn = start_with_column(types[_i / 3]);
    g_autofree char *insert = g_strdup_printf(
        "INSERT INTO raw.events (at) VALUES ('2025-03-01'), %s", numbers[_i % 3].values);
    harness_run(conn, insert);
    g_autoptr(Fixture) fixture = fixture_new("sqlite", "select * from @all");
    fixture_set_zone(fixture, "Asia/Tokyo");
    fixture->source.event_time_type = fixture->model.table.event_time_type = numbers[_i % 3].type;
    harness_prepare_table(conn, fixture);
    MbWindow window = fixture_window(fixture, "2025-03-01", "2025-03-02");
    assert_text(harness_replace(conn, fixture, window, NULL), "-2:1 -1:2 0:2");
    assert_text(harness_replace(conn, fixture, window, NULL), "-3:2 -2:1 -1:2 0:2");
    assert_text(unreadable_in_source(conn, fixture), "1:2025-03-01");
}
END_TEST

START_TEST(a_window_is_found_through_an_index)
{
    g_autoptr(MbConn) conn = start_with_column(declared_types[_i]);
    g_autoptr(Fixture) fixture = fixture_new("sqlite", "select * from @events");
    fixture_set_zone(fixture, zones[_i]);
    harness_prepare_table(conn, fixture);
    g_autoptr(MbReplacement) replacement =
        mb_sql_replace(&fixture->sql, fixture_window(fixture, "2025-03-01", "2025-03-02"));
    g_autoptr(GString) plans = g_string_new(NULL);
    for (guint i = 0; i < replacement->prepare->len; i++) {
        const char *statement = replacement->prepare->pdata[i];
        g_autofree char *explain = g_strconcat("EXPLAIN QUERY PLAN ", statement, NULL);
        g_autofree char *plan = harness_query(conn, explain);
        g_string_append(plans, strstr(statement, "WHERE 0") == NULL ? plan : "");
        g_free(harness_query(conn, statement));
    }
    assert_contains(plans->str, "INDEX by_time");
    assert_contains(plans->str, "INDEX mbplan_time_");
    ck_assert_msg(!g_regex_match_simple("SCAN \\S*(orders|events)", plans->str, 0, 0), "%s",
                  plans->str);
}
END_TEST

START_TEST(a_created_table_keeps_the_declared_types)
{
    g_autoptr(MbConn) conn = harness_start();
    harness_run(conn, "CREATE TABLE raw.events (at DATE, total decimal(9, 2), odd \"a)b\");"
                      "CREATE TABLE raw.codes (code ANY) STRICT");
    g_autoptr(Fixture) fixture = fixture_new("sqlite", "select *, 1 as one from @events, codes");
    harness_prepare_table(conn, fixture);
    assert_text(harness_query(conn, "SELECT name, type FROM pragma_table_info('orders')"),
                "at:DATE total:decimal(9, 2) odd:a)b code: one:");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, every_spelling_lands_in_its_window, 0, 32);
    tcase_add_loop_test(cases, what_sqlite_cannot_read_is_counted, 0, 4);
    tcase_add_loop_test(cases, numbers_mean_what_the_project_says, 0, 9);
    tcase_add_loop_test(cases, a_window_is_found_through_an_index, 0, 4);
    tcase_add_test(cases, a_created_table_keeps_the_declared_types);
}
