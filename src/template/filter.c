#include "parser.h"

static json_t *to_number(MbValue value, const char *filter, GError **error)
{
    g_autofree char *text = mb_value_spell(value);
    json_t *number = text != NULL ? mb_number_parse(g_strstrip(text)) : NULL;
    if (number == NULL) {
        mb_value_reject(value, filter, "given a number", error);
    }
    return number;
}

/* Jinja's `int` makes 0 of what is not a number. Here that is an error. */
static json_t *to_integer(MbValue value, GError **error)
{
    json_auto_t *number = to_number(value, "int", error);
    if (!json_is_real(number)) {
        return g_steal_pointer(&number);
    }
    if (json_real_value(number) <= -0x1p63 || json_real_value(number) >= 0x1p63) {
        mb_value_reject(value, "int", "given a number that fits in 64 bits", error);
        return NULL;
    }
    return json_integer((json_int_t)json_real_value(number));
}

/* Python's literals, as far as a variable of the environment is likely to hold them. */
static json_t *to_native(json_t *json)
{
    const char *text = json_string_value(json);
    if (g_strcmp0(text, "True") == 0 || g_strcmp0(text, "False") == 0) {
        return json_boolean(text[0] == 'T');
    }
    json_t *number = text != NULL && text[0] != '0' ? mb_number_parse(text) : NULL;
    return number != NULL ? number : json_incref(json);
}

static json_t *apply_text_filter(MbCursor *cursor, json_t *json, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    mb_print_as_jinja(json, text);
    bool more = cursor->scope->in_dbt_file;
    g_autofree char *result = NULL;
    if (mb_cursor_take(cursor, "as_text") || (more && mb_cursor_take(cursor, "string"))) {
        result = g_strdup(text->str);
    } else if (more && mb_cursor_take(cursor, "trim")) {
        result = g_strstrip(g_strdup(text->str));
    } else if (more && mb_cursor_take(cursor, "lower")) {
        result = g_utf8_strdown(text->str, -1);
    } else if (more && mb_cursor_take(cursor, "upper")) {
        result = g_utf8_strup(text->str, -1);
    } else {
        mb_cursor_refuse(cursor, error);
        return NULL;
    }
    return json_string_nocheck(result);
}

json_t *mb_filter_apply(MbCursor *cursor, json_t *json, GError **error)
{
    MbValue value = {.json = json, .place = mb_cursor_place(cursor)};
    if (mb_cursor_take(cursor, "as_number")) {
        return to_number(value, "as_number", error);
    }
    if (mb_cursor_take(cursor, "int")) {
        return to_integer(value, error);
    }
    if (mb_cursor_take(cursor, "as_bool")) {
        bool flag = false;
        return mb_value_flag(value, "what as_bool is given", &flag, error) ? json_boolean(flag)
                                                                           : NULL;
    }
    if (cursor->scope->in_dbt_file && mb_cursor_take(cursor, "as_native")) {
        return to_native(json);
    }
    return apply_text_filter(cursor, json, error);
}
