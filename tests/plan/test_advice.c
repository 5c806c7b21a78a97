#include "world.h"

#include "mbplan/plan/gaps/advice.h"
#include "mbplan/state/entry.h"

#define DAILY(lookback) "models: {m: {begin: 2025-01-01, batch_size: day, lookback: " lookback "}}"

/* The oldest `late` of the last `built` batches were found late, `wait` days after they began. */
static const struct {
    const char *config;
    int built, late, wait;
    const char *advice;
} histories[] = {
    {DAILY("1"), 60, 4, 3,
     "rows arrived up to 3 days late in 4 of the last 60 batches; lookback 3 would have caught "
     "them"},
    {DAILY("1"), 14, 3, 2,
     "rows arrived up to 2 days late in 3 of the last 14 batches; lookback 2 would have caught "
     "them"},
    {DAILY("1"), 13, 3, 2, NULL},
    {DAILY("1"), 60, 2, 3, NULL},
    {DAILY("3"), 60, 4, 3, NULL},
    {DAILY("1"), 60, 4, 30, NULL}, /* That only says when somebody looked. */
    {DAILY("1"), 64, 4, 3, NULL},  /* Those four are too old to count. */
};

START_TEST(advice_needs_evidence)
{
    g_auto(World) world = world_new(histories[_i].config, "2025-04-01 00:05");
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)mb_entry_free);
    for (int i = 0; i < histories[_i].built; i++) {
        MbTime start = at("2025-04-01") - (histories[_i].built - i) * MB_DAY;
        MbWindow batch = {start, start + MB_DAY};
        g_ptr_array_add(entries, mb_entry_new(batch, MB_ENTRY_SUCCESS, MB_ORIGIN_RUN, batch.end));
        if (i < histories[_i].late) {
            g_ptr_array_add(entries, mb_entry_new(batch, MB_ENTRY_LATE, MB_ORIGIN_VERIFY,
                                                  start + histories[_i].wait * MB_DAY));
        }
    }
    g_autofree char *advice =
        mb_advice_on_lookback(world_model(&world, "m"), entries, world.survey->now);
    ck_assert_pstr_eq(advice, histories[_i].advice);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, advice_needs_evidence, 0, G_N_ELEMENTS(histories));
}
