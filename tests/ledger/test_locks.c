#include "fixture.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define DIED "(its process died before the batch finished)"

static MbEntry *start_batch(MbLedger *ledger, int day)
{
    MbEntry *entry = day_entry(day, MB_ENTRY_RUNNING, MB_ORIGIN_RUN, 9 * MB_DAY);
    ck_assert(take_lock(ledger, ORDERS));
    add_own_entry(ledger, ORDERS, entry);
    return entry;
}

static void assert_only_entry_is(MbLedger *ledger, MbEntryStatus status)
{
    g_autoptr(GPtrArray) entries = entries_of(ledger, ORDERS);
    ck_assert_uint_eq(entries->len, 1);
    ck_assert_int_eq(((const MbEntry *)entries->pdata[0])->status, status);
}

/* Returns once another process is in the middle of day 0. It waits until `*leash` is closed. */
static pid_t spawn_builder(int *leash)
{
    int ready[2];
    int wait_on[2];
    char byte = 0;
    ck_assert(pipe(ready) == 0 && pipe(wait_on) == 0);
    pid_t child = fork();
    if (child == 0) {
        close(wait_on[1]);
        start_batch(open_ledger("ledger.db", MB_LEDGER_WRITE), 0);
        _exit(write(ready[1], &byte, 1) == 1 && read(wait_on[0], &byte, 1) == 0 ? 0 : 1);
    }
    close(ready[1]);
    ck_assert_int_eq(read(ready[0], &byte, 1), 1);
    close(ready[0]);
    close(wait_on[0]);
    *leash = wait_on[1];
    return child;
}

START_TEST(a_lock_dies_with_its_process_and_the_batch_has_failed)
{
    int leash = -1;
    pid_t builder = spawn_builder(&leash);
    g_autoptr(MbLedger) reader = open_ledger("ledger.db", MB_LEDGER_READ);
    g_autoptr(MbLedger) rival = open_ledger("ledger.db", MB_LEDGER_WRITE);
    ck_assert(!take_lock(rival, ORDERS));
    assert_spans(reader, ORDERS, "0-1 running");
    assert_only_entry_is(reader, MB_ENTRY_RUNNING);

    ck_assert_int_eq(kill(builder, SIGKILL), 0);
    ck_assert_int_eq(waitpid(builder, NULL, 0), builder);
    close(leash);
    assert_spans(reader, ORDERS, "0-1 failed " DIED);
    assert_only_entry_is(reader, MB_ENTRY_FAILED);

    /* The next owner must not bring it back to life. */
    mb_entry_free(start_batch(rival, 1));
    assert_spans(reader, ORDERS, "0-1 failed " DIED ", 1-2 running");
    assert_sql("ledger.db", "SELECT status, '(' || note || ')' FROM attempts ORDER BY id",
               "failed|" DIED "\nrunning|\n");
}
END_TEST

START_TEST(a_lock_is_for_one_model_on_one_target_by_whatever_path)
{
    g_autoptr(MbLedger) first = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autofree char *link = mb_scratch_path("link.db");
    ck_assert_int_eq(symlink("ledger.db", link), 0);
    g_autoptr(MbLedger) second = open_ledger("link.db", MB_LEDGER_WRITE);

    ck_assert(take_lock(first, ORDERS));
    ck_assert(!take_lock(second, ORDERS));
    ck_assert(take_lock(second, CLICKS));
    ck_assert(take_lock(second, (MbSeries){"prod", "orders"}));
    mb_ledger_unlock(first, ORDERS);
    ck_assert(take_lock(second, ORDERS));
    g_clear_pointer(&second, mb_ledger_close);
    ck_assert(take_lock(first, CLICKS));
}
END_TEST

START_TEST(the_owner_of_a_lock_sees_its_own_batches_running)
{
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    mb_entry_free(start_batch(ledger, 0));
    mb_entry_free(start_batch(ledger, 1));
    assert_spans(ledger, ORDERS, "0-2 running");
    mb_ledger_unlock(ledger, ORDERS);
    assert_spans(ledger, ORDERS, "0-2 failed " DIED);
}
END_TEST

START_TEST(a_batch_that_finishes_under_a_reader_has_not_died)
{
    g_autoptr(MbLedger) writer = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autoptr(MbEntry) entry = start_batch(writer, 0);
    g_autoptr(MbLedger) reader = open_ledger("ledger.db", MB_LEDGER_READ);
    ck_assert(mb_ledger_begin(reader, NULL));
    assert_spans(reader, CLICKS, "");

    entry->status = MB_ENTRY_SUCCESS;
    finish_entry(writer, ORDERS, entry, 9 * MB_DAY);
    g_clear_pointer(&writer, mb_ledger_close);
    assert_spans(reader, ORDERS, "0-1 running");
    assert_only_entry_is(reader, MB_ENTRY_RUNNING);
    ck_assert(mb_ledger_end(reader, true, NULL));
    assert_spans(reader, ORDERS, "0-1 done");

    g_clear_pointer(&reader, mb_ledger_close);
    g_autofree char *log = mb_scratch_path("ledger.db-wal");
    ck_assert(!g_file_test(log, G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(a_running_entry_from_elsewhere_has_no_process_here)
{
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autoptr(MbEntry) entry = day_entry(0, MB_ENTRY_RUNNING, MB_ORIGIN_RUN, 9 * MB_DAY);
    mb_entry_free(start_batch(ledger, 1));
    add_entry(ledger, ORDERS, entry);
    assert_spans(ledger, ORDERS, "0-1 failed " DIED ", 1-2 running");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_test(cases, a_lock_dies_with_its_process_and_the_batch_has_failed);
    tcase_add_test(cases, a_lock_is_for_one_model_on_one_target_by_whatever_path);
    tcase_add_test(cases, the_owner_of_a_lock_sees_its_own_batches_running);
    tcase_add_test(cases, a_batch_that_finishes_under_a_reader_has_not_died);
    tcase_add_test(cases, a_running_entry_from_elsewhere_has_no_process_here);
}
