#include "fixture.h"
#include "state/naive.h"

#include "mbplan/base/definition.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/relation.h"

#include <stdlib.h>

/* The project has `orders` in UTC and `clicks` in Tokyo. */
static const MbZone *resolve(MbSeries *series, void *context, GError **error)
{
    (void)context;
    if (g_str_equal(series->model, "orders") || g_str_equal(series->model, "clicks")) {
        return mb_zone_find(g_str_equal(series->model, "orders") ? "UTC" : "Asia/Tokyo", error);
    }
    mb_fail(error, MB_ERROR_INPUT, "there is no model '%s'", series->model);
    return NULL;
}

static bool try_import(MbLedger *ledger, FILE *in, MbImport *import, GError **error)
{
    *import = (MbImport){.target = "dev", .resolve = resolve};
    return mb_ledger_begin(ledger, error) &&
           mb_ledger_end(ledger, mb_ledger_import(ledger, in, "in.jsonl", import, error), error);
}

static FILE *file_of(const char *text)
{
    return fmemopen((char *)text, strlen(text), "r");
}

static MbImport import_text(MbLedger *ledger, const char *text)
{
    g_autoptr(GError) error = NULL;
    MbImport import;
    FILE *in = file_of(text);
    try_import(ledger, in, &import, &error);
    fclose(in);
    assert_ok(error);
    return import;
}

/* Lines below are written with ` for ". */
static char *json(const char *text)
{
    return g_strdelimit(g_strdup(text), "`", '"');
}

static void assert_exports(MbLedger *ledger, const char *expected)
{
    g_autofree char *actual = export_text(ledger);
    ck_assert_str_eq(actual, expected);
}

#define DAY_0 "{`model`:`orders`,`start`:`1970-01-01`,`end`:`1970-01-02`,"
#define BUILT DAY_0 "`as_of`:`1970-01-05`,`status`:`success`"
#define OWN BUILT ",`mbplan`:`entry`,"
#define CHECKED "{`mbplan`:`checked`,`model`:`orders`,`at`:`1970-01-05`,"
#define NOTICE DAY_0 "`mbplan`:`notice`,`kind`:`duplicates`,`at`:`1970-01-05`,`detail`:`d`,"

START_TEST(lines_are_read_as_people_write_them)
{
    g_autofree char *text = json(
        "\xEF\xBB\xBF" DAY_0 "`status`:`Success`,`as_of`:`1970-01-09`,`rows`:`0`,`uid`:[7]}\r\n"
        "\r\n  \n"
        "{`model`:`orders`,`start`:`19700102`,`end`:`1970-1-3`,`status`:`failed`,`rows`:null,"
        "`as_of`:`1970-01-03 00:05`,`error`:`no disk`,`target`:null,`duration`:1.25}\n"
        "{`model`:`orders`,`start`:`1970-01-03`,`end`:`1970-01-04`,`status`:`accepted`,"
        "`as_of`:`1970-01-05`,`reason`:`holiday`,`kind`:`x`}\n"
        "{`model`:`clicks`,`start`:`1970-01-01 09:00`,`end`:`1970-01-02T00:00:00Z`,"
        "`status`:`success`,`as_of`:`1970-01-05`,`rows`:120.0,`target`:`prod`}");
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    MbImport first = import_text(ledger, text);
    ck_assert_int_eq(first.added, 4);
    ck_assert_int_eq(first.latest, 8 * MB_DAY);
    assert_spans(ledger, ORDERS, "0-1 empty, 1-2 failed (no disk), 2-3 accepted (holiday)");
    assert_spans(ledger, (MbSeries){"prod", "clicks"}, "0-1 done");
    assert_sql("ledger.db", "SELECT rows, duration FROM attempts ORDER BY id",
               "0|\n|1.25\n|\n120|\n");

    g_autofree char *before = export_text(ledger);
    MbImport second = import_text(ledger, text);
    ck_assert_int_eq(second.added, 0);
    ck_assert_int_eq(second.known, 4);
    assert_exports(ledger, before);
}
END_TEST

