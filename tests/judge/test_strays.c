#include "plan/world.h"

#include "mbplan/judge/strays.h"

static const struct {
    int64_t input_rows;
    bool reads_whole_table;
    bool is_odd;
} attempts[] = {
    {.input_rows = 9, .is_odd = true},
    {.input_rows = 0},
    {.input_rows = 9, .reads_whole_table = true},
};

START_TEST(strays_are_odd_unless_what_was_read_explains_them)
{
    MbModel model = {.reads_whole_table = attempts[_i].reads_whole_table};
    g_autoptr(MbEntry) entry = mb_entry_new(march(1), MB_ENTRY_SUCCESS, MB_ORIGIN_RUN, 0);
    entry->inputs = mb_inputs_new();
    mb_inputs_put(entry->inputs, "raw", march(1), (MbMeasure){.rows = attempts[_i].input_rows});
    ck_assert_int_eq(mb_strays_would_be_odd(&model, entry), attempts[_i].is_odd);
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
