#include "world.h"

#define DAILY(settings) "models: {m: {begin: 2025-03-01, batch_size: day, " settings "}}"

static void assert_plan(const World *world, MbRequest request, const char *expected)
{
    g_autoptr(MbPlan) plan = world_plan(world, request);
    assert_steps(plan, expected);
}

/* The 1st and 2nd are done, and it is noon on the 8th. */
static const struct {
    const char *config;
    MbRequest request;
    const char *plan;
} requests[] = {
    {DAILY(""), {0}, "m 2025-03-07..2025-03-08"},
    {DAILY("lookback: 30"), {0}, "m 2025-03-01..2025-03-08"},
    {DAILY("lookback: 30"), {.has_lookback = true}, "m 2025-03-08"},
    {DAILY("complete_only: true, lookback: 0"), {0}, "m 2025-03-07"},
    {DAILY("end: 2025-03-05"), {0}, ""},
    {DAILY(""), {.catchup = true}, "m 2025-03-03..2025-03-08"},
    {DAILY("frozen_before: 2025-03-04"), {.full_refresh = true}, "m 2025-03-04..2025-03-08"},
    {DAILY("full_refresh: false"), {.full_refresh = true}, "m 2025-03-07..2025-03-08"},
    {DAILY(""), {.range = {"2025-03-02 13:00", "2025-03-03 01:00"}}, "m 2025-03-02..2025-03-03"},
    {DAILY(""), {.range = {"2025-03-06", NULL}}, "m 2025-03-06..2025-03-08"},
    {DAILY(""), {.range = {NULL, "2025-03-03"}}, "m 2025-03-01..2025-03-02"},
    {DAILY(""), {.range = {"2025-02-28", "2025-03-10"}}, "m 2025-02-28..2025-03-09"},
    {DAILY("complete_only: true, frozen_before: 2025-03-02"),
     {.range = {"2025-02-28", "2025-03-10"}},
     "m 2025-03-02..2025-03-07"},
    {DAILY(""), {.backfill = true}, "m 2025-03-03..2025-03-07"},
    {DAILY(""),
     {.range = {"2025-03-01", "2025-03-05"}, .only_gaps = true},
     "m 2025-03-03..2025-03-04"},
    {DAILY(""), {.backfill = true, .max_batches = 2}, "m 2025-03-03..2025-03-04"},
    {DAILY(""),
     {.backfill = true, .max_batches = 2, .newest_first = true},
     "m 2025-03-06..2025-03-07"},
};

START_TEST(each_request_plans_its_batches)
{
    g_auto(World) world = world_new(requests[_i].config, "2025-03-08 12:00");
    world_span(&world, "m", "2025-03-01", "2025-03-03", MB_STATE_DONE);
    assert_plan(&world, requests[_i].request, requests[_i].plan);
}
END_TEST

START_TEST(a_first_build_is_assumed_unless_the_table_is_there)
{
    g_auto(World) world = world_new(DAILY(""), "2025-03-08");
    assert_plan(&world, (MbRequest){0}, "m 2025-03-01..2025-03-08");
    MbPresence present = MB_TABLE_PRESENT;
    g_autoptr(MbPlan) plan = mb_plan_make(world.survey, &(MbRequest){0}, &present, NULL);
    ck_assert_int_eq(plan->batches, 2);
}
END_TEST

START_TEST(a_first_build_that_was_cut_short_goes_on)
{
    g_auto(World) world = world_new(DAILY(""), "2025-03-08");
    world_span(&world, "m", "2025-03-01", "2025-03-03", MB_STATE_DONE);
    world_span(&world, "m", "2025-03-03", "2025-03-04", MB_STATE_FAILED);
    world_span(&world, "m", "2025-03-04", "2025-03-05", MB_STATE_DONE);
    world_coverage(&world, "m")->first_build_unfinished = true;
    assert_plan(&world, (MbRequest){0}, "m 2025-03-03, m 2025-03-05..2025-03-08");
}
END_TEST

