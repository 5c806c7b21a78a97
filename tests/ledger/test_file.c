#include "fixture.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Each file in the scratch folder with its checksum. That of a -shm file, which is only SQLite's
 * shared memory, is left out. */
static char *describe_folder(void)
{
    g_autofree char *folder = mb_scratch_path("");
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = mb_scratch_path(name);
        g_autofree guchar *bytes = NULL;
        gsize length = 0;
        ck_assert(g_file_get_contents(path, (char **)&bytes, &length, NULL));
        g_autofree char *sum = g_compute_checksum_for_data(
            G_CHECKSUM_SHA1, bytes, g_str_has_suffix(name, "-shm") ? 0 : length);
        g_ptr_array_add(lines, g_strconcat(name, " ", sum, NULL));
    }
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

static void assert_folder_is(const char *expected)
{
    g_autofree char *actual = describe_folder();
    ck_assert_str_eq(actual, expected);
}

static void make_ledger(void)
{
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    add_done_day(ledger, ORDERS, 0);
}

/* Leaves the change in the log, as a process that is killed does. */
static void change_in_log_only(const char *sql)
{
    g_autofree char *path = mb_scratch_path("ledger.db");
    sqlite3 *db = NULL;
    sqlite3_open(path, &db);
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    ck_assert_int_eq(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static void overwrite_page(off_t number)
{
    char garbage[4096];
    memset(garbage, 'x', sizeof garbage);
    g_autofree char *path = mb_scratch_path("ledger.db");
    int file = open(path, O_WRONLY);
    ck_assert_int_eq(pwrite(file, garbage, sizeof garbage, (number - 1) * 4096), sizeof garbage);
    close(file);
}

static void assert_refused_untouched(const char *complaint)
{
    g_autofree char *path = mb_scratch_path("ledger.db");
    g_autofree char *before = describe_folder();
    for (MbLedgerMode mode = MB_LEDGER_READ; mode <= MB_LEDGER_WRITE; mode++) {
        g_autoptr(GError) error = NULL;
        ck_assert_ptr_null(mb_ledger_open(path, mode, &error));
        ck_assert(g_error_matches(error, MB_ERROR, MB_ERROR_LEDGER));
        assert_contains(error->message, path);
        assert_contains(error->message, complaint);
        assert_folder_is(before);
    }
}

START_TEST(a_file_of_text_is_refused)
{
    mb_scratch_write("ledger.db", _i == 0 ? "\n" : "model,start,end\n");
    assert_refused_untouched("is not an mbplan ledger");
}
END_TEST

START_TEST(another_database_is_refused)
{
    assert_sql("ledger.db", "CREATE TABLE orders (id)", "");
    assert_refused_untouched("is not an mbplan ledger");
    assert_sql("ledger.db", "PRAGMA journal_mode = WAL", "wal\n");
    assert_refused_untouched("is not an mbplan ledger");
    change_in_log_only("INSERT INTO orders VALUES (1)");
    assert_refused_untouched("is not an mbplan ledger");
}
END_TEST

START_TEST(a_newer_ledger_is_refused)
{
    make_ledger();
    change_in_log_only("PRAGMA user_version = 99");
    assert_refused_untouched("newer mbplan: it has format 99");
    assert_sql("ledger.db", "PRAGMA user_version", "99\n");
    assert_refused_untouched("newer mbplan: it has format 99");
}
END_TEST

START_TEST(a_ledger_with_any_page_overwritten_is_refused)
{
    make_ledger();
    if (_i % 2 == 0) {
        change_in_log_only("CREATE TABLE extra (id)");
    }
    overwrite_page(_i);
    assert_refused_untouched("damaged");
}
END_TEST

START_TEST(a_truncated_ledger_is_refused)
{
    static const off_t lengths[] = {50, 4096, 20000};
    g_autofree char *path = mb_scratch_path("ledger.db");
    make_ledger();
    ck_assert_int_eq(truncate(path, lengths[_i]), 0);
    assert_refused_untouched("damaged");
}
END_TEST

START_TEST(damage_in_a_large_ledger_is_found_by_the_check)
{
    make_ledger();
    assert_sql("ledger.db", "CREATE TABLE padding AS SELECT zeroblob(3000000)", "");
    g_autoptr(MbLedger) sound = open_ledger("ledger.db", MB_LEDGER_READ);
    ck_assert(mb_ledger_check(sound, NULL));
    g_clear_pointer(&sound, mb_ledger_close);

    overwrite_page(100);
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_READ);
    g_autoptr(GError) error = NULL;
    ck_assert(!mb_ledger_check(ledger, &error));
    assert_contains(error->message, "is damaged");
}
END_TEST

START_TEST(an_impossible_value_is_damage)
{
    make_ledger();
    assert_sql("ledger.db",
               "DROP TRIGGER records_never_change; "
               "UPDATE records SET status = 77; UPDATE spans SET state = -1",
               "");
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_READ);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(mb_ledger_entries(ledger, ORDERS, MB_ALL_TIME, NULL));
    ck_assert_ptr_null(mb_ledger_coverage(ledger, ORDERS, &error));
    assert_contains(error->message, "is damaged");
}
END_TEST

