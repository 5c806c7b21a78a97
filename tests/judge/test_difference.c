#include "plan/world.h"

#include "mbplan/judge/difference.h"

/* The 1st of March in the model `c`, which reads `p`. */
static World world;
static const MbModel *model;
static GPtrArray *history;

typedef struct {
    int64_t rows, expected_rows, only_in_table, copies, changed;
    const char *columns; /* With spaces between them, or NULL. */
} Figures;

static const Figures one_changed = {2, 2, .only_in_table = 1, .changed = 1, .columns = "total"};

static MbDifference difference_of(Figures figures)
{
    return (MbDifference){
        .window = march(1),
        .rows = figures.rows,
        .expected_rows = figures.expected_rows,
        .only_in_table = figures.only_in_table,
        .only_expected = figures.expected_rows - (figures.rows - figures.only_in_table),
        .copies = figures.copies,
        .changed = figures.changed,
        .columns = g_strsplit(figures.columns != NULL ? figures.columns : "", " ", -1),
    };
}

static MbEntry *add(MbEntry *entry)
{
    entry->id = history->len + 1;
    g_ptr_array_add(history, entry);
    return entry;
}

/* Starts a history with one whole build by mbplan, and returns that. */
static MbEntry *start_with(const char *settings)
{
    g_autofree char *config =
        g_strdup_printf("defaults: {begin: 2025-03-01, batch_size: day, event_time: at}\n"
                        "models: {p: , c: {depends_on: p, %s}}",
                        settings);
    world = world_new(config, "2025-03-20");
    model = world_model(&world, "c");
    history = mb_entries_new();
    MbEntry *build = add(mb_entry_new(march(1), MB_ENTRY_SUCCESS, MB_ORIGIN_RUN, at("2025-03-05")));
    build->inputs = mb_inputs_new();
    build->definition = model->definition;
    return build;
}

static void end_history(void)
{
    g_ptr_array_unref(history);
    world_clear(&world);
}

static MbEntry *add_finding(MbEntryStatus status, MbOrigin origin)
{
    MbEntry *finding = add(mb_entry_new(march(1), status, origin, at("2025-03-06") + history->len));
    finding->rank = at("2025-03-05");
    return finding;
}

static MbReplayedSpan first_span(void)
{
    g_autoptr(GArray) replay = mb_replay(history, march(1), NULL);
    return g_array_index(replay, MbReplayedSpan, 0);
}

static MbEntry *judge(Figures figures, MbDifferenceFound found)
{
    g_auto(MbDifference) difference = difference_of(figures);
    found.difference = &difference;
    found.at = at("2025-03-20") + history->len;
    return mb_judge_difference(model, &found);
}

/* ---- In words ---- */

static const struct {
    Figures figures;
    const char *words;
} descriptions[] = {
    {{.rows = 1150, .expected_rows = 1204}, "1,150 rows, 1,204 expected: 54 are missing"},
    {{.rows = 1, .expected_rows = 2}, "1 row, 2 expected: 1 is missing"},
    {{9, 9, 3, .changed = 3, .columns = "total status"}, "3 rows differ in total, status"},
    {{9, 9, 1, .changed = 1}, "1 row differs"},
    {{4, 2, 2, .copies = 2}, "4 rows, 2 expected: 2 are copies"},
    {{2, 0, .only_in_table = 2}, "2 rows, 0 expected: 2 are only in the table"},
    {{2, 2, .only_in_table = 1}, "1 row is missing; 1 is only in the table"},
    {{9, 8, 6, .copies = 1, .changed = 3, .columns = "a"},
     "9 rows, 8 expected: 2 are missing; 1 is a copy; 2 are only in the table; 3 differ in a"},
    {{1, 1, 1, .changed = 1, .columns = "a b c d e f g h i j k l m n"},
     "1 row differs in a, b, c, d, e, f, g, h, i, j, k, l and 2 more"},
};

START_TEST(a_difference_is_told_by_kind_of_row)
{
    start_with("");
    g_auto(MbDifference) difference = difference_of(descriptions[_i].figures);
    g_autofree char *words = mb_difference_describe(&difference);
    ck_assert_str_eq(words, descriptions[_i].words);
}
END_TEST

/* ---- An equal batch ---- */

static bool needs_proof(void)
{
    MbReplayedSpan span = first_span();
    return mb_judge_needs_proof(model, &span, march(1));
}

START_TEST(a_whole_build_of_todays_model_needs_no_proof)
{
    MbEntry *build = start_with("");
    add_finding(MB_ENTRY_SOUND, MB_ORIGIN_VERIFY);
    ck_assert(!needs_proof());
    build->origin = MB_ORIGIN_DIFF;
    ck_assert(!needs_proof());
    ck_assert(mb_judge_needs_proof(model, NULL, march(2)));
}
END_TEST

