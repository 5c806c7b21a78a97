#include "world.h"

#define DAY " 2025-03-02"
#define RANGE .range = {"2025-03-02", "2025-03-03"}

/* Leaves in the survey only the model `c`. */
static void select_c(World *world)
{
    g_ptr_array_unref(world->survey->models);
    world->survey->models = g_ptr_array_new();
    g_ptr_array_add(world->survey->models, (void *)world_model(world, "c"));
}

static const struct {
    const char *settings;
    MbLossKind loss;
    MbRequest request;
    const char *plan;
    size_t warnings;
} losses[] = {
    {"", MB_LOSS_DELETED, {.backfill = true}, "", 1},
    {"", MB_LOSS_DELETED, {.backfill = true, .allow_shrink = true}, "c" DAY, 0},
    {"on_shrink: follow", MB_LOSS_DELETED, {.backfill = true}, "c" DAY, 0},
    {"on_shrink: keep", MB_LOSS_DELETED, {.backfill = true}, "", 0},
    {"", MB_LOSS_EXPIRED, {.backfill = true, .allow_shrink = true}, "", 0},
    {"", MB_LOSS_EXPIRED, {RANGE}, "c" DAY, 0},
};

START_TEST(a_repair_skips_a_deletion_that_nobody_allowed)
{
    g_auto(World) world = world_lineage(losses[_i].settings);
    world_day(&world, "c", 2, MB_STATE_DONE, losses[_i].loss);
    world_rest_is_done(&world);
    select_c(&world);
    g_autoptr(MbPlan) plan = world_plan(&world, losses[_i].request);
    assert_steps(plan, losses[_i].plan);
    ck_assert_uint_eq(plan->warnings->len, losses[_i].warnings);
}
END_TEST

/* That day is late, and has the loss. */
static const struct {
    const char *settings;
    int day;
    MbLossKind loss;
    MbRequest request;
    const char *plan;
    size_t warnings;
} scripts[] = {
    {"", 2, MB_LOSS_NONE, {.backfill = true}, "c" DAY, 0},
    {"", 2, MB_LOSS_DELETED, {.backfill = true}, "", 1},
    {"", 2, MB_LOSS_DELETED, {.backfill = true, .allow_shrink = true}, "c" DAY, 0},
    {"", 2, MB_LOSS_EXPIRED, {.backfill = true, .allow_shrink = true}, "", 1},
    {"", 7, MB_LOSS_DELETED, {0}, "c 2025-03-07..2025-03-08", 0},
    {"", 7, MB_LOSS_EXPIRED, {0}, "c 2025-03-08", 1},
    {"on_shrink: keep", 7, MB_LOSS_DELETED, {0}, "c 2025-03-08", 1},
    {"", 2, MB_LOSS_EXPIRED, {RANGE}, "c" DAY, 1},
    {"on_shrink: keep", 2, MB_LOSS_EXPIRED, {RANGE}, "", 1},
    {"on_shrink: keep", 2, MB_LOSS_EXPIRED, {RANGE, .allow_shrink = true}, "c" DAY, 1},
    {"on_shrink: keep", 2, MB_LOSS_EXPIRED, {.full_refresh = true}, "", 1},
};

START_TEST(a_script_leaves_out_what_a_run_would_protect)
{
    g_auto(World) world = world_lineage(scripts[_i].settings);
    world_day(&world, "c", scripts[_i].day, MB_STATE_LATE, scripts[_i].loss);
    world_rest_is_done(&world);
    select_c(&world);
    MbRequest request = scripts[_i].request;
    request.is_for_script = true;
    g_autoptr(MbPlan) plan = world_plan(&world, request);
    assert_steps(plan, scripts[_i].plan);
    ck_assert_uint_eq(plan->warnings->len, scripts[_i].warnings);
}
END_TEST

/* The 2nd of `c` is outdated, and its 4th has failed. */
static const struct {
    const char *settings;
    MbRequest request;
    const char *plan;
} outdated[] = {
    {"", {.backfill = true}, "c 2025-03-04, g 2025-03-04"},
    {"", {.backfill = true, .outdated = true}, "c" DAY ", c 2025-03-04, g" DAY ", g 2025-03-04"},
    {"", {RANGE, .only_gaps = true, .outdated = true}, "c" DAY ", g" DAY},
    {"rebuild_on_change: true", {RANGE, .only_gaps = true}, "c" DAY ", g" DAY},
    {"frozen_before: 2025-03-03", {RANGE, .only_gaps = true, .outdated = true}, ""},
};

START_TEST(outdated_batches_join_a_repair_on_request)
{
    g_auto(World) world = world_lineage(outdated[_i].settings);
    world_day(&world, "c", 2, MB_STATE_DONE, MB_LOSS_NONE)->definition =
        definition_with(world_model(&world, "c"), MB_DEFINITION_SQL, "other");
    world_day(&world, "c", 4, MB_STATE_FAILED, MB_LOSS_NONE);
    world_rest_is_done(&world);
    g_autoptr(MbPlan) plan = world_plan(&world, outdated[_i].request);
    assert_steps(plan, outdated[_i].plan);
}
END_TEST

/* Only `p` is selected. Its 2nd is late, and so is the 5th of `c`, which is not fed by that. */
static const struct {
    const char *settings;
    MbState state_of_child;
    MbRequest request;
    const char *plan;
} children[] = {
    {"", MB_STATE_DONE, {.backfill = true}, "p" DAY ", c" DAY ", g" DAY},
    {"", MB_STATE_DONE, {RANGE}, "p" DAY ", c" DAY ", g" DAY},
    {"reads: {p: {before: 1 day}}",
     MB_STATE_DONE,
     {RANGE, .only_gaps = true},
     "p" DAY ", c" DAY "..2025-03-03, g" DAY "..2025-03-03"},
    {"", MB_STATE_ACCEPTED, {RANGE}, "p" DAY},
    {"frozen_before: 2025-03-03", MB_STATE_DONE, {RANGE}, "p" DAY},
};

