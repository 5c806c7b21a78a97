#include "world.h"

#include "mbplan/plan/batch_spans.h"

#define DAILY(settings) "models: {m: {begin: 2025-03-01, batch_size: day, " settings "}}"

static void assert_gaps(const World *world, const char *expected, const char *notices)
{
    g_autoptr(MbGaps) gaps = mb_gaps_find(world->survey, (MbRange){0}, NULL);
    assert_gap_list(gaps->gaps, expected);
    assert_gap_list(gaps->notices, notices);
}

START_TEST(adjacent_gaps_of_any_kind_share_a_backfill)
{
    g_auto(World) world = world_new(DAILY(""), "2025-03-07 00:10");
    world_span(&world, "m", "2025-03-01", "2025-03-03 00:05", MB_STATE_DONE);
    world_span(&world, "m", "2025-03-03 00:05", "2025-03-04", MB_STATE_PARTIAL);
    world_span(&world, "m", "2025-03-06", "2025-03-07 00:05", MB_STATE_DONE);
    world_span(&world, "m", "2025-03-07 00:05", "2025-03-08", MB_STATE_PARTIAL);
    assert_gaps(&world, "partial 2025-03-03, missing 2025-03-04..2025-03-05", "");

    g_autoptr(MbGaps) gaps = mb_gaps_find(world.survey, (MbRange){0}, NULL);
    ck_assert_uint_eq(gaps->backfills->len, 1);
    const MbBatches *batches = &g_array_index(gaps->backfills, MbProposal, 0).batches;
    ck_assert(mb_window_equal(batches->window, (MbWindow){at("2025-03-03"), at("2025-03-06")}));
    ck_assert_int_eq(batches->count, 3);
}
END_TEST

/* One state from the 1st through the 5th, seen at noon on the 5th. */
static const struct {
    const char *config;
    MbState state;
    const char *gaps;
    const char *notices;
} by_state[] = {
    {DAILY(""), MB_STATE_DONE, "", ""},
    {DAILY(""), MB_STATE_RUNNING, "", ""},
    {DAILY(""), MB_STATE_ACCEPTED, "", ""},
    {DAILY(""), MB_STATE_FAILED, "failed 2025-03-01..2025-03-05", ""},
    {DAILY("grace: 9 days"), MB_STATE_DRIFTED, "drifted 2025-03-01..2025-03-05", ""},
    {DAILY(""), MB_STATE_PARTIAL, "partial 2025-03-01..2025-03-03", ""},
    {DAILY("lookback: 3"), MB_STATE_LATE, "late 2025-03-01", ""},
    {DAILY("grace: 61 hours"), MB_STATE_STALE, "stale 2025-03-01", ""},
    {DAILY("grace: 60 hours"), MB_STATE_STALE, "stale 2025-03-01..2025-03-02", ""},
    {DAILY(""), MB_STATE_EMPTY, "", "empty 2025-03-01..2025-03-05"},
    {DAILY("expect_rows: true"), MB_STATE_EMPTY, "empty 2025-03-01..2025-03-03",
     "empty 2025-03-04..2025-03-05"},
    {DAILY("observe: true"), MB_STATE_DRIFTED, "drifted 2025-03-01..2025-03-03", ""},
    {DAILY("observe: true"), MB_STATE_MISSING, "missing 2025-03-01..2025-03-03", ""},
    {DAILY("frozen_before: 2025-03-03, end: 2025-03-05"), MB_STATE_FAILED,
     "failed 2025-03-03..2025-03-04", ""},
};

START_TEST(each_state_is_a_gap_when_the_table_of_states_says)
{
    g_auto(World) world = world_new(by_state[_i].config, "2025-03-05 12:00");
    world_span(&world, "m", "2025-03-01", "2025-03-06", by_state[_i].state);
    assert_gaps(&world, by_state[_i].gaps, by_state[_i].notices);
}
END_TEST

START_TEST(no_history_is_one_gap_of_the_batches_that_are_due)
{
    g_auto(World) world = world_new(DAILY("grace: 13 hours"), "2025-03-05 12:00");
    assert_gaps(&world, "missing 2025-03-01..2025-03-03", "");
}
END_TEST

static MbState worst_by_the_hour(const MbState *hours, MbTime origin, MbWindow batch)
{
    MbState worst = MB_STATE_EMPTY;
    for (MbTime time = batch.start; time < batch.end; time += MB_HOUR) {
        worst = MAX(worst, hours[(time - origin) / MB_HOUR]);
    }
    return worst;
}

START_TEST(a_batch_takes_the_worst_state_among_its_parts)
{
    enum {
        HOURS = 24 * 40
    };
    g_auto(World) world = world_new(DAILY("timezone: America/Havana"), "2025-04-20");
    g_autoptr(GRand) dice = g_rand_new_with_seed((guint32)_i);
    const MbModel *model = world_model(&world, "m");
    MbCoverage *coverage = world_coverage(&world, "m");
    MbState hours[HOURS];
    MbState state = MB_STATE_MISSING;
    for (int hour = 0; hour < HOURS; hour++) {
        if (g_rand_int_range(dice, 0, 4 + _i * 3) == 0) {
            state = (MbState)g_rand_int_range(dice, MB_STATE_EMPTY, MB_STATE_FAILED + 1);
        }
        hours[hour] = state;
        MbTime start = model->begin + hour * MB_HOUR;
        if (state != MB_STATE_MISSING) {
            mb_spans_append(coverage->spans,
                            &(MbSpan){.window = {start, start + MB_HOUR}, .state = state});
        }
    }
    MbWindow window = {model->begin, mb_grid_step(&model->grid, model->begin, 39)};
    g_autoptr(GArray) spans = mb_batch_spans(model, coverage, window, world.survey->now);
    MbTime time = window.start;
    for (guint i = 0; i < spans->len; i++) {
        const MbBatchSpan *span = &g_array_index(spans, MbBatchSpan, i);
        ck_assert_int_eq(span->window.start, time);
        while (time < span->window.end) {
            MbWindow batch = mb_grid_batch(&model->grid, time);
            ck_assert_int_eq(span->state, worst_by_the_hour(hours, model->begin, batch));
            time = batch.end;
        }
    }
    ck_assert_int_eq(time, window.end);
}
END_TEST

