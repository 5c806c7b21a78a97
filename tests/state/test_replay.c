#include "support/suite.h"

#include "naive.h"

#include "mbplan/judge/staleness.h"
#include "mbplan/state/replay.h"

static GPtrArray *entries;

static void start_history(void)
{
    entries = g_ptr_array_new_with_free_func((GDestroyNotify)mb_entry_free);
}

static void end_history(void)
{
    g_ptr_array_unref(entries);
}

/* An entry for the hours 0 to 24. */
static MbEntry *add(MbEntryStatus status, int as_of_hour)
{
    MbEntry *entry =
        mb_entry_new((MbWindow){0, MB_DAY}, status, MB_ORIGIN_RUN, as_of_hour * MB_HOUR);
    entry->id = entries->len + 1;
    g_ptr_array_add(entries, entry);
    return entry;
}

static MbEntry *judge(const MbEntry *attempt, MbEntryStatus status, int as_of_hour)
{
    MbEntry *finding = add(status, as_of_hour);
    finding->rank = attempt->rank;
    return finding;
}

static MbReplayedSpan replayed_at(int hour)
{
    g_autoptr(GArray) replay =
        mb_replay(entries, (MbWindow){hour * MB_HOUR, hour * MB_HOUR + 1}, mb_stale_is_change);
    ck_assert_uint_eq(replay->len, 1);
    return g_array_index(replay, MbReplayedSpan, 0);
}

#define assert_state(hour, name) ck_assert_str_eq(mb_state_name(replayed_at(hour).state), name)

START_TEST(a_success_is_partial_from_its_as_of_on)
{
    MbEntry *success = add(MB_ENTRY_SUCCESS, 5);
    assert_state(4, "done");
    assert_state(5, "partial");
    success->rows = 0;
    assert_state(4, "empty");
}
END_TEST

START_TEST(a_void_erases_only_what_was_adopted_before_it)
{
    MbEntry *adopted = add(MB_ENTRY_SUCCESS, 50);
    adopted->origin = MB_ORIGIN_ADOPT;
    adopted->rank = MB_TIME_MIN;
    add(MB_ENTRY_VOID, 40);
    assert_state(0, "done");
    add(MB_ENTRY_VOID, 60);
    assert_state(0, "missing");
}
END_TEST

START_TEST(rank_decides_and_the_later_id_breaks_a_tie)
{
    const MbEntry *success = add(MB_ENTRY_SUCCESS, 30);
    add(MB_ENTRY_FAILED, 29);
    assert_state(0, "done");
    add(MB_ENTRY_FAILED, 30);
    assert_state(0, "failed");
    ck_assert_ptr_eq(replayed_at(0).built_by, success);
    ck_assert_int_eq(replayed_at(0).changed_at, 30 * MB_HOUR);
    add(MB_ENTRY_VOID, 31);
    assert_state(0, "missing");
    ck_assert_ptr_null(replayed_at(0).built_by);
}
END_TEST

START_TEST(a_finding_lasts_until_the_next_attempt)
{
    const MbEntry *first = add(MB_ENTRY_SUCCESS, 30);
    judge(first, MB_ENTRY_LATE, 50);
    assert_state(0, "late");
    add(MB_ENTRY_SUCCESS, 30);
    assert_state(0, "done");
    add(MB_ENTRY_SUCCESS, 40);
    judge(first, MB_ENTRY_DRIFTED, 60);
    assert_state(0, "done");
    ck_assert_ptr_null(replayed_at(0).finding);
}
END_TEST

START_TEST(the_latest_finding_counts_and_whole_stays_in_force)
{
    const MbEntry *success = add(MB_ENTRY_SUCCESS, 5);
    judge(success, MB_ENTRY_SOUND, 30);
    assert_state(9, "partial");
    judge(success, MB_ENTRY_WHOLE, 31);
    judge(success, MB_ENTRY_SHRUNK, 33);
    judge(success, MB_ENTRY_LATE, 32);
    assert_state(9, "done");
    ck_assert_int_eq(replayed_at(9).finding->status, MB_ENTRY_SHRUNK);
}
END_TEST

