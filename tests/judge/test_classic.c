#include "support/suite.h"

#include "mbplan/base/array.h"
#include "mbplan/judge/classic.h"

#define DAY(n)                                                                                     \
    {                                                                                              \
        (n) * MB_DAY, ((n) + 1) * MB_DAY                                                           \
    }
#define DAYS(first, last)                                                                          \
    {                                                                                              \
        (first) * MB_DAY, ((last) + 1) * MB_DAY                                                    \
    }

/* Each has two rows when it is whole. */
#define ROWS(n, held, wanted)                                                                      \
    .difference.window = DAY(n), .difference.rows = (held), .difference.expected_rows = (wanted)
#define EXTRA(count) .difference.only_in_table = (count), .due = (count)
#define MISSING .difference.only_expected = 1
#define FED .inputs_have_rows = true
#define EQUAL(n)                                                                                   \
    {                                                                                              \
        ROWS(n, 2, 2), FED                                                                         \
    }
#define LACKS_ROW(n) ROWS(n, 1, 2), MISSING, FED
#define LOST_ROW(n) ROWS(n, 2, 1), EXTRA(1), FED
#define CHANGED_ROW(n) ROWS(n, 2, 2), EXTRA(1), MISSING, FED, .replaced = 1
#define LOST_ALL(n) ROWS(n, 2, 0), EXTRA(2)
#define KNOWN .has_baseline = true
#define SHRUNK .input_has_shrunk = true
#define GAVE(n, to) LOST_ROW(n), .replaced = 1, .moved = 1, .partners = DAYS(n, to)
#define GOT(n, from) LACKS_ROW(n), .due = 1, .partners = DAYS(from, n)

static char merge[] = "merge";
static char delete_insert[] = "delete+insert";
static MbDbtModel dbt;
static MbModel model;
static MbClassicQuery query;
static GArray *windows;

static void start_model(void)
{
    dbt = (MbDbtModel){.is_classic = true, .strategy = merge};
    static char event_time[] = "day";
    static char *no_names[] = {NULL};
    model = (MbModel){.dbt = &dbt,
                      .table.event_time = event_time,
                      .unique_key = no_names,
                      .inputs = g_ptr_array_new(),
                      .read_whole = g_ptr_array_new()};
    query = (MbClassicQuery){.model = &model};
    windows = mb_classic_windows_new();
}

static void end_model(void)
{
    g_ptr_array_unref(model.inputs);
    g_ptr_array_unref(model.read_whole);
    g_array_unref(windows);
}

/* The list ends at the first that has no window. */
static void judge(const MbClassicWindow *list, guint most)
{
    for (guint i = 0; i < most && !mb_window_is_empty(list[i].difference.window); i++) {
        g_array_append_val(windows, list[i]);
    }
    mb_judge_classic(&query, windows);
}

/* A character for each window, from `alphabet`. */
static void assert_spelt(const char *expected, const char *alphabet,
                         int (*index_of)(const MbClassicWindow *))
{
    g_autoptr(GString) text = g_string_new(NULL);
    mb_foreach (const MbClassicWindow, window, windows) {
        g_string_append_c(text, alphabet[index_of(window)]);
    }
    ck_assert_str_eq(text->str, expected);
}

static int verdict_of(const MbClassicWindow *window)
{
    return (int)window->verdict;
}

static int loss_of(const MbClassicWindow *window)
{
    static const int places[MB_LOSS_KIND_COUNT] = {
        [MB_LOSS_DELETED] = 1, [MB_LOSS_EXPIRED] = 2, [MB_LOSS_UNEXPLAINED] = 3};
    return places[window->loss.kind];
}

static int tie_of(const MbClassicWindow *window)
{
    return window->difference.is_tied;
}

/* Equal, not Yet, eXpired, Repeats a key, Differs. */
#define assert_verdicts(expected) assert_spelt(expected, "=yxrd", verdict_of)
/* None, Deleted, eXpired, Unexplained. */
#define assert_losses(expected) assert_spelt(expected, "-dxu", loss_of)