START_TEST(children_get_only_the_batches_that_are_fed)
{
    g_auto(World) world = world_lineage(children[_i].settings);
    world_day(&world, "p", 2, MB_STATE_LATE, MB_LOSS_NONE);
    world_day(&world, "c", 2, children[_i].state_of_child, MB_LOSS_NONE);
    world_day(&world, "c", 5, MB_STATE_LATE, MB_LOSS_NONE);
    world_rest_is_done(&world);
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    g_ptr_array_add(parents, (void *)world_model(&world, "p"));
    MbRequest request = children[_i].request;
    request.parents = parents;
    g_autoptr(MbPlan) plan = world_plan(&world, request);
    assert_steps(plan, children[_i].plan);
}
END_TEST

START_TEST(a_plan_says_which_children_it_may_make_stale)
{
    g_auto(World) world = world_lineage("");
    world_rest_is_done(&world);
    g_autoptr(MbPlan) plan = world_plan(&world, (MbRequest){0});
    ck_assert_uint_eq(plan->may_go_stale->len, 2);
    ck_assert_ptr_eq(plan->may_go_stale->pdata[0], world_model(&world, "c"));
    select_c(&world);
    g_autoptr(MbPlan) alone = world_plan(&world, (MbRequest){0});
    ck_assert_uint_eq(alone->may_go_stale->len, 0);
}
END_TEST

/* The first pass has made the 4th and 5th of `c` stale, and has failed on the 5th of `g`. */
START_TEST(the_second_pass_takes_only_what_the_first_made_stale)
{
    g_auto(World) before = world_lineage("");
    world_day(&before, "c", 2, MB_STATE_STALE, MB_LOSS_NONE);
    world_rest_is_done(&before);
    g_auto(World) world = world_lineage("");
    world_day(&world, "p", 3, MB_STATE_FAILED, MB_LOSS_NONE);
    world_day(&world, "c", 2, MB_STATE_STALE, MB_LOSS_NONE);
    world_day(&world, "c", 4, MB_STATE_STALE, MB_LOSS_NONE);
    world_day(&world, "c", 5, MB_STATE_STALE, MB_LOSS_NONE);
    world_day(&world, "g", 5, MB_STATE_FAILED, MB_LOSS_NONE);
    world_rest_is_done(&world);
    g_autoptr(MbPlan) plan = world_plan(&world, (MbRequest){.before = before.survey});
    assert_steps(plan, "c 2025-03-04..2025-03-05, g 2025-03-04");
    const MbBatch *batch = mb_step_batch(plan->steps->pdata[0], 0);
    ck_assert(batch->is_repair && !batch->is_needed);
}
END_TEST

/* Failures own an error, so a sanitizer sees a batch that is dropped or freed twice. */
static void end_all(MbPlan *plan, const char *error)
{
    mb_foreach_ptr (MbStep, step, plan->steps) {
        mb_foreach (MbBatch, batch, step->batches) {
            batch->status = MB_BATCH_FAILED;
            batch->error = g_strdup(error);
        }
    }
}

/* The first pass is of the 3rd to the 5th of `c`, and the second of one day of every model. */
static const struct {
    MbRange second;
    const char *plan;
    const char *outcomes;
} passes[] = {
    {{"2025-03-01", "2025-03-02"},
     "p 2025-03-01, c 2025-03-01, c 2025-03-03..2025-03-05, g 2025-03-01",
     "221112"},
    {{"2025-03-04", "2025-03-05"}, "p 2025-03-04, c 2025-03-03..2025-03-05, g 2025-03-04", "21212"},
    {{"2025-03-06", "2025-03-07"},
     "p 2025-03-06, c 2025-03-03..2025-03-06, g 2025-03-06",
     "211122"},
};

START_TEST(a_plan_absorbs_a_second_pass_whose_outcomes_win)
{
    g_auto(World) world = world_lineage("");
    g_autoptr(MbPlan) second = world_plan(&world, (MbRequest){.range = passes[_i].second});
    select_c(&world);
    g_autoptr(MbPlan) plan = world_plan(&world, (MbRequest){.range = {"2025-03-03", "2025-03-06"}});
    end_all(plan, "1");
    end_all(second, "2");
    mb_plan_absorb(plan, second);
    assert_steps(plan, passes[_i].plan);
    g_autoptr(GString) outcomes = g_string_new(NULL);
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        mb_foreach (const MbBatch, batch, step->batches) {
            g_string_append(outcomes, batch->error);
        }
    }
    ck_assert_str_eq(outcomes->str, passes[_i].outcomes);
    ck_assert_int_eq(plan->batches, (int64_t)outcomes->len);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_repair_skips_a_deletion_that_nobody_allowed, 0,
                        G_N_ELEMENTS(losses));
    tcase_add_loop_test(cases, a_script_leaves_out_what_a_run_would_protect, 0,
                        G_N_ELEMENTS(scripts));
    tcase_add_loop_test(cases, outdated_batches_join_a_repair_on_request, 0,
                        G_N_ELEMENTS(outdated));
    tcase_add_loop_test(cases, children_get_only_the_batches_that_are_fed, 0,
                        G_N_ELEMENTS(children));
    tcase_add_test(cases, a_plan_says_which_children_it_may_make_stale);
    tcase_add_test(cases, the_second_pass_takes_only_what_the_first_made_stale);
    tcase_add_loop_test(cases, a_plan_absorbs_a_second_pass_whose_outcomes_win, 0,
                        G_N_ELEMENTS(passes));
}
