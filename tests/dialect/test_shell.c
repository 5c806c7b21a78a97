/* SQLite's scripts, run by the real sqlite3 shell with no options. */
#include "fixture.h"

#include <gio/gio.h>

#define QUERY "select id, at from @events"

/* What the shell printed, or NULL if it failed. */
static char *shell(const char *file, const char *script)
{
    g_autofree char *path = mb_scratch_path(file);
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) process =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                             G_SUBPROCESS_FLAGS_STDERR_SILENCE,
                         &error, "sqlite3", "-init", "/dev/null", path, NULL);
    assert_ok(error);
    g_autofree char *output = NULL;
    ck_assert(g_subprocess_communicate_utf8(process, script, NULL, &output, NULL, NULL));
    return g_subprocess_get_successful(process) ? g_strchomp(g_steal_pointer(&output)) : NULL;
}

static void given(const char *statements)
{
    assert_text(shell("raw's.db", "CREATE TABLE events (id, at timestamp);"
                                  "INSERT INTO events VALUES (1, '2025-03-01 10:00'),"
                                  "  (2, '2025-03-02T10:00Z'), (3, '2025-03-03');"),
                "");
    assert_text(shell("main.db", statements), "");
}

/* The table, with an old row on each day, which takes no row 2 if `picky`. */
static void given_old_rows(bool picky)
{
    g_autofree char *statements =
        g_strdup_printf("CREATE TABLE orders (id CHECK (id <> %d), at); CREATE TABLE log (line);"
                        "INSERT INTO orders VALUES (11, '2025-03-01'), (12, '2025-03-02'),"
                        "  (13, '2025-03-03');",
                        picky ? 2 : 0);
    given(statements);
}

static bool play(const Fixture *fixture, MbScriptKind kind, const char *start)
{
    g_autofree char *raw = mb_scratch_path("raw's.db");
    g_autoptr(GString) script = g_string_new(NULL);
    mb_script_open(script, fixture->sql.dialect);
    mb_script_attach(script, mb_dialect_find("sqlite", NULL), "raw", raw);
    fixture_script(fixture, script, kind, fixture_window(fixture, start, "2025-03-04"));
    g_autofree char *output = shell("main.db", script->str);
    return output != NULL;
}

static void assert_ids(const char *expected)
{
    assert_text(
        shell("main.db", "SELECT group_concat(id) FROM (SELECT id FROM orders ORDER BY at)"),
        expected);
}

static void add_hook(Fixture *fixture, GPtrArray *hooks, const char *text)
{
    g_ptr_array_add(hooks, fixture_template(fixture, text));
}

START_TEST(a_first_build_can_be_run_twice_and_keeps_strays_out)
{
    given("");
    g_autoptr(Fixture) fixture =
        fixture_new("sqlite", QUERY " union all select 9, '2024-01-01' -- the end;");
    ck_assert(play(fixture, MB_SCRIPT_FIRST_BUILD, "2025-03-01"));
    ck_assert(play(fixture, MB_SCRIPT_FIRST_BUILD, "2025-03-01"));
    assert_ids("1,2,3");
    assert_text(shell("main.db", "SELECT count(*) FROM pragma_index_list('orders')"), "1");
}
END_TEST

START_TEST(a_model_named_like_its_source_leaves_the_source_alone)
{
    given("");
    g_autoptr(Fixture) fixture = fixture_new("sqlite", QUERY " where 0");
    fixture->model.table.relation.name = (char *)"events";
    ck_assert(!play(fixture, MB_SCRIPT_EXISTING, "2025-03-01"));
    assert_text(shell("raw's.db", "SELECT count(*) FROM events"), "3");
}
END_TEST

START_TEST(an_error_keeps_its_window_whole_and_stops_the_script)
{
    given_old_rows(true);
    g_autoptr(Fixture) fixture = fixture_new("sqlite", QUERY);
    ck_assert(!play(fixture, MB_SCRIPT_EXISTING, "2025-03-01"));
    assert_ids("1,12,13");
}
END_TEST

START_TEST(a_query_that_does_not_compile_deletes_nothing)
{
    static const char *const queries[] = {"select nope from @events", "select 1, * from @events",
                                          "select id, at as att from @events", "selec"};
    given_old_rows(false);
    g_autoptr(Fixture) fixture = fixture_new("sqlite", queries[_i]);
    ck_assert(!play(fixture, MB_SCRIPT_EXISTING, "2025-03-01"));
    assert_ids("11,12,13");
}
END_TEST

START_TEST(known_columns_are_matched_by_name)
{
    given_old_rows(false);
    g_autoptr(Fixture) fixture = fixture_new("sqlite", "select at, id from @events");
    fixture_know(fixture, &fixture->model.table, "id; at");
    ck_assert(play(fixture, MB_SCRIPT_EXISTING, "2025-03-02"));
    assert_ids("11,2,3");
}
END_TEST

