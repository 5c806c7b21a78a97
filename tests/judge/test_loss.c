#include "support/suite.h"

#include "mbplan/judge/parent_loss.h"

#define NO_TIME MB_TIME_MIN
#define EMPTY MB_TIME_MAX

typedef struct {
    int64_t rows; /* MB_UNKNOWN if there is no count. */
    MbTime oldest;
} Rows;

static MbMeasure measure_of(Rows rows)
{
    return (MbMeasure){rows.rows, NO_TIME, rows.oldest, ""};
}

/* The window is from 100 to 200, and the table has 10 rows in it. */
static const struct {
    Rows then, now;
    MbRetention retention;
    MbLossKind loss;
} windows[] = {
    {{10, 110}, {10, 110}, {5, NO_TIME, 5}, MB_LOSS_NONE},
    {{10, 110}, {12, 105}, {5, NO_TIME, 5}, MB_LOSS_NONE},
    {{10, 110}, {10, 110}, {110, NO_TIME, 5}, MB_LOSS_NONE},
    {{0, NO_TIME}, {0, NO_TIME}, {EMPTY, NO_TIME, 5}, MB_LOSS_NONE},

    /* The input still has older rows. */
    {{10, 110}, {9, 110}, {5, NO_TIME, 5}, MB_LOSS_DELETED},
    {{10, 110}, {9, 120}, {5, NO_TIME, 5}, MB_LOSS_DELETED},
    {{10, 110}, {0, NO_TIME}, {5, NO_TIME, 5}, MB_LOSS_DELETED},
    {{10, 110}, {9, 110}, {110, NO_TIME, 5}, MB_LOSS_DELETED},

    /* Its oldest row is younger than the oldest that was read, whatever has come since. */
    {{10, 110}, {0, NO_TIME}, {300, NO_TIME, 5}, MB_LOSS_EXPIRED},
    {{10, 110}, {9, 120}, {120, NO_TIME, 5}, MB_LOSS_EXPIRED},
    {{10, 110}, {12, 120}, {120, NO_TIME, 5}, MB_LOSS_EXPIRED},
    {{10, 110}, {0, NO_TIME}, {EMPTY, NO_TIME, 5}, MB_LOSS_EMPTIED},

    /* A stray old row hides nothing. */
    {{10, 110}, {0, NO_TIME}, {5, 200, 5}, MB_LOSS_EXPIRED},
    {{10, 110}, {9, 110}, {5, 100, 5}, MB_LOSS_DELETED},

    /* The ledger lacks the time. */
    {{10, NO_TIME}, {0, NO_TIME}, {200, NO_TIME, 5}, MB_LOSS_EXPIRED},
    {{10, NO_TIME}, {5, 150}, {150, NO_TIME, 110}, MB_LOSS_EXPIRED},
    {{10, NO_TIME}, {9, 110}, {110, NO_TIME, 110}, MB_LOSS_DELETED},
    {{10, NO_TIME}, {9, 110}, {5, NO_TIME, 5}, MB_LOSS_DELETED},

    /* It lacks the count too. */
    {{MB_UNKNOWN, NO_TIME}, {0, NO_TIME}, {300, NO_TIME, 5}, MB_LOSS_EXPIRED},
    {{MB_UNKNOWN, NO_TIME}, {5, 150}, {150, NO_TIME, 110}, MB_LOSS_EXPIRED},
    {{MB_UNKNOWN, NO_TIME}, {10, 110}, {110, NO_TIME, 110}, MB_LOSS_NONE},
    {{MB_UNKNOWN, NO_TIME}, {5, 150}, {5, NO_TIME, 5}, MB_LOSS_NONE},
    {{MB_UNKNOWN, NO_TIME}, {0, NO_TIME}, {EMPTY, NO_TIME, 5}, MB_LOSS_EMPTIED},
};

START_TEST(a_loss_is_expiry_or_else_a_deletion)
{
    MbMeasure then = measure_of(windows[_i].then);
    MbEvidence evidence = {
        .window = {100, 200},
        .then = then.rows != MB_UNKNOWN ? &then : NULL,
        .was_read = then.rows != MB_UNKNOWN,
        .now = measure_of(windows[_i].now),
        .table = {.rows = 10},
    };
    ck_assert_int_eq(mb_loss_classify(&evidence, &windows[_i].retention), windows[_i].loss);
    ck_assert(windows[_i].loss == MB_LOSS_NONE || mb_loss_is_possible(&evidence));
}
END_TEST

