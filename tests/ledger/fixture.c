#include "fixture.h"

#include <sqlite3.h>
#include <sys/wait.h>

MbLedger *open_ledger(const char *name, MbLedgerMode mode)
{
    g_autofree char *path = mb_scratch_path(name);
    g_autoptr(GError) error = NULL;
    MbLedger *ledger = mb_ledger_open(path, mode, &error);
    assert_ok(error);
    return ledger;
}

MbEntry *day_entry(int day, MbEntryStatus status, MbOrigin origin, MbTime as_of)
{
    return mb_entry_new((MbWindow){day * MB_DAY, (day + 1) * MB_DAY}, status, origin, as_of);
}

#define IN_TRANSACTION(ledger, call)                                                               \
    g_autoptr(GError) error = NULL;                                                                \
    bool ok = mb_ledger_begin(ledger, &error) && mb_ledger_end(ledger, call, &error);              \
    assert_ok(error);                                                                              \
    ck_assert(ok)

void add_entry(MbLedger *ledger, MbSeries series, MbEntry *entry)
{
    IN_TRANSACTION(ledger, mb_ledger_add(ledger, series, entry, NULL, &error));
}

void add_own_entry(MbLedger *ledger, MbSeries series, MbEntry *entry)
{
    IN_TRANSACTION(ledger, mb_ledger_add_own(ledger, series, entry, &error));
}

void finish_entry(MbLedger *ledger, MbSeries series, MbEntry *entry, MbTime now)
{
    IN_TRANSACTION(ledger, mb_ledger_finish(ledger, series, entry, now, &error));
}

void add_done_day(MbLedger *ledger, MbSeries series, int day)
{
    g_autoptr(MbEntry) entry =
        day_entry(day, MB_ENTRY_SUCCESS, MB_ORIGIN_IMPORT, (day + 1) * MB_DAY);
    add_entry(ledger, series, entry);
}

void remember_columns(MbLedger *ledger, const char *target, const char *table, GArray *columns,
                      MbTime now)
{
    g_autoptr(GHashTable) tables = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(tables, (char *)table, columns);
    ck_assert(mb_ledger_remember_columns(ledger, target, tables, now, NULL));
}

MbCoverage *coverage_of(MbLedger *ledger, MbSeries series)
{
    g_autoptr(GError) error = NULL;
    MbCoverage *coverage = mb_ledger_coverage(ledger, series, &error);
    assert_ok(error);
    return coverage;
}

GPtrArray *entries_of(MbLedger *ledger, MbSeries series)
{
    g_autoptr(GError) error = NULL;
    GPtrArray *entries = mb_ledger_entries(ledger, series, MB_ALL_TIME, &error);
    assert_ok(error);
    return entries;
}

char *export_text(MbLedger *ledger)
{
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    mb_ledger_export(ledger, out, &error);
    fclose(out);
    assert_ok(error);
    return text;
}

bool take_lock(MbLedger *ledger, MbSeries series)
{
    g_autoptr(GError) error = NULL;
    bool taken = false;
    mb_ledger_lock(ledger, series, &taken, &error);
    assert_ok(error);
    return taken;
}

void assert_spans(MbLedger *ledger, MbSeries series, const char *expected)
{
    g_autoptr(MbCoverage) coverage = coverage_of(ledger, series);
    g_autoptr(GString) actual = g_string_new("");
    for (guint i = 0; i < coverage->spans->len; i++) {
        const MbSpan *span = &g_array_index(coverage->spans, MbSpan, i);
        g_string_append_printf(actual, "%s%g-%g %s", i > 0 ? ", " : "",
                               (double)span->window.start / MB_DAY,
                               (double)span->window.end / MB_DAY, mb_state_name(span->state));
        if (span->note != NULL) {
            g_string_append_printf(actual, " (%s)", span->note);
        }
    }
    ck_assert_str_eq(actual->str, expected);
}

static int print_row(void *output, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++) {
        g_string_append_printf(output, "%s%c", values[i] != NULL ? values[i] : "",
                               i + 1 < count ? '|' : '\n');
    }
    return 0;
}

void assert_sql(const char *name, const char *sql, const char *expected)
{
    g_autofree char *path = mb_scratch_path(name);
    g_autoptr(GString) output = g_string_new("");
    sqlite3 *db = NULL;
    ck_assert_int_eq(sqlite3_open(path, &db), SQLITE_OK);
    int code = sqlite3_exec(db, sql, print_row, output, NULL);
    ck_assert_msg(code == SQLITE_OK, "%s", sqlite3_errmsg(db));
    sqlite3_close(db);
    ck_assert_str_eq(output->str, expected);
}

void assert_child_succeeds(pid_t child)
{
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}
