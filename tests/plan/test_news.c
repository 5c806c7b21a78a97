#include "world.h"

#include "mbplan/plan/gaps/news.h"
#include "mbplan/state/entry.h"

#define CONFIG "models: {m: {begin: 2025-03-01, batch_size: day}}"

static MbTime day(int number)
{
    return at("2025-03-01") + (number - 1) * MB_DAY;
}

/* Days 3 to 5 were first reported on day 10, 5 to 6 on day 8, and 7 to 9 on day 11. */
static GArray *last_report(void)
{
    const MbReported gaps[] = {
        {{day(3), day(5)}, day(10)}, {{day(5), day(6)}, day(8)}, {{day(7), day(9)}, day(11)}};
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(MbReported)), gaps, 3);
}

static const struct {
    int start, end;
    bool is_new;
    int first_reported;
} ages[] = {
    {3, 5, false, 10}, {4, 5, false, 10}, {3, 6, false, 8}, {8, 9, false, 11}, {1, 3, true, 20},
    {6, 7, true, 20},  {9, 12, true, 20}, {2, 4, true, 10}, {8, 10, true, 11}, {3, 9, true, 8},
};

START_TEST(a_gap_is_new_if_any_of_it_is_and_as_old_as_its_oldest_part)
{
    g_autoptr(GArray) before = last_report();
    MbGapAge age = mb_news_age(before, (MbWindow){day(ages[_i].start), day(ages[_i].end)}, day(20));
    ck_assert_int_eq(age.is_new, ages[_i].is_new);
    ck_assert_int_eq(age.first_reported, day(ages[_i].first_reported));
}
END_TEST

/* What has become of days 4 to 8. */
static const struct {
    MbState state;
    guint pending;
    const char *repaired;
} outcomes[] = {
    {MB_STATE_DONE, 0, "m 2025-03-04..2025-03-05, m 2025-03-07"},
    {MB_STATE_EMPTY, 0, "m 2025-03-04..2025-03-05, m 2025-03-07"},
    {MB_STATE_RUNNING, 3, ""},
    {MB_STATE_ACCEPTED, 0, ""},
    {MB_STATE_FAILED, 0, ""},
    {MB_STATE_STALE, 0, ""},
};

START_TEST(only_what_was_reported_and_is_whole_is_repaired)
{
    g_auto(World) world = world_new(CONFIG, "2025-03-20");
    world_span(&world, "m", "2025-03-04", "2025-03-08", outcomes[_i].state);
    g_autoptr(GArray) before = last_report();
    g_autoptr(GArray) repaired = g_array_new(FALSE, FALSE, sizeof(MbBatches));
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(MbReported));
    mb_news_repaired(world.survey, world_model(&world, "m"), before, day(19), repaired, pending);

    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < repaired->len; i++) {
        const MbBatches *batches = &g_array_index(repaired, MbBatches, i);
        describe_window(text, "m", batches->model, batches->window);
    }
    ck_assert_str_eq(text->str, outcomes[_i].repaired);
    ck_assert_uint_eq(pending->len, outcomes[_i].pending);
}
END_TEST

static void add_attempt(GPtrArray *entries, int end, MbEntryStatus status, int as_of, int seconds)
{
    MbEntry *entry = mb_entry_new((MbWindow){day(1), day(end)}, status, MB_ORIGIN_RUN, day(as_of));
    entry->duration = seconds * MB_SECOND;
    g_ptr_array_add(entries, entry);
}

START_TEST(the_usual_duration_is_the_median_of_whole_batches)
{
    g_auto(World) world = world_new(CONFIG, "2025-03-20");
    const MbModel *model = world_model(&world, "m");
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)mb_entry_free);
    add_attempt(entries, 2, MB_ENTRY_FAILED, 2, 500);
    ck_assert_int_eq(mb_news_usual_duration(model, entries), MB_UNKNOWN);

    add_attempt(entries, 2, MB_ENTRY_SUCCESS, 1, 1);
    add_attempt(entries, 2, MB_ENTRY_SUCCESS, 1, 1);
    ck_assert_int_eq(mb_news_usual_duration(model, entries), MB_SECOND);

    add_attempt(entries, 2, MB_ENTRY_SUCCESS, 2, 900);
    add_attempt(entries, 5, MB_ENTRY_SUCCESS, 5, 80); /* Four batches. */
    add_attempt(entries, 2, MB_ENTRY_SUCCESS, 3, 10);
    ck_assert_int_eq(mb_news_usual_duration(model, entries), 20 * MB_SECOND);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_gap_is_new_if_any_of_it_is_and_as_old_as_its_oldest_part, 0,
                        G_N_ELEMENTS(ages));
    tcase_add_loop_test(cases, only_what_was_reported_and_is_whole_is_repaired, 0,
                        G_N_ELEMENTS(outcomes));
    tcase_add_test(cases, the_usual_duration_is_the_median_of_whole_batches);
}
