/* The fact that says when a diff last compared each part of a model's time. */
#include "lines.h"

static void add_spans(MbLedger *ledger, MbSeries series, const GArray *spans)
{
    g_autoptr(GError) error = NULL;
    if (mb_ledger_begin(ledger, &error)) {
        mb_ledger_end(ledger, mb_ledger_add_compared(ledger, series, spans, &error), &error);
    }
    assert_ok(error);
}

/* All three are days. */
static void add_compared(MbLedger *ledger, MbSeries series, int start, int end, int at)
{
    g_autoptr(GArray) spans = mb_compared_new();
    mb_compared_put(spans, (MbComparedSpan){{start * MB_DAY, end * MB_DAY}, at * MB_DAY});
    add_spans(ledger, series, spans);
}

/* `expected` is in days, as in "0-2 at 7, 3-4 at 9". */
static void assert_compared(MbLedger *ledger, MbSeries series, const char *expected)
{
    g_autoptr(MbCoverage) coverage = coverage_of(ledger, series);
    g_autoptr(GString) text = g_string_new(NULL);
    mb_foreach (const MbComparedSpan, span, coverage->compared) {
        g_string_append_printf(text, "%s%d-%d at %d", text->len > 0 ? ", " : "",
                               (int)(span->window.start / MB_DAY), (int)(span->window.end / MB_DAY),
                               (int)(span->at / MB_DAY));
    }
    ck_assert_str_eq(text->str, expected);
}

START_TEST(each_diff_is_laid_over_the_earlier_ones_of_its_series)
{
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    assert_compared(ledger, ORDERS, "");
    add_compared(ledger, ORDERS, 0, 5, 10);
    add_compared(ledger, CLICKS, 0, 1, 11);
    add_compared(ledger, ORDERS, 2, 3, 12);
    add_compared(ledger, ORDERS, 3, 4, 12);
    assert_compared(ledger, ORDERS, "0-2 at 10, 2-4 at 12, 4-5 at 10");
    assert_compared(ledger, CLICKS, "0-1 at 11");
    assert_compared(ledger, (MbSeries){"prod", "orders"}, "");
}
END_TEST

START_TEST(a_diff_every_night_leaves_one_line)
{
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    for (int night = 2; night < 9; night++) {
        add_compared(ledger, ORDERS, 0, night, night);
    }
    g_autofree char *line =
        json("{`mbplan`: `compared`, `target`: `dev`, `model`: `orders`, "
             "`at`: `1970-01-09T00:00:00Z`, `windows`: [{`start`: `1970-01-01T00:00:00Z`, "
             "`end`: `1970-01-09T00:00:00Z`, `at`: `1970-01-09T00:00:00Z`}]}\n");
    assert_exports(ledger, line);
}
END_TEST

START_TEST(two_ledgers_merge_to_the_newer_in_either_order)
{
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    add_compared(ledger, ORDERS, 0, 5, 10);
    g_autofree char *older = export_text(ledger);
    add_compared(ledger, ORDERS, 0, 2, 11);
    g_autofree char *newer = export_text(ledger);
    g_autoptr(MbLedger) merged = open_ledger("merged.db", MB_LEDGER_WRITE);
    import_text(merged, _i == 0 ? older : newer);
    import_text(merged, _i == 0 ? newer : older);
    assert_compared(merged, ORDERS, "0-2 at 11, 2-5 at 10");
    assert_exports(merged, newer);
}
END_TEST

START_TEST(imported_windows_are_put_in_order)
{
    g_autofree char *line = json("{`mbplan`:`compared`,`model`:`orders`,`at`:`1970-01-09`,"
                                 "`windows`:[{`start`:`1970-01-03`,`end`:`1970-01-06`,"
                                 "`at`:`1970-01-08`},{`start`:`1970-01-01`,`end`:`1970-01-04`,"
                                 "`at`:`1970-01-09`}]}");
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    import_text(ledger, line);
    assert_compared(ledger, ORDERS, "0-3 at 8, 3-5 at 7");
}
END_TEST

/* With holes between them, spans cannot be joined. */
START_TEST(however_many_spans_there_are_the_export_can_be_imported)
{
    const MbTime step = _i == 0 ? MB_HOUR : 2 * MB_HOUR;
    g_autoptr(GArray) spans = mb_compared_new();
    for (MbTime i = 0; i < (_i == 0 ? 600 : 12000); i++) {
        mb_compared_put(spans, (MbComparedSpan){{i * step, i * step + MB_HOUR}, 2000 * MB_DAY + i});
    }
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    add_spans(ledger, ORDERS, spans);
    g_autofree char *exported = export_text(ledger);
    g_autoptr(MbLedger) copy = open_ledger("copy.db", MB_LEDGER_WRITE);
    import_text(copy, exported);
    g_autoptr(MbCoverage) coverage = coverage_of(copy, ORDERS);
    ck_assert_uint_gt(coverage->compared->len, 0);
    ck_assert_uint_lt(coverage->compared->len, spans->len);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_test(cases, each_diff_is_laid_over_the_earlier_ones_of_its_series);
    tcase_add_test(cases, a_diff_every_night_leaves_one_line);
    tcase_add_loop_test(cases, two_ledgers_merge_to_the_newer_in_either_order, 0, 2);
    tcase_add_test(cases, imported_windows_are_put_in_order);
    tcase_add_loop_test(cases, however_many_spans_there_are_the_export_can_be_imported, 0, 2);
}