START_TEST(a_repair_takes_along_the_batches_that_it_feeds)
{
    g_auto(World) world =
        world_new("defaults: {begin: 2025-03-01, timezone: Europe/Berlin}\n"
                  "models:\n"
                  "  a: {batch_size: hour}\n"
                  "  b: {batch_size: day, depends_on: [a], reads: {a: {before: 2 days}}}\n"
                  "  c: {batch_size: month, depends_on: [b]}\n",
                  "2025-06-10");
    world_span(&world, "a", "2025-02-01", "2025-03-30 21:00", MB_STATE_DONE);
    world_span(&world, "a", "2025-03-30 22:00", "2025-07-01", MB_STATE_DONE);
    world_span(&world, "b", "2025-02-01", "2025-07-01", MB_STATE_DONE);
    world_span(&world, "c", "2025-02-01", "2025-07-01", MB_STATE_DONE);
    assert_plan(&world, (MbRequest){.backfill = true},
                "a 2025-03-30T23, b 2025-03-30..2025-04-01, c 2025-03..2025-04");
}
END_TEST

static const struct {
    MbRequest request;
    const char *message;
} refused[] = {
    {{.range = {"2025-03-05", "2025-03-04"}}, "swap them"},
    {{.range = {"2025-03-05", "2025-03-05"}}, "use --end 2025-03-06"},
    {{.range = {"2025-04-01", NULL}}, "empty range"},
    {{.range = {NULL, "2025-03-01"}}, "empty range"},
    {{.range = {"2025-03-02", NULL}, .full_refresh = true}, "takes no range"},
    {{.range = {"0002-01-01", "9000-01-01"}}, "past the limit of 1,000,000"},
};

START_TEST(bad_requests_are_refused_with_the_remedy)
{
    g_auto(World) world = world_new(DAILY(""), "2025-03-08");
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(mb_plan_make(world.survey, &refused[_i].request, NULL, &error));
    assert_contains(error->message, refused[_i].message);
}
END_TEST

START_TEST(an_empty_table_without_history_gets_a_first_build)
{
    g_auto(World) world = world_new(DAILY(""), "2025-03-08");
    MbPresence empty = MB_TABLE_EMPTY;
    g_autoptr(MbPlan) plan = mb_plan_make(world.survey, &(MbRequest){0}, &empty, NULL);
    assert_steps(plan, "m 2025-03-01..2025-03-08");
}
END_TEST

/* It is noon on the 8th. Runs are daily, so the last batch that has closed must be among these. */
static const struct {
    const char *settings;
    const char *plan;
} margins[] = {
    {"reads: {p: {before: 3 days}}", "m 2025-03-07..2025-03-08"},
    {"reads: {p: {after: 1 hour}}", "m 2025-03-07..2025-03-08"},
    {"reads: {p: {after: 13 hours}}", "m 2025-03-06..2025-03-08"},
    {"reads: {p: {after: 3 days}}", "m 2025-03-04..2025-03-08"},
    {"reads: {p: {after: 3 days}}, complete_only: true", "m 2025-03-04..2025-03-07"},
    {"reads: {p: {after: 30 days}}", "m 2025-03-01..2025-03-08"},
};

START_TEST(a_regular_run_reaches_back_to_finish_what_reads_ahead)
{
    g_autofree char *config =
        g_strdup_printf("defaults: {begin: 2025-03-01, batch_size: day}\n"
                        "models: {p: {end: 2025-03-02}, m: {depends_on: p, %s}}",
                        margins[_i].settings);
    g_auto(World) world = world_new(config, "2025-03-08 12:00");
    world_rest_is_done(&world);
    assert_plan(&world, (MbRequest){0}, margins[_i].plan);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, each_request_plans_its_batches, 0, G_N_ELEMENTS(requests));
    tcase_add_test(cases, a_first_build_is_assumed_unless_the_table_is_there);
    tcase_add_test(cases, a_first_build_that_was_cut_short_goes_on);
    tcase_add_test(cases, a_repair_takes_along_the_batches_that_it_feeds);
    tcase_add_loop_test(cases, bad_requests_are_refused_with_the_remedy, 0, G_N_ELEMENTS(refused));
    tcase_add_test(cases, an_empty_table_without_history_gets_a_first_build);
    tcase_add_loop_test(cases, a_regular_run_reaches_back_to_finish_what_reads_ahead, 0,
                        G_N_ELEMENTS(margins));
}
