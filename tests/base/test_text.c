#include "support/suite.h"

#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"

static void assert_owned_eq(char *actual, const char *expected)
{
    ck_assert_pstr_eq(actual, expected);
    g_free(actual);
}

START_TEST(a_file_loses_its_bom_and_carriage_returns)
{
    mb_scratch_write("a.yml", "\xEF\xBB\xBFone\r\ncaf\xC3\xA9\r\n");
    g_autofree char *path = mb_scratch_path("a.yml");
    assert_owned_eq(mb_text_read_file(path, "a.yml", NULL), "one\ncaf\xC3\xA9\n");
}
END_TEST

START_TEST(a_file_in_another_encoding_is_refused_by_line)
{
    mb_scratch_write("a.yml", "one\ncaf\xE9\n");
    g_autofree char *path = mb_scratch_path("a.yml");
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(mb_text_read_file(path, "a.yml", &error));
    ck_assert_str_eq(error->message,
                     "a.yml:2: byte 0xE9 is not UTF-8 text; save the file as UTF-8");
}
END_TEST

START_TEST(only_near_names_are_suggested)
{
    const char *names[] = {"begin", "lookback", NULL};
    assert_owned_eq(mb_text_suggest("lokback", names), "; did you mean 'lookback'?");
    assert_owned_eq(mb_text_suggest("bgein", names), "; did you mean 'begin'?");
    assert_owned_eq(mb_text_suggest("colour", names), "");
}
END_TEST

START_TEST(text_stays_text_in_shells_and_terminals)
{
    assert_owned_eq(mb_text_shell_word("2025-03-04T07:30"), "2025-03-04T07:30");
    assert_owned_eq(mb_text_shell_word("a $(b)'"), "'a $(b)'\\'''");
    assert_owned_eq(mb_text_shell_word(""), "''");
    assert_owned_eq(mb_text_one_line("a\nb\x1B[0m\xFF"), "a b\uFFFD[0m\uFFFD");
}
END_TEST

START_TEST(numbers_read_as_people_write_them)
{
    ck_assert_str_eq(mb_number(-123456).text, "-123,456");
    ck_assert_str_eq(mb_number(0).text, "0");
    ck_assert_str_eq(mb_number(INT64_MIN).text, "-9,223,372,036,854,775,808");
    ck_assert_str_eq(mb_count(1, "row", "rows").text, "1 row");
    ck_assert_str_eq(mb_count(1204, "row", "rows").text, "1,204 rows");
    ck_assert_str_eq(mb_duration(12500).text, "12 ms");
    ck_assert_str_eq(mb_duration(3450000).text, "3.4 s");
    ck_assert_str_eq(mb_duration(312000000).text, "5 min 12 s");
}
END_TEST

START_TEST(a_secret_that_contains_another_is_blanked_whole)
{
    mb_secret_register("hunter");
    mb_secret_register("hunter2go");
    assert_owned_eq(mb_secret_redact("hunter2go, hunter"), "*****, *****");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_test(cases, a_file_loses_its_bom_and_carriage_returns);
    tcase_add_test(cases, a_file_in_another_encoding_is_refused_by_line);
    tcase_add_test(cases, only_near_names_are_suggested);
    tcase_add_test(cases, text_stays_text_in_shells_and_terminals);
    tcase_add_test(cases, numbers_read_as_people_write_them);
    tcase_add_test(cases, a_secret_that_contains_another_is_blanked_whole);
}
