#include "support/suite.h"

#include "mbplan/state/compared.h"

enum {
    END = 24 /* Of the time that random spans lie in. */
};

static GArray *spans;

static void start_spans(void)
{
    spans = mb_compared_new();
}

static void end_spans(void)
{
    g_array_unref(spans);
}

static void put(MbTime start, MbTime end, MbTime at)
{
    mb_compared_put(spans, (MbComparedSpan){{start, end}, at});
}

/* `expected` is as in "0-2 at 7, 3-4 at 9". */
static void assert_compared(const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    mb_foreach (const MbComparedSpan, span, spans) {
        g_string_append_printf(text, "%s%d-%d at %d", text->len > 0 ? ", " : "",
                               (int)span->window.start, (int)span->window.end, (int)span->at);
    }
    ck_assert_str_eq(text->str, expected);
}

START_TEST(a_span_is_laid_over_what_is_there)
{
    put(0, 9, 1);
    put(3, 5, 2);
    assert_compared("0-3 at 1, 3-5 at 2, 5-9 at 1");
    put(2, 6, 0);
    assert_compared("0-2 at 1, 2-6 at 0, 6-9 at 1");
}
END_TEST

START_TEST(neighbours_with_one_time_join_but_not_across_a_hole)
{
    put(4, 5, 1);
    put(0, 2, 1);
    put(6, 7, 1);
    put(2, 4, 1);
    assert_compared("0-5 at 1, 6-7 at 1");
}
END_TEST

/* Whether the spans are in order and joined, and say for each instant what `times` does. */
static bool spans_match(const MbTime times[END])
{
    MbTime found[END] = {0};
    const MbComparedSpan *last = NULL;
    mb_foreach (const MbComparedSpan, span, spans) {
        if (mb_window_is_empty(span->window) ||
            (last != NULL && last->window.end + (last->at == span->at) > span->window.start)) {
            return false;
        }
        for (MbTime instant = span->window.start; instant < span->window.end; instant++) {
            found[instant] = span->at;
        }
        last = span;
    }
    return memcmp(found, times, sizeof found) == 0;
}

START_TEST(random_spans_agree_with_a_time_for_each_instant)
{
    for (guint32 seed = 0; seed < 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        MbTime times[END] = {0};
        g_array_set_size(spans, 0);
        for (int step = 0; step < 20; step++) {
            int start = g_rand_int_range(random, 0, END);
            int end = g_rand_int_range(random, start, MIN(start + 8, END)) + 1;
            MbTime at = g_rand_int_range(random, 1, 4);
            put(start, end, at);
            for (int instant = start; instant < end; instant++) {
                times[instant] = at;
            }
            if (!spans_match(times)) {
                ck_abort_msg("seed %u goes wrong at step %d", seed, step);
            }
        }
    }
}
END_TEST

START_TEST(the_limit_joins_the_closest_times_and_keeps_the_older)
{
    put(0, 1, 10);
    put(1, 2, 52);
    put(2, 3, 50);
    put(3, 4, 70);
    mb_compared_limit(spans, 4);
    assert_compared("0-1 at 10, 1-2 at 52, 2-3 at 50, 3-4 at 70");
    mb_compared_limit(spans, 3);
    assert_compared("0-1 at 10, 1-3 at 50, 3-4 at 70");
    mb_compared_limit(spans, 1);
    assert_compared("0-4 at 10");
}
END_TEST

START_TEST(the_limit_never_claims_time_that_was_not_compared)
{
    put(0, 1, 5);
    put(2, 3, 5);
    put(3, 4, 90);
    mb_compared_limit(spans, 1);
    assert_compared("0-1 at 5, 2-4 at 5");
}
END_TEST

START_TEST(the_latest_time_may_be_anywhere)
{
    ck_assert_int_eq(mb_compared_latest(spans), MB_TIME_MIN);
    put(0, 9, 1);
    put(3, 5, 2);
    ck_assert_int_eq(mb_compared_latest(spans), 2);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_checked_fixture(cases, start_spans, end_spans);
    tcase_add_test(cases, a_span_is_laid_over_what_is_there);
    tcase_add_test(cases, neighbours_with_one_time_join_but_not_across_a_hole);
    tcase_add_test(cases, random_spans_agree_with_a_time_for_each_instant);
    tcase_add_test(cases, the_limit_joins_the_closest_times_and_keeps_the_older);
    tcase_add_test(cases, the_limit_never_claims_time_that_was_not_compared);
    tcase_add_test(cases, the_latest_time_may_be_anywhere);
}