START_TEST(the_baseline_is_the_earliest_record_of_the_inputs)
{
    MbEntry *success = add(MB_ENTRY_SUCCESS, 30);
    judge(success, MB_ENTRY_SOUND, 31);
    ck_assert_ptr_null(replayed_at(0).baseline);
    MbEntry *first = judge(success, MB_ENTRY_SOUND, 32);
    first->inputs = mb_inputs_new();
    judge(success, MB_ENTRY_LATE, 33)->inputs = mb_inputs_new();
    add(MB_ENTRY_FAILED, 34);
    ck_assert_ptr_eq(replayed_at(0).baseline, first);
    success->inputs = mb_inputs_new();
    ck_assert_ptr_eq(replayed_at(0).baseline, success);
    add(MB_ENTRY_SUCCESS, 35);
    ck_assert_ptr_null(replayed_at(0).baseline);
}
END_TEST

/* Each follows a finished build of 10 rows, with checksum "c" and SQL "s". */
static const struct {
    const char *checksum;
    const char *sql_hash;
    int64_t rows;
    bool regular, adopted, wider, after_void;
    bool is_change;
} rebuilds[] = {
    {.rows = 10, .is_change = true},
    {.rows = 11, .adopted = true},
    {.rows = 10, .checksum = "c", .sql_hash = "other"},
    {.rows = 10, .checksum = "c", .after_void = true},
    {.rows = 10, .checksum = "c", .wider = true, .is_change = true},
    {.rows = 10, .regular = true, .sql_hash = "s"},
    {.rows = MB_UNKNOWN, .regular = true},
    {.rows = 11, .regular = true, .is_change = true},
    {.rows = 10, .regular = true, .sql_hash = "other", .is_change = true},
    {.rows = 10, .regular = true, .checksum = "other", .is_change = true},
    {.rows = 10, .regular = true, .wider = true, .is_change = true},
    {.rows = 10, .regular = true, .after_void = true, .is_change = true},
};

START_TEST(a_rebuild_is_a_change_by_these_rules)
{
    MbEntry *first = add(MB_ENTRY_SUCCESS, 24);
    first->rows = 10;
    first->checksum = g_strdup("c");
    first->sql_hash = g_strdup("s");
    add(rebuilds[_i].after_void ? MB_ENTRY_VOID : MB_ENTRY_FAILED, 30);

    MbEntry *second = add(MB_ENTRY_SUCCESS, 50);
    second->written_at = 51 * MB_HOUR;
    second->rows = rebuilds[_i].rows;
    second->checksum = g_strdup(rebuilds[_i].checksum);
    second->sql_hash = g_strdup(rebuilds[_i].sql_hash);
    second->regular = rebuilds[_i].regular;
    second->origin = rebuilds[_i].adopted ? MB_ORIGIN_ADOPT : MB_ORIGIN_RUN;
    second->window.end += rebuilds[_i].wider ? MB_DAY : 0;
    ck_assert_int_eq(replayed_at(0).changed_at, (rebuilds[_i].is_change ? 51 : 24) * MB_HOUR);
}
END_TEST

static void set_rows(MbEntry *build, int64_t read, int64_t written)
{
    build->rows = written;
    build->inputs = mb_inputs_new();
    mb_inputs_put(build->inputs, "raw", build->window, (MbMeasure){.rows = read});
}

START_TEST(an_open_batch_that_only_gained_rows_changes_only_where_it_grew)
{
    MbEntry *first = add(MB_ENTRY_SUCCESS, 5);
    MbEntry *second = add(MB_ENTRY_SUCCESS, 9);
    set_rows(first, 5, 5);
    set_rows(second, 9, 9);
    second->regular = true;
    ck_assert_int_eq(replayed_at(4).changed_at, 5 * MB_HOUR);
    ck_assert_int_eq(replayed_at(5).changed_at, 9 * MB_HOUR);
    first->sql_hash = g_strdup("a");
    second->sql_hash = g_strdup("b");
    ck_assert_int_eq(replayed_at(4).changed_at, 9 * MB_HOUR);
}
END_TEST

START_TEST(a_success_is_partial_until_all_that_it_reads_has_ended)
{
    add(MB_ENTRY_SUCCESS, 25)->reads_after = 3 * MB_HOUR;
    assert_state(21, "done");
    assert_state(22, "partial");
    add(MB_ENTRY_SUCCESS, 27)->reads_after = 3 * MB_HOUR;
    assert_state(23, "done");
}
END_TEST

static MbLossKind loss_at(int hour)
{
    MbReplayedSpan replayed = replayed_at(hour);
    return mb_replayed_loss(&replayed).kind;
}

