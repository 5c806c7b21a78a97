/* The reader of large JSON files. */
#include "support/suite.h"

#include "mbplan/base/json_stream.h"
#include "mbplan/base/limits.h"

static json_t *read_bytes(const char *bytes, size_t length, const MbJsonFilter *filter,
                          GError **error)
{
    FILE *in = fmemopen((char *)bytes, length, "r");
    ck_assert_ptr_nonnull(in);
    json_t *json = mb_json_stream_read(in, filter, error);
    fclose(in);
    return json;
}

static void assert_reads_as(const char *text, const MbJsonFilter *filter, const char *plain)
{
    g_autoptr(GError) error = NULL;
    json_auto_t *json = read_bytes(text, strlen(text), filter, &error);
    json_auto_t *expected = json_loads(plain, JSON_ALLOW_NUL | JSON_DECODE_ANY, NULL);
    assert_ok(error);
    ck_assert(json_equal(json, expected));
}

static const char *const readable[][2] = {
    {"\xEF\xBB\xBF{\"a\": [1, 1.0, true, null, {}]}\r\n", "{\"a\": [1, 1.0, true, null, {}]}"},
    {"{\"a\": {\"b\": 1}, \"a\": {\"c\": 2}}", "{\"a\": {\"c\": 2}}"},
    {"[\"a\\u0000b\", \"a\\u0000c\", \"a\"]", "[\"a\\u0000b\", \"a\\u0000c\", \"a\"]"},
    {"[\"\\ud83d\\uDE00\", \"\\\\ud83d\"]", "[\"\xF0\x9F\x98\x80\", \"\\\\ud83d\"]"},
    {"[9223372036854775807, 9223372036854775808]", "[9223372036854775807, 9223372036854775808.0]"},
    {"[NaN,Infinity, -Infinity]", "[\"NaN\", \"Infinity\", \"-Infinity\"]"},
    {"[\"\\\" NaN \\\\\", NaN]", "[\"\\\" NaN \\\\\", \"NaN\"]"},
};

START_TEST(it_reads_what_python_writes)
{
    assert_reads_as(readable[_i][0], &mb_json_whole, readable[_i][1]);
}
END_TEST

static const MbJsonFilter *nothing(const char *key)
{
    (void)key;
    return NULL;
}

static const MbJsonFilter no_members = {.of_member = nothing};

static const char *const faulty[][2] = {
    {" ", "is cut short (line 1, column 1)"},
    {"{\"a\": [1,\n2", "is cut short (line 2, column 1)"},
    {"{\"a\": \"b", "is cut short (line 1, column 8)"},
    {"{\n\"\xC3\xA9\": ]}", "is not JSON (line 2, column 6)"},
    {"<html>", "is not JSON (line 1, column 1)"},
    {"{} {}", "is not JSON"},
    {"{} \"a", "is not JSON"},
    {"{\"a\":\f1}", "is not JSON"},
    {"{\"a\": None}", "is not JSON"},
    {"{\"a\": 1NaN}", "is not JSON"},
    {"\xFF\xFE{", "is not UTF-8 text (line 1, column 1)"},
    {"{\"a\": \"caf\xE9\"}", "is not UTF-8 text (line 1, column 11)"},
    {"{\"a\": \"\xC0\x80\"}", "is not UTF-8 text"},
    {"{\"a\": \"\\ud83d\\\\u\"}", "has half of a surrogate pair"},
    {"{\"a\": \"\\ud83d\\u0041\"}", "has half of a surrogate pair"},
    {"{\"a\": \"\\ude00\"}", "has half of a surrogate pair"},
    {"{\"a\": {\"\\u0000\": 1}}", "has a key with a NUL"},
    {"{\"a\": 1e999}", "has a number that is too large"},
};

START_TEST(a_fault_is_named_even_in_what_is_left_out)
{
    const MbJsonFilter *filters[] = {&mb_json_whole, &no_members};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        g_autoptr(GError) error = NULL;
        ck_assert_ptr_null(read_bytes(faulty[_i][0], strlen(faulty[_i][0]), filters[i], &error));
        assert_contains(error->message, faulty[_i][1]);
    }
}
END_TEST

START_TEST(nesting_has_a_limit)
{
    size_t depth = MB_MAX_JSON_NESTING + (size_t)_i;
    g_autofree char *text = g_strnfill(2 * depth, ']');
    memset(text, '[', depth);
    g_autoptr(GError) error = NULL;
    json_auto_t *json = read_bytes(text, 2 * depth, &mb_json_whole, &error);
    assert_contains(json != NULL ? "read" : error->message, _i == 0 ? "read" : "nested too deeply");
}
END_TEST

/* The shift moves the end of the first piece through every byte of an item. */
START_TEST(it_does_not_matter_where_a_piece_ends)
{
    static const char item[] = "\"\\ud83d\\ude00,\xC3\xA9\\\"N\",-Infinity,";
    for (size_t shift = 0; shift < strlen(item); shift++) {
        g_autofree char *spaces = g_strnfill(MB_JSON_PIECE_BYTES - shift - strlen("[0,"), ' ');
        g_autofree char *text = g_strconcat(spaces, "[0,", item, "1]", NULL);
        assert_reads_as(text, &mb_json_whole,
                        "[0, \"\\ud83d\\ude00,\xC3\xA9\\\"N\", \"-Infinity\", 1]");
    }
}
END_TEST

START_TEST(a_string_may_span_many_pieces)
{
    g_autofree char *filling = g_strnfill(5UL * MB_JSON_PIECE_BYTES, _i == 0 ? ',' : 'N');
    g_autofree char *text = g_strconcat("[\"", filling, "\", 1]", NULL);
    assert_reads_as(text, &mb_json_whole, text);
}
END_TEST

static json_t *key_and_size(const char *key, const json_t *value)
{
    return json_pack("[sI]", key, (json_int_t)json_object_size(value));
}

static const MbJsonFilter *all_but_x(const char *key)
{
    return strcmp(key, "x") != 0 ? &mb_json_whole : NULL;
}

START_TEST(a_filter_leaves_out_and_reduces)
{
    const MbJsonFilter member = {.of_member = all_but_x, .reduce = key_and_size};
    assert_reads_as("{\"a\": {\"x\": [{\"y\": 1}], \"y\": {\"x\": 1}, \"z\": 2}, \"b\": 3}",
                    &(MbJsonFilter){.of_each = &member}, "{\"a\": [\"a\", 2], \"b\": [\"b\", 0]}");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, it_reads_what_python_writes, 0, G_N_ELEMENTS(readable));
    tcase_add_loop_test(cases, a_fault_is_named_even_in_what_is_left_out, 0, G_N_ELEMENTS(faulty));
    tcase_add_loop_test(cases, nesting_has_a_limit, 0, 2);
    tcase_add_test(cases, it_does_not_matter_where_a_piece_ends);
    tcase_add_loop_test(cases, a_string_may_span_many_pieces, 0, 2);
    tcase_add_test(cases, a_filter_leaves_out_and_reduces);
}