START_TEST(a_model_that_reads_this_sees_its_window_as_it_was)
{
    given_old_rows(false);
    g_autoptr(Fixture) fixture = fixture_new("sqlite", "select id + 10 as id, at from @this");
    ck_assert(play(fixture, MB_SCRIPT_EXISTING, "2025-03-02"));
    assert_ids("11,22,23");
}
END_TEST

START_TEST(hooks_run_once_around_the_batches)
{
    given_old_rows(false);
    g_autoptr(Fixture) fixture = fixture_new("sqlite", QUERY);
    const char *hook = "insert into log select sum(id) from @this; -- a note";
    add_hook(fixture, fixture->model.pre_hooks, hook);
    add_hook(fixture, fixture->model.post_hooks, hook);
    ck_assert(play(fixture, MB_SCRIPT_EXISTING, "2025-03-01"));
    assert_text(shell("main.db", "SELECT group_concat(line) FROM log"), "36,6");
}
END_TEST

START_TEST(a_failed_hook_stops_the_script)
{
    given_old_rows(false);
    g_autoptr(Fixture) fixture = fixture_new("sqlite", QUERY);
    add_hook(fixture, fixture->model.pre_hooks, _i == 0 ? "nonsense;" : "nonsense;\nselect 1");
    ck_assert(!play(fixture, MB_SCRIPT_EXISTING, "2025-03-01"));
    assert_ids("11,12,13");
}
END_TEST

START_TEST(a_hook_never_commits_half_a_batch)
{
    given_old_rows(true);
    g_autoptr(Fixture) fixture = fixture_new("sqlite", QUERY);
    add_hook(fixture, fixture->model.post_hooks, "begin;\ninsert into log values (1);\ncommit");
    ck_assert(!play(fixture, MB_SCRIPT_EXISTING, "2025-03-01"));
    assert_ids("1,12,13");
}
END_TEST

START_TEST(a_full_refresh_keeps_views_and_indexes)
{
    given("CREATE TABLE orders (id, at); INSERT INTO orders VALUES (9, '2020-01-01');"
          "CREATE UNIQUE INDEX mine ON orders (id); CREATE VIEW seen AS SELECT * FROM orders;");
    g_autoptr(Fixture) fixture = fixture_new("sqlite", QUERY);
    ck_assert(play(fixture, MB_SCRIPT_FULL_REFRESH, "2025-03-01"));
    assert_ids("1,2,3");
    assert_text(shell("main.db", "SELECT count(*) FROM seen;"
                                 "SELECT name FROM sqlite_schema WHERE name NOT LIKE '%_time_%'"),
                "3\norders\nmine\nseen");
}
END_TEST

START_TEST(a_full_refresh_that_fails_changes_nothing)
{
    given_old_rows(false);
    g_autoptr(Fixture) fixture =
        fixture_new("sqlite", _i == 0 ? QUERY " where json(iif(id = 2, '{', '1'))"
                                      : "select *, 1 from @events");
    fixture_know(fixture, &fixture->model.table, "id; at");
    ck_assert(!play(fixture, MB_SCRIPT_FULL_REFRESH, "2025-03-01"));
    assert_ids("11,12,13");
    assert_text(shell("main.db", "SELECT count(*) FROM sqlite_schema"), "2");
}
END_TEST

START_TEST(frozen_rows_stay_and_can_be_read_as_this)
{
    given_old_rows(false);
    g_autoptr(Fixture) fixture =
        fixture_new("sqlite", "select id + (select max(id) from @this) as id, at from @events");
    fixture->model.frozen_before = fixture_window(fixture, "2025-03-02", "2025-03-03").start;
    ck_assert(play(fixture, MB_SCRIPT_FULL_REFRESH, "2025-03-02"));
    assert_ids("11,13,16");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_test(cases, a_first_build_can_be_run_twice_and_keeps_strays_out);
    tcase_add_test(cases, a_model_named_like_its_source_leaves_the_source_alone);
    tcase_add_test(cases, an_error_keeps_its_window_whole_and_stops_the_script);
    tcase_add_loop_test(cases, a_query_that_does_not_compile_deletes_nothing, 0, 4);
    tcase_add_test(cases, known_columns_are_matched_by_name);
    tcase_add_test(cases, a_model_that_reads_this_sees_its_window_as_it_was);
    tcase_add_test(cases, hooks_run_once_around_the_batches);
    tcase_add_loop_test(cases, a_failed_hook_stops_the_script, 0, 2);
    tcase_add_test(cases, a_hook_never_commits_half_a_batch);
    tcase_add_test(cases, a_full_refresh_keeps_views_and_indexes);
    tcase_add_loop_test(cases, a_full_refresh_that_fails_changes_nothing, 0, 2);
    tcase_add_test(cases, frozen_rows_stay_and_can_be_read_as_this);
}
