#include "plan/world.h"

#include "mbplan/judge/finding.h"

/* The 1st of March in the model `c`, which reads `p`. */
static World world;
static GPtrArray *history;

typedef struct {
    int64_t rows;
    const char *checksum; /* NULL if not taken. */
    MbTime loaded_at;     /* 0 if not taken. */
} Rows;

typedef struct {
    Rows input, table;
} Counts;

static MbMeasure measure_of(Rows rows)
{
    MbMeasure measure = {rows.rows, rows.loaded_at != 0 ? rows.loaded_at : MB_TIME_MIN, MB_TIME_MIN,
                         ""};
    g_strlcpy(measure.checksum, rows.checksum != NULL ? rows.checksum : "",
              sizeof measure.checksum);
    return measure;
}

static GArray *inputs_of(Counts counts)
{
    GArray *inputs = mb_inputs_new();
    mb_inputs_put(inputs, "p", march(1), measure_of(counts.input));
    return inputs;
}

static void add(MbEntry *entry)
{
    entry->id = history->len + 1;
    g_ptr_array_add(history, entry);
}

static MbEntry *start_with_build(const char *settings, MbOrigin origin, Counts counts)
{
    g_autofree char *config =
        g_strdup_printf("defaults: {begin: 2025-03-01, batch_size: day, event_time: at}\n"
                        "models: {p: , c: {depends_on: p, %s}}",
                        settings);
    world = world_new(config, "2025-03-20");
    history = mb_entries_new();
    MbEntry *build = mb_entry_new(march(1), MB_ENTRY_SUCCESS, origin, at("2025-03-05"));
    build->inputs = inputs_of(counts);
    build->rows = counts.table.rows;
    build->checksum = g_strdup(counts.table.checksum);
    add(build);
    return build;
}

static void end_history(void)
{
    g_ptr_array_unref(history);
    world_clear(&world);
}

static MbReplayedSpan last_span(void)
{
    g_autoptr(GArray) replay = mb_replay(history, march(1), NULL);
    return g_array_index(replay, MbReplayedSpan, replay->len - 1);
}

#define assert_state(name) ck_assert_str_eq(mb_state_name(last_span().state), name)

/* Records the finding, as --verify would. */
static MbJudgement verify_with_loss(Counts today, MbLossKind loss)
{
    MbReplayedSpan span = last_span();
    MbTime now = at("2025-03-20") + history->len;
    g_auto(MbWindowCounts) counts = {march(1),
                                     now,
                                     now,
                                     .table = measure_of(today.table),
                                     .inputs = inputs_of(today),
                                     .input_rows = today.input.rows};
    char note[] = "p has lost rows";
    MbLossFound found = {.loss.kind = loss, .note = loss != MB_LOSS_NONE ? note : NULL};
    MbBuiltWindow built = {march(1), march(1), .span = &span};
    MbJudgement judgement = mb_judge_built(world_model(&world, "c"), &built, &counts, &found);
    if (judgement.finding != NULL) {
        add(judgement.finding);
    }
    return judgement;
}

static MbJudgement verify(Counts today)
{
    return verify_with_loss(today, MB_LOSS_NONE);
}

#define ROWS(input, table)                                                                         \
    {                                                                                              \
        {.rows = (input)},                                                                         \
        {                                                                                          \
            .rows = (table)                                                                        \
        }                                                                                          \
    }
#define INPUT(...)                                                                                 \
    {                                                                                              \
        {.rows = 9, __VA_ARGS__},                                                                  \
        {                                                                                          \
            .rows = 3                                                                              \
        }                                                                                          \
    }
#define TABLE(...)                                                                                 \
    {                                                                                              \
        {.rows = 9},                                                                               \
        {                                                                                          \
            .rows = 3, __VA_ARGS__                                                                 \
        }                                                                                          \
    }

static const struct {
    Counts built, first, second;
    const char *state;
} renewals[] = {
    {ROWS(9, 3), INPUT(.checksum = "a:1"), INPUT(.checksum = "a:2"), "late"},
    {ROWS(9, 3), INPUT(.loaded_at = 5), INPUT(.loaded_at = 6), "late"},
    {ROWS(9, 3), TABLE(.checksum = "a:1"), TABLE(.checksum = "a:2"), "drifted"},
    {INPUT(.checksum = "a:1"), INPUT(.checksum = "b:7"), INPUT(.checksum = "b:8"), "late"},
    {TABLE(.checksum = "a:1"), TABLE(.checksum = "b:7"), TABLE(.checksum = "b:8"), "drifted"},
};