START_TEST(a_withheld_attempt_keeps_the_state_and_tells_the_loss)
{
    const MbEntry *success = add(MB_ENTRY_SUCCESS, 30);
    judge(success, MB_ENTRY_LATE, 31);
    add(MB_ENTRY_WITHHELD, 32)->loss.kind = MB_LOSS_DELETED;
    assert_state(0, "late");
    ck_assert_int_eq(loss_at(0), MB_LOSS_DELETED);
    judge(success, MB_ENTRY_SOUND, 33);
    assert_state(0, "done");
    ck_assert_int_eq(loss_at(0), MB_LOSS_NONE);
}
END_TEST

START_TEST(a_loss_outlasts_all_but_a_rebuild)
{
    judge(add(MB_ENTRY_SUCCESS, 30), MB_ENTRY_SHRUNK, 31)->loss.kind = MB_LOSS_EXPIRED;
    add(MB_ENTRY_FAILED, 32);
    add(MB_ENTRY_ACCEPTED, 33);
    ck_assert_int_eq(loss_at(0), MB_LOSS_EXPIRED);
    add(MB_ENTRY_SUCCESS, 34);
    ck_assert_int_eq(loss_at(0), MB_LOSS_NONE);
}
END_TEST

START_TEST(current_changes_the_definition_and_nothing_else)
{
    MbEntry *success = add(MB_ENTRY_SUCCESS, 30);
    success->definition = g_intern_string("old");
    judge(success, MB_ENTRY_LATE, 31);
    add(MB_ENTRY_CURRENT, 32)->definition = g_intern_string("new");
    assert_state(0, "late");
    ck_assert_str_eq(replayed_at(0).definition, "new");
    ck_assert_int_eq(replayed_at(0).changed_at, 30 * MB_HOUR);
}
END_TEST

/* `attempt` may be NULL, for time that was never tried. */
static MbEntry *compare(const MbEntry *attempt, MbEntryStatus status, int as_of_hour)
{
    MbEntry *finding = add(status, as_of_hour);
    finding->origin = MB_ORIGIN_DIFF;
    finding->rank = attempt != NULL ? attempt->rank : MB_TIME_MIN;
    return finding;
}

START_TEST(a_difference_outlasts_counts_and_ends_with_a_success)
{
    const MbEntry *success = add(MB_ENTRY_SUCCESS, 30);
    compare(success, MB_ENTRY_DIFFERS, 31);
    judge(success, MB_ENTRY_SOUND, 32);
    assert_state(0, "differs");
    judge(success, MB_ENTRY_LATE, 33);
    add(MB_ENTRY_STALE, 34);
    assert_state(0, "differs");
    add(MB_ENTRY_SUCCESS, 35);
    assert_state(0, "done");
    ck_assert_ptr_null(replayed_at(0).comparison);
}
END_TEST

START_TEST(of_drift_and_a_difference_the_later_counts)
{
    const MbEntry *success = add(MB_ENTRY_SUCCESS, 30);
    judge(success, MB_ENTRY_DRIFTED, 31);
    compare(success, MB_ENTRY_DIFFERS, 32);
    assert_state(0, "differs");
    judge(success, MB_ENTRY_DRIFTED, 33);
    assert_state(0, "drifted");
    judge(success, MB_ENTRY_SOUND, 34);
    assert_state(0, "differs");
}
END_TEST

START_TEST(a_later_attempt_or_acceptance_goes_before_a_difference)
{
    compare(add(MB_ENTRY_SUCCESS, 30), MB_ENTRY_DIFFERS, 31);
    add(MB_ENTRY_RUNNING, 32);
    assert_state(0, "running");
    add(MB_ENTRY_FAILED, 33);
    assert_state(0, "failed");
    add(MB_ENTRY_ACCEPTED, 34);
    assert_state(0, "accepted");
    add(MB_ENTRY_VOID, 35);
    assert_state(0, "missing");
}
END_TEST

START_TEST(time_that_was_never_built_can_differ)
{
    compare(NULL, MB_ENTRY_DIFFERS, 30);
    assert_state(0, "differs");
    compare(NULL, MB_ENTRY_KEPT, 31);
    assert_state(0, "missing");
}
END_TEST

START_TEST(the_checksums_of_a_repair_are_no_baseline_for_counts)
{
    const MbEntry *success = add(MB_ENTRY_SUCCESS, 30);
    MbEntry *checksums = compare(success, MB_ENTRY_CHECKSUMS, 31);
    checksums->inputs = mb_inputs_new();
    assert_state(0, "done");
    ck_assert_ptr_eq(replayed_at(0).comparison, checksums);
    ck_assert_ptr_null(replayed_at(0).baseline);
    ck_assert_ptr_null(replayed_at(0).finding);
}
END_TEST