static const struct {
    const char *line;
    const char *complaint;
} bad_lines[] = {
    {"model,start", "not a JSON object"},
    {"[" BUILT "}]", "(it is a list); write one whole object on each line"},
    {BUILT, "not a JSON object"},
    {BUILT ",`error`:`caf\xE9`}", "save the file as UTF-8"},
    {"\xFF\xFE{", "save the file as UTF-8"},
    {BUILT ",`status`:`failed`}", "duplicate object key"},
    {DAY_0 "`status`:`success`}", "'as_of' is missing; such a line needs: model, start, end,"},
    {DAY_0 "`status`:`success`,`asof`:`1970-01-05`}",
     "'asof' is not a field; did you mean 'as_of'?"},
    {DAY_0 "`status`:`success`,`as_of`:null}", "'as_of' is null; give it a value"},
    {DAY_0 "`status`:`success`,`as_of`:1740787200}", "'as_of' is 1740787200; write a time in"},
    {DAY_0 "`status`:`success`,`as_of`:`1970-02-30`}", "as_of: '1970-02-30' is not a date"},
    {DAY_0 "`status`:`success`,`as_of`:`yesterday`}", "as_of: 'yesterday' depends on when"},
    {DAY_0 "`status`:`success`,`as_of`:`infinity`}", "as_of: 'infinity' is not"},
    {DAY_0 "`status`:`sucess`,`as_of`:`1970-01-05`}", "stale, accepted; did you mean 'success'?"},
    {DAY_0 "`status`:`void`,`as_of`:`1970-01-05`}", "'status' is \"void\"; use one of"},
    {DAY_0 "`status`:`accepted`,`as_of`:`1970-01-05`}", "add a 'reason'"},
    {BUILT ",`rows`:-3}", "'rows' is -3; write a whole number"},
    {BUILT ",`rows`:1.5}", "'rows' is 1.5;"},
    {BUILT ",`rows`:1e300}", "'rows' is 1e300;"},
    {BUILT ",`rows`:`many`}", "'rows' is \"many\";"},
    {BUILT ",`duration`:`5 min`}", "write a number of seconds"},
    {BUILT ",`target`:7}", "'target' is 7; write it as text"},
    {"{`model`:`orders`,`start`:`1970-01-02`,`end`:`1970-01-01`,`status`:`stale`,`as_of`:`1970-01-"
     "05`}",
     "'end' is \"1970-01-01\"; it must be after 'start'"},
    {"{`model`:`odrers`,`start`:`1970-01-01`,`end`:`1970-01-02`,`status`:`stale`,`as_of`:`1970-01-"
     "05`}",
     "there is no model 'odrers'"},
    {"{`mbplan`:`hologram`}", "upgrade mbplan"},
    {BUILT ",`mbplan`:`entry`,`uid`:`xyz`}", "'uid' is \"xyz\""},
    {"{`mbplan`:`columns`,`table`:`t`,`at`:`1970-01-05`,`columns`:[1]}", "'columns' is [1]"},
    {"{`mbplan`:`memo`,`kind`:`report`,`key`:`k`,`at`:`1970-01-01`,"
     "`value`:{`n`:[1.7976931348623157e308]}}",
     "leave it as it was exported"},
    {DAY_0 "`status`:`withheld`,`as_of`:`1970-01-05`}", "'status' is \"withheld\"; use one of"},
    {OWN "`loss`:`expird`}", "did you mean 'expired'?"},
    {OWN "`loss`:`deleted`,`lost_from`:7}", "'lost_from' is 7"},
    {OWN "`definition`:`abc`}", "'definition' is \"abc\""},
    {OWN "`definition`:{`sql`:7}}", "'sql' is 7"},
    {OWN "`rewrites`:[]}", "'rewrites' is []"},
    {OWN "`reads_after`:-1}", "'reads_after' is -1"},
    {OWN "`reads_after`:9223372036854775807}", "'reads_after' is 9223372036854775807"},
    {CHECKED "`by`:`eye`,`partial`:false}", "use one of: ledger, counts, checksums"},
    {CHECKED "`partial`:false}", "'by' is missing"},
    {CHECKED "`by`:`counts`,`partial`:[]}", "'partial' is []"},
    {NOTICE "`windows`:[{`start`:`1970-01-01`}]}", "'end' is missing"},
    {NOTICE "`windows`:[{`start`:`soon`,`end`:`1970-01-02`}]}", "start: 'soon'"},
    {NOTICE "`windows`:[7]}", "'start' is missing"},
    {NOTICE "`windows`:7}", "'windows' is 7"},
    {NOTICE "`windows`:[{`start`:`1970-01-02`,`end`:`1970-01-01`}]}", "must be after 'start'"},
};

