/* Exports of one history, imported in any order, give one ledger. */
#include "lines.h"
#include "state/naive.h"

#include "mbplan/base/definition.h"
#include "mbplan/base/relation.h"

#include <stdlib.h>

/* A ledger that has some of the attempts, each with some of the findings on it. */
static char *export_some(GRand *random, const GPtrArray *history, const char *name,
                         GHashTable *exported)
{
    g_autoptr(MbLedger) ledger = open_ledger(name, MB_LEDGER_WRITE);
    g_autoptr(GHashTable) ranks = g_hash_table_new(g_int64_hash, g_int64_equal);
    ck_assert(mb_ledger_begin(ledger, NULL));
    for (guint i = 0; i < history->len; i++) {
        MbEntry *entry = history->pdata[i];
        MbEntry copy = *entry;
        if (g_rand_int_range(random, 0, 3) > 0 &&
            (!mb_entry_is_finding(entry) || entry->rank == MB_TIME_MIN ||
             g_hash_table_contains(ranks, &entry->rank))) {
            ck_assert(mb_ledger_add(ledger, ORDERS, &copy, NULL, NULL));
            g_hash_table_add(ranks, &entry->rank);
            g_hash_table_add(exported, entry);
        }
    }
    ck_assert(mb_ledger_end(ledger, true, NULL));
    return export_text(ledger);
}

START_TEST(exports_merge_to_the_same_states_in_any_order)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    g_autoptr(GPtrArray) history = mb_random_entries(random, 60, false);
    g_autoptr(GHashTable) exported = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) exports = g_ptr_array_new_with_free_func(free);
    g_ptr_array_add(exports, export_some(random, history, "a.db", exported));
    g_ptr_array_add(exports, export_some(random, history, "b.db", exported));
    g_ptr_array_add(exports, export_some(random, history, "c.db", exported));
    for (guint i = history->len; i-- > 0;) {
        if (!g_hash_table_contains(exported, history->pdata[i])) {
            g_ptr_array_remove_index(history, i);
        }
    }
    mb_shuffle(random, exports);
    g_autoptr(MbLedger) merged = open_ledger("merged.db", MB_LEDGER_WRITE);
    for (guint i = 0; i < exports->len; i++) {
        import_text(merged, exports->pdata[i]);
    }
    g_autoptr(MbCoverage) coverage = coverage_of(merged, ORDERS);
    mb_assert_spans_match(coverage->spans, history);
}
END_TEST

START_TEST(notices_of_one_instant_merge_alike_in_either_order)
{
    static const char *const notices[] = {
        "{`mbplan`: `notice`, `target`: `dev`, `model`: `orders`, `kind`: `duplicates`, "
        "`start`: `2025-01-01T00:00:00Z`, `end`: `2025-01-09T00:00:00Z`, "
        "`at`: `2025-06-01T00:00:00Z`, `detail`: `2 values`}\n",
        "{`mbplan`: `notice`, `target`: `dev`, `model`: `orders`, `kind`: `duplicates`, "
        "`start`: `2025-01-02T00:00:00Z`, `end`: `2025-01-09T00:00:00Z`, "
        "`at`: `2025-06-01T00:00:00Z`, `detail`: `1 value`}\n",
    };
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    for (int i = 0; i < 2; i++) {
        g_autofree char *line = json(notices[(_i + i) % 2]);
        import_text(ledger, line);
    }
    g_autofree char *winner = json(notices[0]);
    assert_exports(ledger, winner);
}
END_TEST

static void note_progress(MbLedger *ledger, bool unfinished, const char *column, MbTime now)
{
    g_autoptr(GArray) columns = mb_columns_new();
    mb_columns_add(columns, column, "int");
    ck_assert(mb_ledger_begin(ledger, NULL));
    ck_assert(mb_ledger_set_first_build(ledger, ORDERS, unfinished, NULL));
    remember_columns(ledger, "dev", "orders", columns, now);
    ck_assert(mb_ledger_end(ledger, true, NULL));
}

START_TEST(an_export_made_during_a_run_yields_to_a_later_one)
{
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autoptr(MbEntry) entry = day_entry(0, MB_ENTRY_RUNNING, MB_ORIGIN_RUN, 9 * MB_DAY);
    ck_assert(take_lock(ledger, ORDERS));
    note_progress(ledger, true, "old", 9 * MB_DAY);
    add_own_entry(ledger, ORDERS, entry);
    g_autofree char *during = export_text(ledger);
    assert_contains(during, "\"status\": \"running\"");

    entry->status = MB_ENTRY_SUCCESS;
    entry->rows = 5;
    finish_entry(ledger, ORDERS, entry, 10 * MB_DAY);
    note_progress(ledger, false, "new", 9 * MB_DAY);
    g_autofree char *after = export_text(ledger);

    g_autoptr(MbLedger) copy = open_ledger("copy.db", MB_LEDGER_WRITE);
    import_text(copy, during);
    assert_spans(copy, ORDERS, "0-1 failed (its process died before the batch finished)");
    ck_assert_int_eq(import_text(copy, after).added, 3);
    ck_assert_int_eq(import_text(copy, during).added, 0);
    assert_spans(copy, ORDERS, "0-1 done");
    assert_exports(copy, after);
}
END_TEST

/* `order` is 0 or 1. */
static MbLedger *merge_of(const char *first, const char *second, int order)
{
    MbLedger *merged = open_ledger("merged.db", MB_LEDGER_WRITE);
    import_text(merged, order == 0 ? first : second);
    import_text(merged, order == 0 ? second : first);
    return merged;
}