START_TEST(a_proof_changes_no_rows)
{
    add(MB_ENTRY_SUCCESS, 30);
    add(MB_ENTRY_STALE, 31);
    add(MB_ENTRY_SUCCESS, 32)->origin = MB_ORIGIN_DIFF;
    assert_state(0, "done");
    ck_assert_int_eq(replayed_at(0).changed_at, 30 * MB_HOUR);
}
END_TEST

START_TEST(a_wait_hides_a_difference_but_not_drift)
{
    const MbEntry *success = add(MB_ENTRY_SUCCESS, 30);
    compare(success, MB_ENTRY_DIFFERS, 31);
    add(MB_ENTRY_WAITING, 32);
    assert_state(0, "waiting");
    judge(success, MB_ENTRY_DRIFTED, 33);
    assert_state(0, "drifted");
}
END_TEST

START_TEST(a_failed_audit_outlasts_counts_waits_and_proofs)
{
    const MbEntry *success = add(MB_ENTRY_SUCCESS, 30);
    judge(success, MB_ENTRY_AUDIT_FAILED, 31);
    judge(success, MB_ENTRY_SOUND, 32);
    add(MB_ENTRY_WAITING, 33);
    assert_state(0, "failed");
    add(MB_ENTRY_SUCCESS, 34)->origin = MB_ORIGIN_DIFF;
    assert_state(0, "failed");
    add(MB_ENTRY_SUCCESS, 35);
    assert_state(0, "done");
}
END_TEST

START_TEST(no_entries_give_no_replay)
{
    g_autoptr(GArray) replay = mb_replay(entries, MB_ALL_TIME, mb_stale_is_change);
    ck_assert_uint_eq(replay->len, 0);
}
END_TEST

START_TEST(spans_agree_with_a_naive_replay_however_time_is_divided)
{
    for (guint32 seed = 0; seed < 2000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GPtrArray) history = mb_random_entries(random, (int)seed % 40, true);
        mb_shuffle(random, history);
        MbTime middle = g_rand_int_range(random, 0, 48) * MB_HOUR;
        g_autoptr(GArray) replay =
            mb_replay(history, (MbWindow){MB_TIME_MIN, middle}, mb_stale_is_change);
        g_autoptr(GArray) rest =
            mb_replay(history, (MbWindow){middle, MB_TIME_MAX}, mb_stale_is_change);
        g_array_append_vals(replay, rest->data, rest->len);
        g_autoptr(GArray) spans = mb_replayed_to_spans(replay);
        mb_assert_spans_match(spans, history);
    }
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_checked_fixture(cases, start_history, end_history);
    tcase_add_test(cases, a_success_is_partial_from_its_as_of_on);
    tcase_add_test(cases, a_void_erases_only_what_was_adopted_before_it);
    tcase_add_test(cases, rank_decides_and_the_later_id_breaks_a_tie);
    tcase_add_test(cases, a_finding_lasts_until_the_next_attempt);
    tcase_add_test(cases, the_latest_finding_counts_and_whole_stays_in_force);
    tcase_add_test(cases, the_baseline_is_the_earliest_record_of_the_inputs);
    tcase_add_loop_test(cases, a_rebuild_is_a_change_by_these_rules, 0, G_N_ELEMENTS(rebuilds));
    tcase_add_test(cases, an_open_batch_that_only_gained_rows_changes_only_where_it_grew);
    tcase_add_test(cases, a_success_is_partial_until_all_that_it_reads_has_ended);
    tcase_add_test(cases, a_withheld_attempt_keeps_the_state_and_tells_the_loss);
    tcase_add_test(cases, a_loss_outlasts_all_but_a_rebuild);
    tcase_add_test(cases, current_changes_the_definition_and_nothing_else);
    tcase_add_test(cases, a_difference_outlasts_counts_and_ends_with_a_success);
    tcase_add_test(cases, of_drift_and_a_difference_the_later_counts);
    tcase_add_test(cases, a_later_attempt_or_acceptance_goes_before_a_difference);
    tcase_add_test(cases, time_that_was_never_built_can_differ);
    tcase_add_test(cases, the_checksums_of_a_repair_are_no_baseline_for_counts);
    tcase_add_test(cases, a_proof_changes_no_rows);
    tcase_add_test(cases, a_wait_hides_a_difference_but_not_drift);
    tcase_add_test(cases, a_failed_audit_outlasts_counts_waits_and_proofs);
    tcase_add_test(cases, no_entries_give_no_replay);
    tcase_add_test(cases, spans_agree_with_a_naive_replay_however_time_is_divided);
}