static void assert_chosen(MbWindow within, MbClassicRequest request, const char *expected)
{
    g_autoptr(MbWindows) scope = mb_windows_new();
    mb_windows_add(scope, within);
    request.scope = scope;
    g_autoptr(MbWindows) chosen = mb_classic_choose(&model, windows, request);
    g_autoptr(GString) text = g_string_new(NULL);
    mb_foreach (const MbClassicWindow, window, windows) {
        g_string_append_c(text, mb_windows_overlap(chosen, window->difference.window) ? '#' : '-');
    }
    ck_assert_str_eq(text->str, expected);
}

static const MbClassicRequest plain = {0};
static const MbClassicRequest allowed = {.allow_shrink = true};
static const MbClassicRequest ranged = {.is_range = true};
static const MbClassicRequest ranged_and_allowed = {.allow_shrink = true, .is_range = true};

/* The last three say what is replaced: by a repair, with --allow-shrink, and with a range too. */
static const struct {
    MbClassicWindow windows[3];
    const char *verdicts, *losses, *plain, *allowed, *ranged_and_allowed;
} tables[] = {
    {{EQUAL(1), {LACKS_ROW(2), .due = 1}}, "=d", "--", "-#", "-#", "-#"},
    {{EQUAL(1), {LACKS_ROW(2)}}, "=y", "--", "-#", "-#", "-#"},
    {{EQUAL(1), {LACKS_ROW(2), .due = 1, .awaits_dbt = true}}, "=y", "--", "-#", "-#", "-#"},
    {{{ROWS(1, 3, 2), EXTRA(1), .difference.copies = 1}}, "d", "-", "#", "#", "#"},
    {{{CHANGED_ROW(1)}}, "d", "-", "#", "#", "#"},
    {{{CHANGED_ROW(1), .input_has_shrunk = true}}, "d", "d", "-", "#", "#"},
    {{EQUAL(1), {LOST_ROW(2)}}, "=d", "-d", "--", "-#", "-#"},
    {{EQUAL(1), {LOST_ALL(2)}, EQUAL(3)}, "=d=", "-d-", "---", "-#-", "-#-"},
    {{{LOST_ALL(1)}, {LOST_ROW(2)}, {LOST_ROW(3)}}, "xxd", "xxd", "---", "--#", "###"},
    {{{LOST_ALL(1)}, {LOST_ALL(2)}}, "xx", "xx", "--", "--", "##"},
    {{{LOST_ALL(1), FED}, EQUAL(2)}, "d=", "d-", "--", "#-", "#-"},
    {{{LACKS_ROW(1), .due = 1, .repeats = 1}}, "r", "-", "-", "-", "-"},
    {{{LACKS_ROW(1), .due = 1, .is_off_limits = true}}, "d", "-", "-", "-", "-"},
    {{{LACKS_ROW(1), .due = 1, .is_barred = true}}, "d", "-", "-", "-", "-"},
    {{{CHANGED_ROW(1), .sharing = 2}}, "d", "d", "-", "#", "#"},

    /* The oldest window that is left. */
    {{{LOST_ALL(1)}, {CHANGED_ROW(2)}}, "xd", "x-", "-#", "-#", "##"},
    {{{LOST_ALL(1)}, {LOST_ROW(2), MISSING}}, "xd", "xd", "--", "-#", "##"},
    {{{LOST_ROW(1), MISSING, .input_has_expired = true}}, "d", "d", "-", "#", "#"},

    /* A key has moved, and its two windows share their fate. */
    {{{GAVE(1, 3)}, {LOST_ROW(2)}, {GOT(3, 1)}}, "ddd", "-d-", "#-#", "###", "###"},
    {{{GAVE(1, 2), .input_has_shrunk = true}, {GOT(2, 1)}}, "dd", "--", "##", "##", "##"},
    {{{LOST_ROW(1), .partners = DAYS(1, 2)}, {GOT(2, 1)}}, "dd", "dd", "--", "##", "##"},
    {{{LOST_ALL(1), .partners = DAYS(1, 2)}, {GOT(2, 1)}}, "xd", "xx", "--", "--", "##"},
    {{{GAVE(1, 2)}, {GOT(2, 1), .repeats = 1}}, "rr", "--", "--", "--", "--"},
    {{{GAVE(1, 2)}, {GOT(2, 1), .is_off_limits = true}}, "dd", "--", "--", "--", "--"},
};