START_TEST(a_bad_line_is_named_and_nothing_is_kept)
{
    g_autofree char *lines = g_strconcat(BUILT "}\n\n", bad_lines[_i].line, "\n", NULL);
    g_autofree char *text = json(lines);
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autoptr(GError) error = NULL;
    MbImport import;
    FILE *in = file_of(text);
    ck_assert(!try_import(ledger, in, &import, &error));
    fclose(in);
    ck_assert(g_error_matches(error, MB_ERROR, MB_ERROR_INPUT));
    assert_contains(error->message, "in.jsonl:3: ");
    assert_contains(error->message, bad_lines[_i].complaint);
    assert_exports(ledger, "");
}
END_TEST

START_TEST(a_hash_too_long_to_export_again_is_refused)
{
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autofree char *start = json(BUILT ",`sql_hash`:`");
    g_autofree char *longest = g_strdup_printf("%s%0*d\"}\n", start, MB_MAX_HASH_BYTES, 0);
    ck_assert_int_eq(import_text(ledger, longest).added, 1);

    g_autofree char *longer = g_strdup_printf("%s%0*d\"}\n", start, MB_MAX_HASH_BYTES + 1, 0);
    g_autoptr(GError) error = NULL;
    MbImport import;
    FILE *in = file_of(longer);
    ck_assert(!try_import(ledger, in, &import, &error));
    fclose(in);
    assert_contains(error->message, "0...; give a hash of the SQL, of at most 4 KiB");
}
END_TEST

START_TEST(a_line_past_the_limit_is_refused_unread)
{
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autofree char *line = json(BUILT "}");
    g_autofree char *longest = g_strdup_printf("%*s\n", MB_MAX_LINE_BYTES, line);
    ck_assert_int_eq(import_text(ledger, longest).added, 1);

    g_autofree char *longer = g_strdup_printf("%*s\n", 3 * MB_MAX_LINE_BYTES, line);
    g_autoptr(GError) error = NULL;
    MbImport import;
    FILE *in = file_of(longer);
    ck_assert(!try_import(ledger, in, &import, &error));
    ck_assert_int_eq(ftell(in), MB_MAX_LINE_BYTES + 1);
    fclose(in);
    assert_contains(error->message, "in.jsonl:1: the line is longer than the limit of 1 MiB");
}
END_TEST