START_TEST(any_other_build_does)
{
    MbEntry *build = start_with("");
    const MbEntry whole = *build;
    build->origin = MB_ORIGIN_ADOPT;
    ck_assert(needs_proof());
    *build = whole;
    build->definition = definition_with(model, MB_DEFINITION_SQL, "older");
    ck_assert(needs_proof());
    *build = whole;
    build->as_of = at("2025-03-01 12:00");
    ck_assert(needs_proof());
    *build = whole;
    build->window.end = march(2).end;
    ck_assert(needs_proof());
}
END_TEST

static const struct {
    MbEntryStatus status;
    MbOrigin origin;
} doubts[] = {
    {MB_ENTRY_LATE, MB_ORIGIN_VERIFY},   {MB_ENTRY_DRIFTED, MB_ORIGIN_VERIFY},
    {MB_ENTRY_SHRUNK, MB_ORIGIN_VERIFY}, {MB_ENTRY_STALE, MB_ORIGIN_RECORD},
    {MB_ENTRY_DIFFERS, MB_ORIGIN_DIFF},  {MB_ENTRY_KEPT, MB_ORIGIN_DIFF},
    {MB_ENTRY_UNSTABLE, MB_ORIGIN_DIFF}, {MB_ENTRY_CHECKSUMS, MB_ORIGIN_DIFF},
};

START_TEST(a_proof_ends_every_doubt_and_is_the_new_baseline)
{
    start_with("");
    add_finding(doubts[_i].status, doubts[_i].origin);
    ck_assert(needs_proof());
    g_auto(MbWindowCounts) counts = {march(1), at("2025-03-20"), .table = {7, .checksum = "c:1"},
                                     .inputs = mb_inputs_new()};
    const MbEntry *proof = add(mb_judge_proof(model, &counts, false));
    ck_assert(!needs_proof());
    ck_assert_ptr_eq(first_span().baseline, proof);
    ck_assert_int_eq(proof->rows, 7);
    ck_assert_str_eq(proof->checksum, "c:1");
}
END_TEST

/* ---- A batch that differs ---- */

static const struct {
    const char *on_shrink;
    Figures figures;
    MbEntryStatus status;
    MbLossKind loss;
} losses[] = {
    {"keep", {.rows = 1, .expected_rows = 2}, MB_ENTRY_DIFFERS, MB_LOSS_NONE},
    {"keep", {2, 1, 1, .copies = 1}, MB_ENTRY_DIFFERS, MB_LOSS_NONE},
    {"keep", {2, 2, 1, .changed = 1}, MB_ENTRY_DIFFERS, MB_LOSS_NONE},
    {"keep", {2, 1, .only_in_table = 1}, MB_ENTRY_KEPT, MB_LOSS_DELETED},
    {"keep", {2, 2, .only_in_table = 1}, MB_ENTRY_DIFFERS, MB_LOSS_DELETED},
    {"keep", {3, 1, 2, .copies = 1}, MB_ENTRY_DIFFERS, MB_LOSS_DELETED},
    {"ask", {2, 1, .only_in_table = 1}, MB_ENTRY_DIFFERS, MB_LOSS_DELETED},
    {"follow", {2, 1, .only_in_table = 1}, MB_ENTRY_DIFFERS, MB_LOSS_DELETED},
};

START_TEST(a_batch_is_kept_only_if_its_loss_is_all_that_differs)
{
    g_autofree char *setting = g_strconcat("on_shrink: ", losses[_i].on_shrink, NULL);
    start_with(setting);
    g_autoptr(MbEntry) finding =
        judge(losses[_i].figures, (MbDifferenceFound){.loss.kind = losses[_i].loss});
    ck_assert_int_eq(finding->status, losses[_i].status);
    ck_assert_int_eq(finding->loss.kind, losses[_i].loss);
}
END_TEST

typedef struct {
    const char *table; /* Its checksum, or NULL. */
    const char *input; /* Its name. */
    MbMeasure measure;
} Checksums;

static MbEntry *with_checksums(MbEntry *entry, Checksums checksums)
{
    entry->checksum = g_strdup(checksums.table);
    entry->inputs = mb_inputs_new();
    mb_inputs_put(entry->inputs, checksums.input, march(1), checksums.measure);
    return entry;
}

static const struct {
    Checksums then, now;
    bool is_unstable;
} repairs[] = {
    {{"t", "p", {2, .checksum = "i"}}, {"t", "p", {2, .checksum = "i"}}, true},
    {{"t", "p", {2, .checksum = "i"}}, {"u", "p", {2, .checksum = "i"}}, false},
    {{"t", "p", {2, .checksum = "i"}}, {"t", "p", {2, .checksum = "j"}}, false},
    {{"t", "p", {2, .checksum = "i"}}, {"t", "p", {3, .checksum = "i"}}, false},
    {{"t", "p", {2, .checksum = "i"}}, {"t", "q", {2, .checksum = "i"}}, false},
    {{NULL, "p", {2, .checksum = "i"}}, {NULL, "p", {2, .checksum = "i"}}, false},
};

