#include "plan/world.h"

#include "mbplan/judge/retry.h"

/* Oldest first, each entry is a success, a failure or a wait. */
static const struct {
    const char *entries;
    int minutes;
} histories[] = {
    {"f", 5},
    {"ff", 10},
    {"fffffffff", 1280},
    {"ffffffffff", 1440},
    {"ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff", 1440},
    {"fffsf", 5},
    {"wfwf", 10},
    {"s", 5}, /* As when a post_hook fails. */
    {"sss", 20},
    {"", 5},
};

START_TEST(the_interval_doubles_with_each_failure_since_a_success)
{
    const char *letters = histories[_i].entries;
    g_autoptr(GPtrArray) entries = mb_entries_new();
    for (int i = 0; letters[i] != '\0'; i++) {
        MbEntryStatus status = letters[i] == 's'   ? MB_ENTRY_SUCCESS
                               : letters[i] == 'f' ? MB_ENTRY_FAILED
                                                   : MB_ENTRY_WAITING;
        g_ptr_array_insert(entries, i % 2 == 0 ? 0 : -1,
                           mb_entry_new(march(1), status, MB_ORIGIN_RUN, i * MB_HOUR));
    }
    MbTime failed_at = at("2025-03-09 12:00");
    ck_assert_int_eq(mb_retry_time(entries, failed_at) - failed_at,
                     histories[_i].minutes * MB_MINUTE);
}
END_TEST

START_TEST(the_interval_counts_from_the_start_of_the_minute)
{
    g_autoptr(GPtrArray) entries = mb_entries_new();
    ck_assert_int_eq(mb_retry_time(entries, at("2025-03-09 12:00:59")), at("2025-03-09 12:05"));
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, the_interval_doubles_with_each_failure_since_a_success, 0,
                        G_N_ELEMENTS(histories));
    tcase_add_test(cases, the_interval_counts_from_the_start_of_the_minute);
}
