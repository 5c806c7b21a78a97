#include "world.h"

#include "mbplan/base/error.h"
#include "mbplan/run/schedule.h"

#define FAMILY(parent_settings)                                                                    \
    "defaults: {begin: 2025-03-01, batch_size: day}\n"                                             \
    "models: {a: {" parent_settings "}, b: {depends_on: [a]}}"

typedef struct {
    World world;
    MbPlan *plan;
    MbSchedule *schedule;
    GArray *open; /* The MbTask handed out and not yet done. */
} Bench;

static Bench bench_new(const char *config, MbRequest request)
{
    Bench bench = {.world = world_new(config, "2025-03-03 12:00")};
    bench.plan = world_plan(&bench.world, request);
    bench.schedule = mb_schedule_new(bench.plan, request.coalesce);
    bench.open = g_array_new(FALSE, FALSE, sizeof(MbTask));
    return bench;
}

static void bench_clear(Bench *bench)
{
    g_array_unref(bench->open);
    mb_schedule_free(bench->schedule);
    mb_plan_free(bench->plan);
    world_clear(&bench->world);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

/* Takes all that may start. A batch shows as "a2", or "a2+1" with one more, or "-a2" if skipped. */
static void assert_starts(Bench *bench, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (MbTask task; mb_schedule_next(bench->schedule, &task);) {
        if (task.count > 0) {
            g_string_append_printf(text, " %s%s%u", task.kind == MB_TASK_SKIP ? "-" : "",
                                   task.step->model->name, task.first + 1);
        }
        if (task.count > 1) {
            g_string_append_printf(text, "+%u", task.count - 1);
        }
        if (task.kind == MB_TASK_BUILD) {
            g_array_append_val(bench->open, task);
        } else {
            mb_schedule_done(bench->schedule, &task);
        }
    }
    ck_assert_str_eq(g_strstrip(text->str), expected);
}

static void end_task(Bench *bench, guint which, MbBatchStatus status)
{
    MbTask task = g_array_index(bench->open, MbTask, which);
    for (guint i = 0; i < task.count; i++) {
        mb_step_batch(task.step, task.first + i)->status = status;
    }
    g_array_remove_index(bench->open, which);
    mb_schedule_done(bench->schedule, &task);
}

START_TEST(a_child_batch_waits_only_for_what_it_reads)
{
    g_auto(Bench) bench = bench_new(FAMILY(""), (MbRequest){0});
    assert_starts(&bench, "a1 a2 a3");
    end_task(&bench, 2, MB_BATCH_SUCCESS);
    assert_starts(&bench, "b3");
    end_task(&bench, 1, MB_BATCH_FAILED);
    assert_starts(&bench, "-b2");
    end_task(&bench, 0, MB_BATCH_SUCCESS);
    assert_starts(&bench, "b1");
    end_task(&bench, 0, MB_BATCH_SUCCESS);
    end_task(&bench, 0, MB_BATCH_SUCCESS);
    ck_assert(!mb_schedule_is_over(bench.schedule));
    assert_starts(&bench, "");
    ck_assert(mb_schedule_is_over(bench.schedule));
}
END_TEST

START_TEST(a_model_that_is_not_concurrent_goes_one_at_a_time)
{
    g_auto(Bench) bench =
        bench_new(FAMILY("concurrent_batches: false"), (MbRequest){.newest_first = true});
    assert_starts(&bench, "a3");
    end_task(&bench, 0, MB_BATCH_SUCCESS);
    assert_starts(&bench, "a2 b3");
}
END_TEST

START_TEST(children_wait_for_all_of_a_full_refresh)
{
    g_auto(Bench) bench = bench_new(FAMILY(""), (MbRequest){.full_refresh = true, .coalesce = 2});
    assert_starts(&bench, "a1+1 a3");
    end_task(&bench, 0, MB_BATCH_SUCCESS);
    assert_starts(&bench, "");
    end_task(&bench, 0, MB_BATCH_FAILED);
    assert_starts(&bench, "-b1+2");
    ck_assert(mb_schedule_is_over(bench.schedule));
}
END_TEST

START_TEST(a_refused_model_is_skipped_with_its_children)
{
    g_auto(World) world = world_new(FAMILY(""), "2025-03-03");
    g_autoptr(MbPlan) plan = world_plan(&world, (MbRequest){0});
    mb_fail(&((MbStep *)plan->steps->pdata[0])->error, MB_ERROR_REFUSED, "held");
    g_autoptr(MbSchedule) schedule = mb_schedule_new(plan, 0);
    for (MbTask task; mb_schedule_next(schedule, &task); mb_schedule_done(schedule, &task)) {
        ck_assert_int_eq(task.kind, MB_TASK_SKIP);
        ck_assert_ptr_eq(task.blocker, world_model(&world, "a"));
    }
    ck_assert(mb_schedule_is_over(schedule));
}
END_TEST

START_TEST(nothing_starts_after_a_stop)
{
    g_auto(Bench) bench = bench_new(FAMILY("concurrent_batches: false"), (MbRequest){0});
    assert_starts(&bench, "a1");
    mb_schedule_stop(bench.schedule);
    end_task(&bench, 0, MB_BATCH_SUCCESS);
    assert_starts(&bench, "-a2+1 -b1+2");
    ck_assert(mb_schedule_is_over(bench.schedule));
}
END_TEST

/* Hands out the check of a step, and nothing beside it. */
static MbTask take_check(Bench *bench, const char *name)
{
    MbTask task, other;
    ck_assert(mb_schedule_next(bench->schedule, &task));
    ck_assert_int_eq(task.kind, MB_TASK_CHECK);
    ck_assert_str_eq(task.step->model->name, name);
    ck_assert(!mb_schedule_next(bench->schedule, &other));
    return task;
}

/* `outcomes` has a letter for each batch: it is ready, waiting or failed. */
static void end_check(Bench *bench, MbTask task, const char *outcomes)
{
    for (guint i = 0; outcomes[i] != '\0'; i++) {
        mb_step_batch(task.step, i)->status = outcomes[i] == 'w'   ? MB_BATCH_WAITING
                                              : outcomes[i] == 'f' ? MB_BATCH_FAILED
                                                                   : MB_BATCH_PLANNED;
    }
    mb_plan_set_aside_unready(bench->plan, task.step);
    mb_schedule_done(bench->schedule, &task);
}

#define WAITING_FAMILY                                                                             \
    "defaults: {begin: 2025-03-01, batch_size: day, command: [build]}\n"                           \
    "models: {a: {wait_for: {command: [ask]}}, b: {depends_on: [a]}}"

START_TEST(a_check_takes_batches_out_and_what_is_left_is_not_joined_across_the_hole)
{
    g_auto(Bench) bench = bench_new(WAITING_FAMILY, (MbRequest){.coalesce = 3});
    end_check(&bench, take_check(&bench, "a"), "rwr");
    assert_starts(&bench, "a1 a2");
    ck_assert_int_eq(mb_step_batch(bench.plan->steps->pdata[0], 1)->window.start, march(3).start);
    end_task(&bench, 0, MB_BATCH_SUCCESS);
    assert_starts(&bench, "");
    end_task(&bench, 0, MB_BATCH_SUCCESS);
    assert_starts(&bench, "b1+2");
}
END_TEST

START_TEST(a_step_with_nothing_ready_is_over_without_being_prepared)
{
    g_auto(Bench) bench = bench_new(WAITING_FAMILY, (MbRequest){0});
    end_check(&bench, take_check(&bench, "a"), "www");
    end_check(&bench, take_check(&bench, "b"), "www");
    ck_assert(mb_schedule_is_over(bench.schedule));
}
END_TEST

START_TEST(a_batch_that_fails_its_check_holds_its_children)
{
    g_auto(Bench) bench = bench_new(WAITING_FAMILY, (MbRequest){0});
    end_check(&bench, take_check(&bench, "a"), "wfw");
    assert_starts(&bench, "b1 -b2 b3");
}
END_TEST

START_TEST(a_check_that_ends_in_an_error_skips_the_step_and_its_children)
{
    g_auto(Bench) bench = bench_new(WAITING_FAMILY, (MbRequest){0});
    MbTask task = take_check(&bench, "a");
    mb_fail(&task.step->error, MB_ERROR_WAREHOUSE, "down");
    mb_schedule_done(bench.schedule, &task);
    assert_starts(&bench, "-a1+2 -b1+2");
    ck_assert(mb_schedule_is_over(bench.schedule));
}
END_TEST

START_TEST(a_stop_after_a_check_skips_what_was_ready)
{
    g_auto(Bench) bench = bench_new(WAITING_FAMILY, (MbRequest){0});
    MbTask task = take_check(&bench, "a");
    end_check(&bench, task, "rrw");
    mb_schedule_stop(bench.schedule);
    assert_starts(&bench, "-a1+1 -b1+2");
    ck_assert(mb_schedule_is_over(bench.schedule));
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_test(cases, a_child_batch_waits_only_for_what_it_reads);
    tcase_add_test(cases, a_model_that_is_not_concurrent_goes_one_at_a_time);
    tcase_add_test(cases, children_wait_for_all_of_a_full_refresh);
    tcase_add_test(cases, a_refused_model_is_skipped_with_its_children);
    tcase_add_test(cases, nothing_starts_after_a_stop);
    tcase_add_test(cases, a_check_takes_batches_out_and_what_is_left_is_not_joined_across_the_hole);
    tcase_add_test(cases, a_step_with_nothing_ready_is_over_without_being_prepared);
    tcase_add_test(cases, a_batch_that_fails_its_check_holds_its_children);
    tcase_add_test(cases, a_check_that_ends_in_an_error_skips_the_step_and_its_children);
    tcase_add_test(cases, a_stop_after_a_check_skips_what_was_ready);
}