START_TEST(a_new_setting_or_new_columns_take_one_fresh_baseline)
{
    start_with_build("", MB_ORIGIN_RUN, renewals[_i].built);
    ck_assert(verify(renewals[_i].first).took_baseline);
    assert_state("done");
    MbJudgement again = verify(renewals[_i].first);
    ck_assert(again.passed && !again.took_baseline && again.finding == NULL);
    verify(renewals[_i].second);
    assert_state(renewals[_i].state);
}
END_TEST

START_TEST(a_window_that_is_wrong_gives_no_baseline)
{
    start_with_build("", MB_ORIGIN_RUN, (Counts)ROWS(8, 3));
    ck_assert(!verify((Counts)INPUT(.checksum = "a:1")).took_baseline);
    ck_assert(!verify((Counts)INPUT(.checksum = "a:1")).passed);
    assert_state("late");
}
END_TEST

/* It was adopted with 9 rows of input and 3 of its own, when it was out of reach. */
static const struct {
    const char *settings;
    Counts today;
    const char *state;
} observations[] = {
    {"observe: true", ROWS(9, 3), "done"},    {"observe: true", ROWS(10, 3), "late"},
    {"observe: true", ROWS(9, 4), "drifted"}, {"observe: true", ROWS(9, 2), "drifted"},
    {"observe: true", ROWS(10, 4), "done"},   {"observe: false", ROWS(10, 4), "drifted"},
};

START_TEST(an_observed_window_is_wrong_if_only_one_side_changed)
{
    start_with_build(observations[_i].settings, MB_ORIGIN_ADOPT, (Counts)ROWS(9, 3));
    verify(observations[_i].today);
    assert_state(observations[_i].state);
    ck_assert_ptr_null(verify(observations[_i].today).finding);
}
END_TEST

START_TEST(an_observed_window_is_judged_by_its_new_baseline)
{
    start_with_build("observe: true", MB_ORIGIN_ADOPT, (Counts)ROWS(9, 3));
    verify((Counts)ROWS(10, 3));
    assert_state("late");
    verify((Counts)ROWS(10, 4));
    assert_state("done");
    verify((Counts)ROWS(11, 4));
    assert_state("late");
    verify((Counts)ROWS(11, 5));
    assert_state("done");
    verify((Counts)ROWS(11, 3));
    assert_state("drifted");
}
END_TEST

START_TEST(a_loss_is_recorded_once_and_ends_when_the_rows_are_back)
{
    start_with_build("", MB_ORIGIN_RUN, (Counts)ROWS(9, 3));
    ck_assert(!verify_with_loss((Counts)ROWS(8, 3), MB_LOSS_DELETED).passed);
    MbReplayedSpan span = last_span();
    ck_assert(span.state == MB_STATE_DONE && mb_replayed_loss(&span).kind == MB_LOSS_DELETED);
    ck_assert_ptr_null(verify_with_loss((Counts)ROWS(8, 3), MB_LOSS_DELETED).finding);
    ck_assert(verify((Counts)ROWS(9, 3)).passed);
    span = last_span();
    ck_assert_int_eq(mb_replayed_loss(&span).kind, MB_LOSS_NONE);
}
END_TEST

START_TEST(a_window_is_not_proved_whole_before_all_that_it_reads_has_ended)
{
    start_with_build("", MB_ORIGIN_RUN, (Counts)ROWS(9, 3))->reads_after = (_i ? 30 : 5) * MB_DAY;
    assert_state("partial");
    verify((Counts)ROWS(9, 3));
    assert_state(_i ? "partial" : "done");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_checked_fixture(cases, NULL, end_history);
    tcase_add_loop_test(cases, a_new_setting_or_new_columns_take_one_fresh_baseline, 0,
                        G_N_ELEMENTS(renewals));
    tcase_add_test(cases, a_window_that_is_wrong_gives_no_baseline);
    tcase_add_loop_test(cases, an_observed_window_is_wrong_if_only_one_side_changed, 0,
                        G_N_ELEMENTS(observations));
    tcase_add_test(cases, an_observed_window_is_judged_by_its_new_baseline);
    tcase_add_test(cases, a_loss_is_recorded_once_and_ends_when_the_rows_are_back);
    tcase_add_loop_test(cases, a_window_is_not_proved_whole_before_all_that_it_reads_has_ended, 0,
                        2);
}
