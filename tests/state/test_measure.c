#include "mbplan/state/coverage.h"
#include "mbplan/state/entry.h"
#include "support/suite.h"

#include <inttypes.h>

static const struct {
    MbMeasure then, now;
    MbShift shift;
} shifts[] = {
    {{2, 5, 0, "a:1"}, {2, 5, 0, "a:1"}, MB_SHIFT_NONE},
    {{2, 5, 0, "a:1"}, {3, 6, 0, "a:2"}, MB_SHIFT_GREW},
    {{2, 5, 0, ""}, {2, 6, 0, ""}, MB_SHIFT_RELOADED},
    {{2, 5, 0, ""}, {1, 6, 0, ""}, MB_SHIFT_RELOADED},
    {{2, 5, 0, "a:1"}, {1, 4, 0, "a:2"}, MB_SHIFT_SHRANK},
    {{2, 5, 0, "a:1"}, {2, 5, 0, "a:2"}, MB_SHIFT_ALTERED},
    {{2, 5, 0, ""}, {2, 5, 1, ""}, MB_SHIFT_ALTERED},

    /* What was not measured both times, or over other columns, shows nothing. */
    {{2, MB_TIME_MIN, 0, ""}, {2, 6, 0, "a:2"}, MB_SHIFT_NONE},
    {{2, 5, 0, "a:1"}, {2, MB_TIME_MIN, 0, ""}, MB_SHIFT_NONE},
    {{2, 5, 0, "a:1"}, {2, 5, 0, "ab:2"}, MB_SHIFT_NONE},
    {{2, 5, MB_TIME_MIN, ""}, {2, 5, 1, ""}, MB_SHIFT_NONE},
};

START_TEST(two_measures_differ_in_one_way)
{
    ck_assert_int_eq(mb_measure_shift(&shifts[_i].then, &shifts[_i].now), shifts[_i].shift);
}
END_TEST

START_TEST(a_shift_is_told_with_both_counts)
{
    g_autofree char *text = mb_shift_describe("source", &(MbMeasure){.rows = 1150},
                                              &(MbMeasure){.rows = 1204}, "when built");
    ck_assert_str_eq(text, "source has 1,204 rows, 1,150 when built");
}
END_TEST

START_TEST(a_measure_answers_only_for_the_window_that_was_read)
{
    MbWindow own = {10, 20};
    MbWindow wider = {5, 20};
    g_autoptr(MbEntry) entry = mb_entry_new(own, MB_ENTRY_SUCCESS, MB_ORIGIN_RUN, 0);
    GArray *inputs = entry->inputs = mb_inputs_new();
    mb_inputs_put(inputs, "plain", own, (MbMeasure){3, MB_TIME_MIN, MB_TIME_MIN, ""});
    ck_assert_int_eq(mb_entry_rows_read(entry), 3);
    mb_inputs_put(inputs, "wide", wider, (MbMeasure){4, 7, 5, "a:1"});
    ck_assert_int_eq(mb_entry_rows_read(entry), MB_UNKNOWN);

    const MbMeasure *got = mb_inputs_find(inputs, "wide", wider);
    ck_assert(got->rows == 4 && got->loaded_at == 7);
    ck_assert_str_eq(got->checksum, "a:1");
    got = mb_inputs_find(inputs, "plain", own);
    ck_assert(got->rows == 3 && got->loaded_at == MB_TIME_MIN);
    ck_assert_ptr_null(mb_inputs_find(inputs, "wide", own));
    ck_assert_ptr_null(mb_inputs_find(inputs, "plain", wider));
    ck_assert_ptr_null(mb_inputs_find(inputs, "other", own));
    ck_assert_ptr_null(mb_inputs_find(NULL, "plain", own));
}
END_TEST

START_TEST(filling_takes_only_the_holes)
{
    static const MbWindow windows[] = {{4, 6}, {8, 9}, {1, 2}, {4, 5}, {0, 10}, {7, 7}};
    g_autoptr(GArray) spans = mb_spans_new();
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++) {
        char note[] = {(char)('a' + i), '\0'};
        mb_spans_fill(spans, &(MbSpan){.window = windows[i], .note = note});
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < spans->len; i++) {
        const MbSpan *span = &g_array_index(spans, MbSpan, i);
        g_string_append_printf(text, "%" PRId64 "%s%" PRId64 " ", span->window.start, span->note,
                               span->window.end);
    }
    ck_assert_str_eq(text->str, "0e1 1c2 2e4 4a6 6e8 8b9 9e10 ");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, two_measures_differ_in_one_way, 0, G_N_ELEMENTS(shifts));
    tcase_add_test(cases, a_shift_is_told_with_both_counts);
    tcase_add_test(cases, a_measure_answers_only_for_the_window_that_was_read);
    tcase_add_test(cases, filling_takes_only_the_holes);
}