START_TEST(a_batch_is_unstable_only_while_every_checksum_of_its_repair_holds)
{
    start_with("");
    with_checksums(add_finding(MB_ENTRY_CHECKSUMS, MB_ORIGIN_DIFF), repairs[_i].then);
    MbReplayedSpan span = first_span();
    g_autoptr(MbEntry) now = with_checksums(
        mb_entry_new(march(1), MB_ENTRY_CHECKSUMS, MB_ORIGIN_DIFF, 0), repairs[_i].now);
    MbDifferenceFound found = {.repaired = mb_judge_repair_checksums(model, &span, march(1)),
                               .checksums = now};
    g_autoptr(MbEntry) finding = judge(one_changed, found);
    ck_assert_int_eq(finding->status,
                     repairs[_i].is_unstable ? MB_ENTRY_UNSTABLE : MB_ENTRY_DIFFERS);
    assert_contains(finding->note, "differs in total");
}
END_TEST

START_TEST(the_checksums_count_only_for_the_definition_that_was_repaired)
{
    MbEntry *build = start_with("");
    const MbEntry *unstable = add_finding(MB_ENTRY_UNSTABLE, MB_ORIGIN_DIFF);
    MbReplayedSpan span = first_span();
    ck_assert_ptr_eq(mb_judge_repair_checksums(model, &span, march(1)), unstable);
    build->definition = definition_with(model, MB_DEFINITION_SQL, "older");
    span = first_span();
    ck_assert_ptr_null(mb_judge_repair_checksums(model, &span, march(1)));
    ck_assert_ptr_null(mb_judge_repair_checksums(model, NULL, march(1)));
}
END_TEST

/* Returns whether that added an entry. */
static bool record(Figures figures, bool is_in_reach)
{
    MbReplayedSpan span = first_span();
    g_autoptr(MbEntry) finding = judge(figures, (MbDifferenceFound){0});
    MbEntry *placed = mb_judge_place_difference(finding, &span, march(1), is_in_reach);
    return placed != NULL && add(placed) != NULL;
}

START_TEST(the_same_difference_is_recorded_once)
{
    start_with("");
    ck_assert(record(one_changed, false));
    ck_assert_int_eq(first_span().state, MB_STATE_DIFFERS);
    ck_assert(!record(one_changed, false));
    ck_assert(record((Figures){.rows = 2, .expected_rows = 3}, false));
}
END_TEST

START_TEST(drift_within_reach_stays_drift)
{
    start_with("");
    add_finding(MB_ENTRY_DRIFTED, MB_ORIGIN_VERIFY);
    ck_assert(!record(one_changed, true));
    ck_assert(record(one_changed, false));
    ck_assert_int_eq(first_span().state, MB_STATE_DIFFERS);
}
END_TEST

START_TEST(a_batch_that_was_never_built_differs_only_if_it_has_rows)
{
    start_with("");
    g_autoptr(MbEntry) of_none = judge((Figures){.expected_rows = 2}, (MbDifferenceFound){0});
    g_autoptr(MbEntry) of_some = judge(one_changed, (MbDifferenceFound){0});
    g_autoptr(MbEntry) placed = mb_judge_place_difference(of_some, NULL, march(1), false);
    ck_assert_int_eq(placed->rank, MB_TIME_MIN);
    ck_assert_ptr_null(mb_judge_place_difference(of_none, NULL, march(1), false));
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_checked_fixture(cases, NULL, end_history);
    tcase_add_loop_test(cases, a_difference_is_told_by_kind_of_row, 0, G_N_ELEMENTS(descriptions));
    tcase_add_test(cases, a_whole_build_of_todays_model_needs_no_proof);
    tcase_add_test(cases, any_other_build_does);
    tcase_add_loop_test(cases, a_proof_ends_every_doubt_and_is_the_new_baseline, 0,
                        G_N_ELEMENTS(doubts));
    tcase_add_loop_test(cases, a_batch_is_kept_only_if_its_loss_is_all_that_differs, 0,
                        G_N_ELEMENTS(losses));
    tcase_add_loop_test(cases, a_batch_is_unstable_only_while_every_checksum_of_its_repair_holds, 0,
                        G_N_ELEMENTS(repairs));
    tcase_add_test(cases, the_checksums_count_only_for_the_definition_that_was_repaired);
    tcase_add_test(cases, the_same_difference_is_recorded_once);
    tcase_add_test(cases, drift_within_reach_stays_drift);
    tcase_add_test(cases, a_batch_that_was_never_built_differs_only_if_it_has_rows);
}