/* Every kind of line and every field. The order of the kinds is that of an export. */
static const char everything[] =
    "{`mbplan`: `entry`, `target`: `prod`, `model`: `gone`, `start`: `2025-03-04T00:00:00Z`, "
    "`end`: `2025-03-05T00:00:00Z`, `status`: `success`, `as_of`: `2025-03-05T00:05:00.000001Z`, "
    "`rows`: 9007199254740993, `detail`: `caf\xC3\xA9\\n`, `duration`: 0.123457, `sql_hash`: `s`, "
    "`uid`: `f000000000000001`, `origin`: `run`, `regular`: true, `rank`: `2025-03-06T00:00:00Z`, "
    "`read_at`: `2025-03-07T00:00:00Z`, `written_at`: `2025-03-08T00:00:00Z`, `stray_rows`: 0, "
    "`bytes_billed`: 7, `checksum`: `c`, "
    "`inputs`: `{\\`a\\`:{\\`rows\\`:1,\\`oldest\\`:5}}`, `job`: `j`, `definition`: {`sql`: `s`, "
    "`timezone`: `UTC`, `batch_size`: `1 day`, `event_time`: `at`, `reads`: ``, `table`: `t`}, "
    "`rewrites`: true, `reads_after`: 3600000000, `loss`: `deleted`, `lost_from`: `a`}\n"
    "{`mbplan`: `entry`, `target`: `prod`, `model`: `gone`, `start`: `2025-03-04T00:00:00Z`, "
    "`end`: `2025-03-05T00:00:00Z`, `status`: `withheld`, `as_of`: `2025-03-09T00:00:00Z`, "
    "`detail`: `fewer`, `uid`: `0000000000000005`, `origin`: `run`, `loss`: `unexplained`}\n"
    "{`mbplan`: `entry`, `target`: `prod`, `model`: `gone`, `start`: `2025-03-04T00:00:00Z`, "
    "`end`: `2025-03-05T00:00:00Z`, `status`: `current`, `as_of`: `2025-03-10T00:00:00Z`, "
    "`uid`: `0000000000000006`, `origin`: `record`, `definition`: {`sql`: `t`, `timezone`: ``, "
    "`batch_size`: ``, `event_time`: ``, `reads`: ``, `table`: ``}}\n"
    "{`mbplan`: `entry`, `target`: `dev`, `model`: `orders`, `start`: `-infinity`, "
    "`end`: `infinity`, `status`: `void`, `as_of`: `1970-01-01T00:00:00Z`, "
    "`uid`: `0000000000000002`, `origin`: `dbt`}\n"
    "{`mbplan`: `entry`, `target`: `dev`, `model`: `orders`, `start`: `0001-01-01T00:00:00Z`, "
    "`end`: 253402300800000000, `status`: `success`, `as_of`: `1970-01-01T00:00:00Z`, "
    "`uid`: `0000000000000003`, `origin`: `adopt`, `rank`: `-infinity`}\n"
    "{`mbplan`: `entry`, `target`: `dev`, `model`: `orders`, `start`: `1970-01-01T00:00:00Z`, "
    "`end`: `1970-01-02T00:00:00Z`, `status`: `failed`, `as_of`: `1970-01-03T00:00:00Z`, "
    "`error`: `its process died before the batch finished`, `uid`: `0000000000000004`, "
    "`origin`: `run`, `unfinished`: true}\n"
    "{`mbplan`: `first_build`, `target`: `dev`, `model`: `orders`, `unfinished`: true, "
    "`at`: `1970-01-03T00:00:00Z`}\n"
    "{`mbplan`: `columns`, `target`: `dev`, `table`: `main.orders`, `at`: `1970-01-03T00:00:00Z`, "
    "`columns`: [{`name`: `id`, `type`: ``}]}\n"
    "{`mbplan`: `notice`, `target`: `dev`, `model`: `orders`, `kind`: `duplicates`, "
    "`start`: `1970-01-01T00:00:00Z`, `end`: `1970-01-04T00:00:00Z`, `at`: `1970-01-05T00:00:00Z`, "
    "`detail`: `d`, `windows`: [{`start`: `1970-01-01T00:00:00Z`, `end`: `1970-01-02T00:00:00Z`}, "
    "{`start`: `1970-01-03T00:00:00Z`, `end`: `1970-01-04T00:00:00Z`}]}\n"
    "{`mbplan`: `checked`, `target`: `dev`, `model`: `orders`, `by`: `checksums`, "
    "`partial`: true, `at`: `1970-01-05T00:00:00Z`}\n";

START_TEST(an_export_comes_back_as_the_same_text)
{
    g_autofree char *text = json(everything);
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    ck_assert_int_eq(import_text(ledger, text).added, 10);
    assert_exports(ledger, text);
    ck_assert_int_eq(import_text(ledger, text).known, 10);
    assert_exports(ledger, text);
}
END_TEST