/* The 2nd was built in another time zone. */
static const struct {
    const char *config;
    MbState state;
    const char *gaps;
    const char *notices;
} redefined[] = {
    {DAILY(""), MB_STATE_DONE, "", "outdated 2025-03-02"},
    {DAILY("rebuild_on_change: true"), MB_STATE_DONE, "outdated 2025-03-02", ""},
    {DAILY("rebuild_on_change: true"), MB_STATE_ACCEPTED, "", ""},
    {DAILY("rebuild_on_change: true, frozen_before: 2025-03-03"), MB_STATE_DONE, "", ""},
    {DAILY(""), MB_STATE_PARTIAL, "partial 2025-03-02", ""},
};

START_TEST(another_definition_is_a_notice_or_on_request_a_gap)
{
    g_auto(World) world = world_new(redefined[_i].config, "2025-03-08");
    world_day(&world, "m", 2, redefined[_i].state, MB_LOSS_NONE)->definition =
        definition_with(world_model(&world, "m"), MB_DEFINITION_TIMEZONE, "Asia/Tokyo");
    world_rest_is_done(&world);
    assert_gaps(&world, redefined[_i].gaps, redefined[_i].notices);
}
END_TEST

START_TEST(the_notice_of_a_definition_says_what_changed_and_in_how_many_batches)
{
    g_auto(World) world = world_new(DAILY(""), "2025-03-08");
    for (int day = 2; day <= 4; day++) {
        world_day(&world, "m", day, MB_STATE_DONE, MB_LOSS_NONE)->definition =
            definition_with(world_model(&world, "m"), MB_DEFINITION_TIMEZONE, "Asia/Tokyo");
    }
    g_autoptr(MbGaps) gaps = mb_gaps_find(world.survey, (MbRange){0}, NULL);
    assert_gap_list(gaps->notices, "outdated 2025-03-02..2025-03-04");
    ck_assert_int_eq(g_array_index(gaps->notices, MbGap, 0).batches, 3);
    assert_contains(g_array_index(gaps->notices, MbGap, 0).detail, "timezone was Asia/Tokyo");
}
END_TEST

/* It is the 20th, and the 3rd lies between built batches. */
static const struct {
    const char *begin;
    MbState state;
    const char *gaps;
    const char *notices;
} holes[] = {
    {"18 days ago", MB_STATE_MISSING, "missing 2025-03-03", ""},
    {"5 days ago", MB_STATE_MISSING, "", "aged_out 2025-03-03"},
    {"5 days ago", MB_STATE_FAILED, "", "aged_out 2025-03-03"},
    {"5 days ago", MB_STATE_ACCEPTED, "", ""},
    {"90 days ago", MB_STATE_DONE, "missing 2024-12-20..2025-02-28", ""},
    {"2025-03-15", MB_STATE_MISSING, "", ""},
};

START_TEST(a_hole_that_a_rolling_begin_has_passed_is_aged_out)
{
    g_autofree char *config =
        g_strdup_printf("models: {m: {begin: %s, batch_size: day}}", holes[_i].begin);
    g_auto(World) world = world_new(config, "2025-03-20 12:00");
    world_day(&world, "m", 3, holes[_i].state, MB_LOSS_NONE);
    world_rest_is_done(&world);
    assert_gaps(&world, holes[_i].gaps, holes[_i].notices);
}
END_TEST

START_TEST(odd_strays_are_a_notice)
{
    g_auto(World) world = world_new(DAILY("event_time: at"), "2025-03-08");
    world_day(&world, "m", 2, MB_STATE_DONE, MB_LOSS_NONE)->has_odd_strays = true;
    world_rest_is_done(&world);
    assert_gaps(&world, "", "stray_rows 2025-03-02");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_test(cases, adjacent_gaps_of_any_kind_share_a_backfill);
    tcase_add_loop_test(cases, each_state_is_a_gap_when_the_table_of_states_says, 0,
                        G_N_ELEMENTS(by_state));
    tcase_add_test(cases, no_history_is_one_gap_of_the_batches_that_are_due);
    tcase_add_loop_test(cases, a_batch_takes_the_worst_state_among_its_parts, 0, 20);
    tcase_add_loop_test(cases, another_definition_is_a_notice_or_on_request_a_gap, 0,
                        G_N_ELEMENTS(redefined));
    tcase_add_test(cases, the_notice_of_a_definition_says_what_changed_and_in_how_many_batches);
    tcase_add_loop_test(cases, a_hole_that_a_rolling_begin_has_passed_is_aged_out, 0,
                        G_N_ELEMENTS(holes));
    tcase_add_test(cases, odd_strays_are_a_notice);
}