START_TEST(the_comparison_decides_what_is_at_risk_and_what_is_replaced)
{
    judge(tables[_i].windows, G_N_ELEMENTS(tables[_i].windows));
    assert_verdicts(tables[_i].verdicts);
    assert_losses(tables[_i].losses);
    assert_chosen(MB_ALL_TIME, plain, tables[_i].plain);
    assert_chosen(MB_ALL_TIME, ranged, tables[_i].plain);
    assert_chosen(MB_ALL_TIME, allowed, tables[_i].allowed);
    assert_chosen(MB_ALL_TIME, ranged_and_allowed, tables[_i].ranged_and_allowed);
}
END_TEST

#define PICKS .aggregation = MB_AGGREGATION_PICKS
#define GROUPS .aggregation = MB_AGGREGATION_GROUPS
#define RUNS .aggregation = MB_AGGREGATION_WINDOWS

static const struct {
    MbClassicQuery query;
    MbClassicWindow windows[3];
    const char *losses;
    bool is_keyed_by_time;
    bool holds_lost_input;
} totals[] = {
    {{GROUPS}, {{CHANGED_ROW(1)}, {CHANGED_ROW(2)}}, .losses = "d-"},
    {{GROUPS}, {{CHANGED_ROW(1), KNOWN}}, .losses = "-"},
    {{GROUPS}, {{ROWS(1, 2, 2), FED, SHRUNK}, {CHANGED_ROW(2)}}, "-d", false, true},
    {{GROUPS}, {{ROWS(1, 2, 2), FED, SHRUNK}, {CHANGED_ROW(2)}}, "--", true, false},
    {{GROUPS}, {{ROWS(1, 2, 2), FED, SHRUNK}, EQUAL(2)}, .losses = "--"},
    {{GROUPS}, {{GAVE(1, 2), SHRUNK}, {GOT(2, 1)}}, "dd", false, true},
    {{GROUPS, .has_lost_input = true}, {{CHANGED_ROW(1), KNOWN}}, "d", false, true},
    {{GROUPS}, {{LOST_ALL(1)}, EQUAL(2), {CHANGED_ROW(3)}}, "x--", true, false},

    /* A week's total, a running one, and the time of a customer's last order. */
    {{GROUPS}, {{CHANGED_ROW(1), KNOWN}, {ROWS(2, 0, 0), SHRUNK}}, "d-", true, true},
    {{RUNS}, {{LOST_ALL(1)}, EQUAL(2), {CHANGED_ROW(3)}}, "x-d", true, false},
    {{GROUPS, .aggregates_time = true}, {EQUAL(1), {CHANGED_ROW(2)}}, "-d", false, true},
    {{GROUPS, .aggregates_time = true},
     {{ROWS(1, 0, 0), FED, KNOWN}, EQUAL(2), {CHANGED_ROW(3)}},
     .losses = "---"},

    {{PICKS}, {{GAVE(1, 2), KNOWN, SHRUNK}, {GOT(2, 1)}}, .losses = "dd"},
    {{PICKS}, {{GAVE(1, 2), KNOWN}, {GOT(2, 1)}}, .losses = "--"},
    {{PICKS}, {{ROWS(1, 0, 0), SHRUNK}, EQUAL(2), {CHANGED_ROW(3)}}, .losses = "---"},
};