static const struct {
    const char *fields;
    const char *counted_and_affected;
} row_fields[] = {
    {"`origin`:`run`,`rows`:7", "7|\n"},
    {"`origin`:`dbt`,`rows`:7", "|7\n"},
    {"`origin`:`run`,`rows_affected`:7", "|7\n"},
    {"`origin`:`dbt`,`rows`:9,`rows_affected`:7,`rows_counted`:9", "9|7\n"},
    {"`origin`:`dbt`,`rows`:9,`rows_counted`:9", "9|\n"},
};

START_TEST(rows_counted_and_rows_affected_stay_apart)
{
    g_autofree char *line =
        g_strconcat(BUILT ",`mbplan`:`entry`,", row_fields[_i].fields, "}", NULL);
    g_autofree char *text = json(line);
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autoptr(MbLedger) copy = open_ledger("copy.db", MB_LEDGER_WRITE);
    import_text(ledger, text);
    g_autofree char *exported = export_text(ledger);
    import_text(copy, exported);
    assert_sql("copy.db", "SELECT row_count, rows_affected FROM records",
               row_fields[_i].counted_and_affected);
}
END_TEST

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

START_TEST(an_export_that_cannot_be_written_fails)
{
    g_autoptr(MbLedger) ledger = open_ledger("ledger.db", MB_LEDGER_WRITE);
    g_autoptr(GError) error = NULL;
    add_done_day(ledger, ORDERS, 0);
    char room[16];
    FILE *out = fmemopen(room, sizeof room, "w");
    ck_assert(!mb_ledger_export(ledger, out, &error));
    fclose(out);
    assert_contains(error->message, "cannot write the export");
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
    entry->loss = (MbLoss){MB_LOSS_EXPIRED, g_intern_string("raw.orders")};
    finish_entry(ledger, ORDERS, entry, 10 * MB_DAY);
    g_autofree char *after = export_text(ledger);

    g_autoptr(MbLedger) merged = merge_of(during, after, _i);
    g_autoptr(GPtrArray) entries = entries_of(merged, ORDERS);
    ck_assert_uint_eq(entries->len, 1);
    const MbEntry *got = entries->pdata[0];
    ck_assert(got->status == MB_ENTRY_WITHHELD && mb_loss_equal(got->loss, entry->loss));
    ck_assert(got->definition == entry->definition && got->reads_after == MB_HOUR && got->rewrites);
    ck_assert(got->has_odd_strays);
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
    tcase_add_test(cases, lines_are_read_as_people_write_them);
    tcase_add_loop_test(cases, a_bad_line_is_named_and_nothing_is_kept, 0, G_N_ELEMENTS(bad_lines));
    tcase_add_test(cases, a_hash_too_long_to_export_again_is_refused);
    tcase_add_test(cases, a_line_past_the_limit_is_refused_unread);
    tcase_add_test(cases, an_export_comes_back_as_the_same_text);
    tcase_add_loop_test(cases, rows_counted_and_rows_affected_stay_apart, 0,
                        G_N_ELEMENTS(row_fields));
    tcase_add_loop_test(cases, exports_merge_to_the_same_states_in_any_order, 0, 30);
    tcase_add_loop_test(cases, notices_of_one_instant_merge_alike_in_either_order, 0, 2);
    tcase_add_test(cases, an_export_made_during_a_run_yields_to_a_later_one);
    tcase_add_test(cases, an_export_that_cannot_be_written_fails);
    tcase_add_loop_test(cases, the_later_verify_stands_in_either_order, 0,
                        2 * G_N_ELEMENTS(days_found_later));
    tcase_add_loop_test(cases, an_attempt_keeps_its_premises_whichever_account_comes_first, 0, 2);
    tcase_add_loop_test(cases, two_accounts_from_dbt_add_up_in_either_order, 0, 2);
}
