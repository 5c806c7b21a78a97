#include "plan/world.h"

#include "mbplan/judge/staleness.h"

#define FAMILY(settings)                                                                           \
    "defaults: {begin: 2025-03-01, batch_size: day}\n"                                             \
    "models: {p: , c: {depends_on: p, " settings "}}"

/* The 1st through the 9th, read at time 100, and changed then. */
static GArray *nine_days(MbEntry builds[9])
{
    GArray *replay = g_array_new(FALSE, FALSE, sizeof(MbReplayedSpan));
    for (int i = 0; i < 9; i++) {
        builds[i] = (MbEntry){.window = march(i + 1), .read_at = 100};
        MbReplayedSpan replayed = {
            .window = march(i + 1), .built_by = &builds[i], .changed_at = 100};
        g_array_append_val(replay, replayed);
    }
    return replay;
}

static void assert_spans(const MbModel *model, const GArray *spans, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < spans->len; i++) {
        const MbSpan *span = &g_array_index(spans, MbSpan, i);
        describe_window(text, mb_state_name(span->state), model, span->window);
    }
    ck_assert_str_eq(text->str, expected);
}

/* The parent's 4th changes. */
static const struct {
    const char *config;
    MbTime changed_at;
    const char *stale;
} changes[] = {
    {FAMILY(""), 100, ""},
    {FAMILY(""), 101, "stale 2025-03-04"},
    {FAMILY("batch_size: hour"), 101, "stale 2025-03-04T00..2025-03-04T23"},
    {FAMILY("timezone: Asia/Tokyo"), 101, "stale 2025-03-04..2025-03-05"},
    {FAMILY("reads: {p: {before: 2 days}}"), 101, "stale 2025-03-04..2025-03-06"},
    {FAMILY("reads: {p: {after: 1 hour}}"), 101, "stale 2025-03-03..2025-03-04"},
};

START_TEST(a_change_reaches_the_batches_that_read_it_earlier)
{
    g_auto(World) world = world_new(changes[_i].config, "2025-03-10");
    const MbModel *child = world_model(&world, "c");
    MbEntry builds[9];
    g_autoptr(GArray) replay = nine_days(builds);
    g_autoptr(GArray) above = nine_days(builds);
    g_array_index(above, MbReplayedSpan, 3).changed_at = changes[_i].changed_at;
    g_autoptr(GArray) stale =
        mb_stale_by_parent(child, replay, &g_array_index(child->parents, MbParent, 0), above);
    assert_spans(child, stale, changes[_i].stale);
}
END_TEST

START_TEST(a_change_to_itself_reaches_later_batches_not_rebuilt_since)
{
    g_auto(World) world = world_new(FAMILY(""), "2025-03-10");
    MbEntry builds[9];
    g_autoptr(GArray) replay = nine_days(builds);
    g_array_index(replay, MbReplayedSpan, 3).changed_at = 101;
    builds[6].read_at = 102;
    g_autoptr(GArray) stale = mb_stale_by_itself(world_model(&world, "p"), replay);
    assert_spans(world_model(&world, "p"), stale,
                 "stale 2025-03-05..2025-03-06, stale 2025-03-08..2025-03-09");
}
END_TEST

START_TEST(only_what_would_pass_for_built_is_marked)
{
    g_auto(World) world = world_new(FAMILY(""), "2025-03-10");
    world_span(&world, "c", "2025-03-01", "2025-03-03", MB_STATE_DONE);
    world_span(&world, "c", "2025-03-03", "2025-03-04", MB_STATE_FAILED);
    world_span(&world, "c", "2025-03-04", "2025-03-05", MB_STATE_ACCEPTED);
    world_span(&world, "c", "2025-03-06", "2025-03-08", MB_STATE_EMPTY);
    g_autoptr(GArray) stale = mb_spans_new();
    mb_spans_append(stale,
                    &(MbSpan){.window = {march(2).start, march(6).end}, .state = MB_STATE_STALE});
    mb_spans_mark(&world_coverage(&world, "c")->spans, stale);
    assert_spans(world_model(&world, "c"), world_coverage(&world, "c")->spans,
                 "done 2025-03-01, stale 2025-03-02, failed 2025-03-03, accepted 2025-03-04, "
                 "stale 2025-03-06, empty 2025-03-07");
}
END_TEST

