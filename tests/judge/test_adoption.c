#include "support/suite.h"

#include "mbplan/judge/adoption.h"

static const struct {
    MbRowMatches matches;
    bool reconcile_rows;
    bool is_one_to_one;
} models[] = {
    {{0, 0}, true, true},   {{4, 4}, false, false}, {{5, 5}, false, true},
    {{6, 5}, false, false}, {{10, 9}, false, true}, {{100, 89}, false, false},
};

START_TEST(one_to_one_takes_nine_windows_of_ten_and_at_least_five)
{
    MbModel model = {.reconcile_rows = models[_i].reconcile_rows};
    ck_assert_int_eq(mb_is_one_to_one(&model, models[_i].matches), models[_i].is_one_to_one);
}
END_TEST

/* The window ends at time 10. */
static MbWindowCounts counts_of(MbTime now, int64_t rows, int64_t input_rows)
{
    MbWindowCounts counts = {.window = {0, 10},
                             .now = now,
                             .table.rows = rows,
                             .inputs = mb_inputs_new(),
                             .input_rows = MAX(input_rows, 0)};
    if (input_rows != MB_UNKNOWN) {
        mb_inputs_put(counts.inputs, "raw", counts.window, (MbMeasure){.rows = input_rows});
    }
    return counts;
}

static const struct {
    MbTime now;
    int64_t rows, input_rows;
    MbRowMatches matches;
} evidence[] = {
    {10, 5, 5, {1, 1}}, {10, 4, 5, {1, 0}}, {9, 5, 5, {0, 0}},
    {10, 0, 0, {0, 0}}, {10, 0, 5, {0, 0}}, {10, 5, 0, {0, 0}},
};

START_TEST(only_a_finished_window_with_rows_on_both_sides_counts)
{
    g_auto(MbWindowCounts) counts =
        counts_of(evidence[_i].now, evidence[_i].rows, evidence[_i].input_rows);
    MbRowMatches matches = {0};
    mb_row_matches_add(&matches, &counts);
    ck_assert_int_eq(matches.windows, evidence[_i].matches.windows);
    ck_assert_int_eq(matches.equal, evidence[_i].matches.equal);
}
END_TEST

static const struct {
    MbTime now;
    int64_t rows, input_rows;
    MbSurroundings around;
    MbState state;
} batches[] = {
    {10, 4, 5, {0}, MB_STATE_DONE},
    {10, 4, 5, {.is_one_to_one = true}, MB_STATE_PARTIAL},
    {10, 5, 5, {.is_one_to_one = true}, MB_STATE_DONE},
    {10, 5, 0, {.is_one_to_one = true}, MB_STATE_DONE},
    {10, 4, 5, {.before_hole = true}, MB_STATE_PARTIAL},
    {9, 5, 5, {0}, MB_STATE_PARTIAL},
    {10, 0, 0, {0}, MB_STATE_EMPTY},
    {9, 0, 0, {0}, MB_STATE_MISSING},
    {10, 0, 5, {0}, MB_STATE_MISSING},
    {10, 0, MB_UNKNOWN, {0}, MB_STATE_MISSING},
};

START_TEST(adoption_gives_a_state_and_a_reason_for_any_doubt)
{
    g_auto(MbWindowCounts) counts =
        counts_of(batches[_i].now, batches[_i].rows, batches[_i].input_rows);
    g_autofree char *doubt = NULL;
    ck_assert_int_eq(mb_judge_unrecorded(&counts, batches[_i].around, &doubt), batches[_i].state);
    ck_assert_int_eq(doubt != NULL, batches[_i].state == MB_STATE_PARTIAL);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, one_to_one_takes_nine_windows_of_ten_and_at_least_five, 0,
                        G_N_ELEMENTS(models));
    tcase_add_loop_test(cases, only_a_finished_window_with_rows_on_both_sides_counts, 0,
                        G_N_ELEMENTS(evidence));
    tcase_add_loop_test(cases, adoption_gives_a_state_and_a_reason_for_any_doubt, 0,
                        G_N_ELEMENTS(batches));
}