/* Records a --verify that found duplicates on the days whose bits are set. */
static char *export_after_verify(MbLedger *ledger, MbChecked checked, unsigned days)
{
    g_autoptr(MbWindows) where = mb_windows_new();
    for (int day = 0; days >> day != 0; day++) {
        if ((days >> day & 1) != 0) {
            mb_windows_add(where, (MbWindow){day * MB_DAY, (day + 1) * MB_DAY});
        }
    }
    MbSearch search = {"duplicates", MB_ALL_TIME, where, "2 values", checked.at};
    ck_assert(mb_ledger_begin(ledger, NULL));
    ck_assert(mb_ledger_set_checked(ledger, ORDERS, checked, NULL));
    ck_assert(mb_ledger_set_notice(ledger, ORDERS, &search, NULL));
    ck_assert(mb_ledger_end(ledger, true, NULL));
    return export_text(ledger);
}

static unsigned days_with_notices(const MbCoverage *coverage)
{
    unsigned days = 0;
    mb_foreach (const MbNotice, notice, coverage->notices) {
        for (MbTime time = notice->window.start; time < notice->window.end; time += MB_DAY) {
            days |= 1U << (time / MB_DAY);
        }
    }
    return days;
}

static const unsigned days_found_later[] = {0x0, 0x2, 0x15};

START_TEST(the_later_verify_stands_in_either_order)
{
    unsigned days = days_found_later[_i / 2];
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autofree char *earlier =
        export_after_verify(ledger, (MbChecked){MB_CHECKED_BY_CHECKSUMS, 9 * MB_DAY, false}, 0x9);
    g_autofree char *later =
        export_after_verify(ledger, (MbChecked){MB_CHECKED_BY_COUNTS, 10 * MB_DAY, true}, days);
    g_autoptr(MbLedger) merged = merge_of(earlier, later, _i % 2);
    g_autoptr(MbCoverage) coverage = coverage_of(merged, ORDERS);
    ck_assert_int_eq(coverage->checked.by, MB_CHECKED_BY_COUNTS);
    ck_assert(coverage->checked.at == 10 * MB_DAY && coverage->checked.is_partial);
    ck_assert_uint_eq(days_with_notices(coverage), days);
}
END_TEST

START_TEST(an_attempt_keeps_its_premises_whichever_account_comes_first)
{
    const char *parts[MB_DEFINITION_PARTS] = {"hash", "UTC"};
    g_autofree char *definition = mb_definition_join(parts);
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autoptr(MbEntry) entry = day_entry(0, MB_ENTRY_RUNNING, MB_ORIGIN_RUN, 9 * MB_DAY);
    entry->definition = g_intern_string(definition);
    entry->reads_after = MB_HOUR;
    ck_assert(take_lock(ledger, ORDERS));
    add_own_entry(ledger, ORDERS, entry);
    g_autofree char *during = export_text(ledger);
    entry->status = MB_ENTRY_WITHHELD;
    entry->rewrites = entry->has_odd_strays = true;
    entry->audits = g_intern_string("0123456789abcdef");
    entry->loss = (MbLoss){MB_LOSS_EXPIRED, g_intern_string("raw.orders")};
    finish_entry(ledger, ORDERS, entry, 10 * MB_DAY);
    g_autofree char *after = export_text(ledger);

    g_autoptr(MbLedger) merged = merge_of(during, after, _i);
    g_autoptr(GPtrArray) entries = entries_of(merged, ORDERS);
    ck_assert_uint_eq(entries->len, 1);
    const MbEntry *got = entries->pdata[0];
    ck_assert(got->status == MB_ENTRY_WITHHELD && mb_loss_equal(got->loss, entry->loss));
    ck_assert(got->definition == entry->definition && got->reads_after == MB_HOUR && got->rewrites);
    ck_assert(got->has_odd_strays && got->audits == entry->audits);
    assert_spans(merged, ORDERS, "0-1 missing");
}
END_TEST

/* Only the mbplan that watched dbt live knows that the attempt rewrote rows. */
START_TEST(two_accounts_from_dbt_add_up_in_either_order)
{
    g_autofree char *watched =
        json(OWN "`uid`:`b1`,`origin`:`dbt`,`regular`:true,`rewrites`:true,`definition`:{}}");
    g_autofree char *imported = json(OWN "`uid`:`b1`,`origin`:`dbt`,`regular`:true,`duration`:2}");
    g_autoptr(MbLedger) merged = merge_of(watched, imported, _i);
    g_autoptr(GPtrArray) entries = entries_of(merged, ORDERS);
    ck_assert_uint_eq(entries->len, 1);
    const MbEntry *got = entries->pdata[0];
    ck_assert(got->definition != NULL && got->duration == 2 * MB_SECOND);
    ck_assert(got->rewrites);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, exports_merge_to_the_same_states_in_any_order, 0, 30);
    tcase_add_loop_test(cases, notices_of_one_instant_merge_alike_in_either_order, 0, 2);
    tcase_add_test(cases, an_export_made_during_a_run_yields_to_a_later_one);
    tcase_add_loop_test(cases, the_later_verify_stands_in_either_order, 0,
                        2 * G_N_ELEMENTS(days_found_later));
    tcase_add_loop_test(cases, an_attempt_keeps_its_premises_whichever_account_comes_first, 0, 2);
    tcase_add_loop_test(cases, two_accounts_from_dbt_add_up_in_either_order, 0, 2);
}