typedef struct {
    int64_t read; /* Or MB_UNKNOWN. */
    int64_t written;
} Rows;

static MbEntry *regular_build(MbTime as_of, Rows rows)
{
    MbEntry *build = mb_entry_new(march(1), MB_ENTRY_SUCCESS, MB_ORIGIN_RUN, as_of);
    build->regular = true;
    build->rows = rows.written;
    if (rows.read != MB_UNKNOWN) {
        build->inputs = mb_inputs_new();
        mb_inputs_put(build->inputs, "raw", build->window, (MbMeasure){.rows = rows.read});
    }
    return build;
}

/* Whether the first hour changes, which even the earlier build could see. */
static const struct {
    Rows earlier, later;
    bool was_open, rewrites, redefined, reloaded;
    bool is_change;
} regular_rebuilds[] = {
    {{9, 1}, {9, 1}, .is_change = false},
    {{MB_UNKNOWN, 1}, {9, 1}, .is_change = false},
    {{9, 1}, {10, 1}, .is_change = true},
    {{9, 1}, {8, 1}, .is_change = true},
    {{9, 1}, {9, 1}, .reloaded = true, .is_change = true},
    {{9, 1}, {9, 1}, .rewrites = true, .is_change = true},
    {{9, 1}, {9, 1}, .redefined = true, .is_change = true},

    {{5, 5}, {9, 9}, .was_open = true, .is_change = false},
    {{5, 1}, {5, 1}, .was_open = true, .is_change = false},
    {{5, 1}, {9, 1}, .was_open = true, .is_change = true},
    {{5, 2}, {9, 3}, .was_open = true, .is_change = true},
    {{5, 5}, {4, 4}, .was_open = true, .is_change = true},
    {{MB_UNKNOWN, 5}, {MB_UNKNOWN, 9}, .was_open = true, .is_change = true},
    {{5, 5}, {9, 9}, .was_open = true, .rewrites = true, .is_change = true},
};

START_TEST(a_regular_rebuild_is_a_change_by_what_it_read)
{
    MbTime first_run = regular_rebuilds[_i].was_open ? at("2025-03-01 12:00") : at("2025-03-02");
    g_autoptr(MbEntry) earlier = regular_build(first_run, regular_rebuilds[_i].earlier);
    g_autoptr(MbEntry) later = regular_build(at("2025-03-03"), regular_rebuilds[_i].later);
    earlier->definition = g_intern_string("old");
    later->definition = g_intern_string(regular_rebuilds[_i].redefined ? "new" : "old");
    later->rewrites = regular_rebuilds[_i].rewrites;
    if (regular_rebuilds[_i].reloaded) {
        g_array_index(later->inputs, MbInputCount, 0).measure.loaded_at++;
    }
    MbReplayedSpan hour = {.window = {march(1).start, march(1).start + MB_HOUR},
                           .built_by = earlier};
    ck_assert_int_eq(mb_stale_is_change(&hour, earlier, later), regular_rebuilds[_i].is_change);
}
END_TEST

START_TEST(added_rows_are_a_change_but_no_rewrite)
{
    g_autoptr(MbEntry) earlier = regular_build(at("2025-03-01 12:00"), (Rows){5, 5});
    g_autoptr(MbEntry) later = regular_build(at("2025-03-02"), (Rows){9, 9});
    MbReplayedSpan unseen = {.window = {earlier->as_of, march(1).end}, .built_by = earlier};
    ck_assert(mb_stale_is_change(&unseen, earlier, later));
    ck_assert(!mb_stale_is_rewrite(&unseen, earlier, later));
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_change_reaches_the_batches_that_read_it_earlier, 0,
                        G_N_ELEMENTS(changes));
    tcase_add_test(cases, a_change_to_itself_reaches_later_batches_not_rebuilt_since);
    tcase_add_test(cases, only_what_would_pass_for_built_is_marked);
    tcase_add_loop_test(cases, a_regular_rebuild_is_a_change_by_what_it_read, 0,
                        G_N_ELEMENTS(regular_rebuilds));
    tcase_add_test(cases, added_rows_are_a_change_but_no_rewrite);
}