START_TEST(a_row_that_is_made_from_several_may_now_be_made_from_fewer)
{
    char *time_key[] = {model.table.event_time, NULL};
    model.unique_key = totals[_i].is_keyed_by_time ? time_key : model.unique_key;
    query = totals[_i].query;
    query.model = &model;
    judge(totals[_i].windows, G_N_ELEMENTS(totals[_i].windows));
    assert_losses(totals[_i].losses);
    ck_assert(mb_classic_holds_lost_input(&query, windows) == totals[_i].holds_lost_input);
}
END_TEST

START_TEST(a_new_row_stands_for_no_old_one_where_dbt_would_have_kept_that)
{
    dbt.keeps_old_values = true;
    judge((MbClassicWindow[]){{CHANGED_ROW(1)}}, 1);
    assert_losses("d");
}
END_TEST

START_TEST(follow_gives_up_a_deleted_row_but_not_what_is_older_than_the_query)
{
    model.table.on_shrink = MB_ON_SHRINK_FOLLOW;
    judge((MbClassicWindow[]){{LOST_ALL(1), FED}, {LOST_ROW(2)}}, 2);
    assert_losses("ud");
    assert_chosen(MB_ALL_TIME, plain, "-#");
}
END_TEST

START_TEST(a_key_that_most_rows_share_may_repeat_under_delete_and_insert)
{
    dbt.strategy = _i == 0 ? merge : delete_insert;
    judge((MbClassicWindow[]){{LACKS_ROW(1), .due = 1, .repeats = 1, .sharing = 1}}, 1);
    assert_verdicts(_i == 0 ? "r" : "d");
}
END_TEST

START_TEST(a_range_must_hold_every_window_of_a_chain_of_moves)
{
    MbClassicWindow middle = {CHANGED_ROW(2), .moved = 1, .partners = DAYS(1, 3)};
    judge((MbClassicWindow[]){{GAVE(1, 2)}, middle, {GOT(3, 2)}, {LACKS_ROW(4), .due = 1}}, 4);
    assert_chosen((MbWindow)DAYS(1, 2), ranged_and_allowed, "----");
    assert_chosen((MbWindow)DAYS(2, 4), ranged_and_allowed, "---#");
    assert_chosen((MbWindow)DAYS(1, 3), ranged, "###-");
}
END_TEST

START_TEST(a_window_is_tied_to_rows_that_no_repair_may_replace)
{
    MbClassicWindow giver = {GAVE(0, 2), .is_barred = _i == 1, .is_off_limits = _i == 2};
    giver.difference.window = _i == 0 ? MB_NO_WINDOW : giver.difference.window;
    giver.partners.start = giver.difference.window.start;
    MbClassicWindow taker = {GOT(2, 0)};
    taker.partners = giver.partners;
    judge((MbClassicWindow[]){giver, {LACKS_ROW(1), .due = 1}, taker}, 3);
    assert_spelt(_i < 2 ? "--t" : "---", "-t", tie_of);
    assert_chosen(MB_ALL_TIME, ranged_and_allowed, "-#-");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_checked_fixture(cases, start_model, end_model);
    tcase_add_loop_test(cases, the_comparison_decides_what_is_at_risk_and_what_is_replaced, 0,
                        G_N_ELEMENTS(tables));
    tcase_add_loop_test(cases, a_row_that_is_made_from_several_may_now_be_made_from_fewer, 0,
                        G_N_ELEMENTS(totals));
    tcase_add_test(cases, a_new_row_stands_for_no_old_one_where_dbt_would_have_kept_that);
    tcase_add_test(cases, follow_gives_up_a_deleted_row_but_not_what_is_older_than_the_query);
    tcase_add_loop_test(cases, a_key_that_most_rows_share_may_repeat_under_delete_and_insert, 0, 2);
    tcase_add_test(cases, a_range_must_hold_every_window_of_a_chain_of_moves);
    tcase_add_loop_test(cases, a_window_is_tied_to_rows_that_no_repair_may_replace, 0, 3);
}
