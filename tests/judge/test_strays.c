#include "plan/world.h"

#include "mbplan/judge/strays.h"

static const struct {
    int64_t stray_rows, input_rows;
    MbTime before, after;
    bool reads_whole_table;
    bool is_odd;
} attempts[] = {
    {.stray_rows = 2, .input_rows = 9, .is_odd = true},
    {.stray_rows = 0, .input_rows = 9},
    {.stray_rows = MB_UNKNOWN, .input_rows = 9},
    {.stray_rows = 1, .input_rows = 0},
    {.stray_rows = 2, .input_rows = 9, .before = MB_HOUR},
    {.stray_rows = 2, .input_rows = 9, .after = MB_HOUR},
    {.stray_rows = 2, .input_rows = 9, .reads_whole_table = true},
};

START_TEST(strays_are_odd_unless_what_was_read_explains_them)
{
    MbModel model = {.reads_whole_table = attempts[_i].reads_whole_table};
    g_autoptr(MbEntry) entry = mb_entry_new(march(1), MB_ENTRY_SUCCESS, MB_ORIGIN_RUN, 0);
    MbWindow read = {march(1).start - attempts[_i].before, march(1).end + attempts[_i].after};
    entry->stray_rows = attempts[_i].stray_rows;
    entry->inputs = mb_inputs_new();
    mb_inputs_put(entry->inputs, "raw", read, (MbMeasure){.rows = attempts[_i].input_rows});
    ck_assert_int_eq(mb_strays_are_odd(&model, entry), attempts[_i].is_odd);
}
END_TEST

START_TEST(the_likely_cause_names_the_column_and_the_zone)
{
    g_auto(World) world = world_new("models: {m: {begin: 2025-03-01, batch_size: day, "
                                    "event_time: sold_on, timezone: Asia/Tokyo}}",
                                    "2025-03-10");
    g_autofree char *cause = mb_strays_explain(world_model(&world, "m"));
    assert_contains(cause, "sold_on");
    assert_contains(cause, "Asia/Tokyo");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, strays_are_odd_unless_what_was_read_explains_them, 0,
                        G_N_ELEMENTS(attempts));
    tcase_add_test(cases, the_likely_cause_names_the_column_and_the_zone);
}