static void assert_reading_changes_nothing(const char *name, const char *spans)
{
    g_autofree char *before = describe_folder();
    MbLedger *ledger = open_ledger(name, MB_LEDGER_READ);
    g_autoptr(MbEntry) entry = day_entry(5, MB_ENTRY_FAILED, MB_ORIGIN_IMPORT, 0);
    bool taken = false;
    ck_assert(mb_ledger_begin(ledger, NULL));
    assert_spans(ledger, ORDERS, spans);
    ck_assert(!mb_ledger_add(ledger, ORDERS, entry, NULL, NULL));
    ck_assert(mb_ledger_end(ledger, true, NULL));
    ck_assert(!mb_ledger_lock(ledger, ORDERS, &taken, NULL));
    mb_ledger_close(ledger);
    assert_folder_is(before);
}

START_TEST(reading_leaves_no_trace)
{
    assert_reading_changes_nothing("absent/ledger.db", "");
    mb_scratch_write("ledger.db", "");
    assert_reading_changes_nothing("ledger.db", "");
    make_ledger();
    assert_reading_changes_nothing("ledger.db", "0-1 done");
}
END_TEST

START_TEST(a_ledger_that_cannot_be_written_can_be_read)
{
    const uid_t nobody = 65534; /* Permissions do not bind root. */
    uid_t user = getuid();
    g_autofree char *folder = mb_scratch_path("");
    g_autofree char *path = mb_scratch_path("ledger.db");
    make_ledger();
    ck_assert_int_eq(chmod(folder, _i == 0 ? 0555 : 0777), 0);
    ck_assert_int_eq(chmod(path, _i == 0 ? 0666 : 0444), 0);
    ck_assert(user != 0 || setresuid(nobody, nobody, 0) == 0);

    assert_reading_changes_nothing("ledger.db", "0-1 done");
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(mb_ledger_open(path, MB_LEDGER_WRITE, &error));
    assert_contains(error->message, "it is read-only");

    ck_assert_int_eq(setresuid(user, user, user), 0);
    ck_assert_int_eq(chmod(folder, 0700), 0);
}
END_TEST

START_TEST(any_name_is_a_path_and_a_folder_is_not_a_ledger)
{
    const char *name = "caf\xC3\xA9 50%/file:a?mode=ro#.db";
    g_autofree char *path = mb_scratch_path(name);
    g_autofree char *folder = g_path_get_dirname(path);
    mb_ledger_close(open_ledger(name, MB_LEDGER_WRITE));
    assert_sql(name, "PRAGMA user_version; PRAGMA journal_mode", "2\nwal\n");

    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(mb_ledger_open(folder, MB_LEDGER_READ, &error));
    assert_contains(error->message, "it is not a file");
}
END_TEST

static void write_when_told(const char *name, int day, int starting_gun)
{
    char byte;
    ck_assert_int_eq(read(starting_gun, &byte, 1), 0);
    g_autoptr(MbLedger) reader = open_ledger(name, MB_LEDGER_READ);
    mb_coverage_free(coverage_of(reader, ORDERS));
    g_clear_pointer(&reader, mb_ledger_close);
    g_autoptr(MbLedger) ledger = open_ledger(name, MB_LEDGER_WRITE);
    add_done_day(ledger, ORDERS, day);
}

START_TEST(several_processes_can_create_it_at_once)
{
    pid_t children[6];
    int gun[2];
    ck_assert_int_eq(pipe(gun), 0);
    for (int i = 0; i < 6; i++) {
        children[i] = fork();
        if (children[i] == 0) {
            close(gun[1]);
            write_when_told("new/ledger.db", i, gun[0]);
            _exit(0);
        }
    }
    close(gun[0]);
    close(gun[1]);
    for (int i = 0; i < 6; i++) {
        assert_child_succeeds(children[i]);
    }
    g_autoptr(MbLedger) ledger = open_ledger("new/ledger.db", MB_LEDGER_READ);
    assert_spans(ledger, ORDERS, "0-6 done");
    assert_sql("new/ledger.db", "SELECT count(DISTINCT id) FROM attempts", "6\n");
}
END_TEST

START_TEST(a_write_that_finds_no_room_loses_nothing_else)
{
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autoptr(MbEntry) entry = day_entry(1, MB_ENTRY_SUCCESS, MB_ORIGIN_IMPORT, 9 * MB_DAY);
    g_autoptr(GError) error = NULL;
    add_done_day(ledger, ORDERS, 0);

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max});
    bool ok = mb_ledger_begin(ledger, &error) &&
              mb_ledger_end(ledger, mb_ledger_add(ledger, ORDERS, entry, NULL, &error), &error);
    setrlimit(RLIMIT_FSIZE, &usual);

    ck_assert(!ok);
    assert_contains(error->message, "free space");
    assert_spans(ledger, ORDERS, "0-1 done");
    add_entry(ledger, ORDERS, entry);
    assert_spans(ledger, ORDERS, "0-2 done");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_file_of_text_is_refused, 0, 2);
    tcase_add_test(cases, another_database_is_refused);
    tcase_add_test(cases, a_newer_ledger_is_refused);
    tcase_add_loop_test(cases, a_ledger_with_any_page_overwritten_is_refused, 2, 12);
    tcase_add_loop_test(cases, a_truncated_ledger_is_refused, 0, 3);
    tcase_add_test(cases, damage_in_a_large_ledger_is_found_by_the_check);
    tcase_add_test(cases, an_impossible_value_is_damage);
    tcase_add_test(cases, reading_leaves_no_trace);
    tcase_add_loop_test(cases, a_ledger_that_cannot_be_written_can_be_read, 0, 2);
    tcase_add_test(cases, any_name_is_a_path_and_a_folder_is_not_a_ledger);
    tcase_add_loop_test(cases, several_processes_can_create_it_at_once, 0, 20);
    tcase_add_test(cases, a_write_that_finds_no_room_loses_nothing_else);
}
