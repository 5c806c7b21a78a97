#include "lines.h"

#include "mbplan/base/limits.h"

#include <stdlib.h>

#define CHECKED "{`mbplan`:`checked`,`model`:`orders`,`at`:`1970-01-05`,"
#define COMPARED "{`mbplan`:`compared`,`model`:`orders`,`at`:`1970-01-05`"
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
    {OWN "`audits`:7}", "'audits' is 7"},
    {DAY_0 "`status`:`waiting`,`as_of`:`1970-01-05`}", "'status' is \"waiting\"; use one of"},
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
    {DAY_0 "`status`:`differs`,`as_of`:`1970-01-05`}", "'status' is \"differs\"; use one of"},
    {COMPARED "}", "'windows' is missing"},
    {COMPARED ",`windows`:7}", "'windows' is 7"},
    {COMPARED ",`windows`:[7]}", "'start' is missing"},
    {COMPARED ",`windows`:[{`start`:`1970-01-01`,`end`:`1970-01-02`}]}", "'at' is missing"},
    {COMPARED ",`windows`:[{`start`:`1970-01-02`,`end`:`1970-01-02`,`at`:`1970-01-05`}]}",
     "must be after 'start'"},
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
    "`rewrites`: true, `audits`: `0123456789abcdef`, `reads_after`: 3600000000, "
    "`loss`: `deleted`, `lost_from`: `a`}\n"
    "{`mbplan`: `entry`, `target`: `prod`, `model`: `gone`, `start`: `2025-03-04T00:00:00Z`, "
    "`end`: `2025-03-05T00:00:00Z`, `status`: `withheld`, `as_of`: `2025-03-09T00:00:00Z`, "
    "`detail`: `fewer`, `uid`: `0000000000000005`, `origin`: `run`, `loss`: `unexplained`}\n"
    "{`mbplan`: `entry`, `target`: `prod`, `model`: `gone`, `start`: `2025-03-04T00:00:00Z`, "
    "`end`: `2025-03-05T00:00:00Z`, `status`: `current`, `as_of`: `2025-03-10T00:00:00Z`, "
    "`uid`: `0000000000000006`, `origin`: `record`, `definition`: {`sql`: `t`, `timezone`: ``, "
    "`batch_size`: ``, `event_time`: ``, `reads`: ``, `table`: ``}}\n"
    "{`mbplan`: `entry`, `target`: `prod`, `model`: `gone`, `start`: `2025-03-04T00:00:00Z`, "
    "`end`: `2025-03-05T00:00:00Z`, `status`: `waiting`, `as_of`: `2025-03-11T00:00:00Z`, "
    "`detail`: `no file`, `uid`: `0000000000000007`, `origin`: `run`}\n"
    "{`mbplan`: `entry`, `target`: `prod`, `model`: `gone`, `start`: `2025-03-04T00:00:00Z`, "
    "`end`: `2025-03-05T00:00:00Z`, `status`: `audited`, `as_of`: `2025-03-12T00:00:00Z`, "
    "`detail`: `warned`, `uid`: `0000000000000008`, `origin`: `verify`}\n"
    "{`mbplan`: `entry`, `target`: `prod`, `model`: `gone`, `start`: `2025-03-04T00:00:00Z`, "
    "`end`: `2025-03-05T00:00:00Z`, `status`: `audit_failed`, `as_of`: `2025-03-13T00:00:00Z`, "
    "`detail`: `2 rows`, `uid`: `0000000000000009`, `origin`: `verify`}\n"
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
    ck_assert_int_eq(import_text(ledger, text).added, 13);
    assert_exports(ledger, text);
    ck_assert_int_eq(import_text(ledger, text).known, 13);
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

void mb_test_cases(TCase *cases)
{
    tcase_add_test(cases, lines_are_read_as_people_write_them);
    tcase_add_loop_test(cases, a_bad_line_is_named_and_nothing_is_kept, 0, G_N_ELEMENTS(bad_lines));
    tcase_add_test(cases, a_hash_too_long_to_export_again_is_refused);
    tcase_add_test(cases, a_line_past_the_limit_is_refused_unread);
    tcase_add_test(cases, an_export_comes_back_as_the_same_text);
    tcase_add_loop_test(cases, rows_counted_and_rows_affected_stay_apart, 0,
                        G_N_ELEMENTS(row_fields));
    tcase_add_test(cases, an_export_that_cannot_be_written_fails);
}
