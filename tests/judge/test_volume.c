#include "plan/world.h"

#include "mbplan/judge/volume.h"

static const struct {
    const char *size;
    int days_apart;
    const char *rows;   /* Oldest first. The last is judged. */
    const char *detail; /* NULL if it is not low. */
} series[] = {
    {"day", 7, "10 10 10 10 4", "4 rows, where the median of 4 earlier batches like it is 10"},
    {"day", 7, "10 10 10 10 5", NULL},
    {"day", 7, "10 10 10 0", NULL},
    {"day", 7, "900 2 20 10 7", "7 rows, where the median of 4 earlier batches like it is 15"},
    {"day", 7, "0 0 0 0 0", NULL},
    {"day", 7, "90 90 90 90 90 90 90 90 2 2 2 2 2 2", NULL},
    {"day", 7, "9 9 9 9 9 9 9 9 9 1", "1 row, where the median of 8 earlier batches like it is 9"},
    {"day", 1, "10 10 10 10 10 10 10 10 0", NULL},
    {"week", 7, "10 10 10 10 4", "4 rows, where the median of 4 earlier batches like it is 10"},
    {"hour", 1, "10 10 10 10 4", "4 rows, where the median of 4 earlier batches like it is 10"},
    {"hour", 1, "2 9 9 9 9 9 9 2 9 9 9 9 9 9 2 9 9 9 9 9 9 2 9 9 9 9 9 9 2", NULL},
};

/* The clocks of the zone go forward on the day before the last batch. */
START_TEST(a_batch_is_low_under_the_share_of_the_median_of_its_likes)
{
    g_autofree char *config = g_strdup_printf("models: {m: {begin: 2024-01-01, batch_size: %s, "
                                              "timezone: America/New_York, low_volume: 0.5}}",
                                              series[_i].size);
    g_auto(World) world = world_new(config, "2025-03-20");
    const MbModel *model = world_model(&world, "m");
    MbTime last = at("2025-03-10 04:00");
    g_auto(GStrv) counts = g_strsplit(series[_i].rows, " ", 0);
    g_autoptr(GArray) finished = g_array_new(FALSE, FALSE, sizeof(MbBatchRows));
    for (int i = 0, count = (int)g_strv_length(counts); i < count; i++) {
        MbPeriod back = {(count - 1 - i) * series[_i].days_apart, MB_UNIT_DAY};
        MbBatchRows counted = {
            mb_grid_batch(&model->grid, mb_period_before(back, model->grid.zone, last)),
            g_ascii_strtoll(counts[i], NULL, 10)};
        g_array_append_val(finished, counted);
    }
    g_autoptr(GArray) notices = mb_notices_new();
    mb_judge_volumes(model, finished, last, notices);
    ck_assert_uint_eq(notices->len, series[_i].detail != NULL);
    mb_foreach (const MbNotice, notice, notices) {
        ck_assert_str_eq(notice->detail, series[_i].detail);
        ck_assert_int_eq(notice->window.start, last);
    }
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_batch_is_low_under_the_share_of_the_median_of_its_likes, 0,
                        G_N_ELEMENTS(series));
}