START_TEST(a_baseline_taken_after_the_rows_expired_does_not_clear_a_window)
{
    MbMeasure none = measure_of((Rows){0, NO_TIME});
    MbEvidence evidence = {.window = {100, 200}, .then = &none, .now = none, .table = {.rows = 10}};
    MbRetention retention = {300, NO_TIME, 5};
    ck_assert_int_eq(mb_loss_classify(&evidence, &retention), MB_LOSS_EXPIRED);
    evidence.table.rows = 0;
    ck_assert_int_eq(mb_loss_classify(&evidence, &retention), MB_LOSS_NONE);
}
END_TEST

/* Four windows of length 1, from time 0. */
static const struct {
    int64_t then[4], now[4];
    int64_t rows_before;
    MbTime until;
} thinnings[] = {
    {{10, 10, 10, 10}, {10, 10, 10, 10}, 0, NO_TIME},
    {{10, 10, 10, 10}, {1, 0, 4, 10}, 0, 3},
    {{10, 10, 10, 10}, {0, 0, 10, 10}, 1, 2},
    {{10, 10, 10, 10}, {0, 5, 0, 0}, 0, 1},
    {{10, 10, 10, 10}, {10, 0, 0, 0}, 0, NO_TIME},
    {{10, 0, 10, 10}, {0, 0, 0, 10}, 0, 3},
    {{1, 1, 1, 1}, {1, 0, 0, 1}, 0, 3},
    {{1, 1, 1, 1}, {1, 0, 1, 1}, 0, NO_TIME},
    {{10, 10, 10, 10}, {0, 10, 10, 10}, 500, NO_TIME},
    {{2, 10, 10, 10}, {2, 0, 0, 10}, 0, 3},
    {{3, 10, 10, 10}, {3, 0, 0, 10}, 0, NO_TIME},
};

START_TEST(a_window_has_thinned_only_along_with_all_earlier_ones)
{
    g_autoptr(GArray) read = g_array_new(FALSE, FALSE, sizeof(MbRowsRead));
    for (int i = 0; i < 4; i++) {
        MbRowsRead window = {{i, i + 1}, thinnings[_i].then[i], thinnings[_i].now[i], {0}};
        g_array_append_val(read, window);
    }
    ck_assert_int_eq(mb_loss_thinned_until(read, thinnings[_i].rows_before), thinnings[_i].until);
}
END_TEST

/* The child read at time 500, and the parent's entry wrote 6 rows. */
static const struct {
    MbEntryStatus status;
    MbOrigin origin;
    MbTime written_at;
    int64_t rows_left;
    bool is_explained;
} parent_builds[] = {
    {MB_ENTRY_SUCCESS, MB_ORIGIN_RUN, 600, 6, true},
    {MB_ENTRY_SUCCESS, MB_ORIGIN_RUN, 600, 5, false},
    {MB_ENTRY_SUCCESS, MB_ORIGIN_RUN, 400, 6, false},
    {MB_ENTRY_SUCCESS, MB_ORIGIN_ADOPT, 600, 6, false},
    {MB_ENTRY_FAILED, MB_ORIGIN_RUN, 600, 6, false},
};

START_TEST(a_parent_that_was_rebuilt_with_fewer_rows_has_not_expired)
{
    MbModel above = {0};
    MbShortfall shortfall = {&above.table, {100, 200},   500, parent_builds[_i].rows_left,
                             MB_TIME_MIN,  mb_zone_utc()};
    g_autoptr(GPtrArray) entries = mb_entries_new();
    MbEntry *build = mb_entry_new(shortfall.window, parent_builds[_i].status,
                                  parent_builds[_i].origin, parent_builds[_i].written_at);
    build->rows = 6;
    g_ptr_array_add(entries, build);
    ck_assert_int_eq(mb_loss_is_explained(&(MbParent){.model = &above}, entries, &shortfall),
                     parent_builds[_i].is_explained);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_loss_is_expiry_or_else_a_deletion, 0, G_N_ELEMENTS(windows));
    tcase_add_test(cases, a_baseline_taken_after_the_rows_expired_does_not_clear_a_window);
    tcase_add_loop_test(cases, a_window_has_thinned_only_along_with_all_earlier_ones, 0,
                        G_N_ELEMENTS(thinnings));
    tcase_add_loop_test(cases, a_parent_that_was_rebuilt_with_fewer_rows_has_not_expired, 0,
                        G_N_ELEMENTS(parent_builds));
}
