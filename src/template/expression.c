#include "parser.h"

#include "mbplan/base/array.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"

#include <string.h>

/* Appends what the escape after a backslash stands for, and returns its end. As in Python, one
 * that means nothing keeps its backslash. */
static const char *read_escape(const char *at, GString *out)
{
    static const char letters[] = "\\'\"abfnrtv";
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const char *letter = *at != '\0' ? strchr(letters, *at) : NULL;
    if (letter != NULL) {
        g_string_append_c(out, meanings[letter - letters]);
        return at + 1;
    }
    if (*at == '\n') {
        return at + 1;
    }
    size_t width = *at == 'x' ? 2 : *at == 'u' ? 4 : *at == 'U' ? 8 : 0;
    g_autofree char *digits = width > 0 ? g_strndup(at + 1, width) : NULL;
    guint64 code = 0;
    if (width > 0 && strlen(digits) == width &&
        g_ascii_string_to_unsigned(digits, 16, 1, 0x10FFFF, &code, NULL) &&
        g_unichar_validate((gunichar)code)) {
        g_string_append_unichar(out, (gunichar)code);
        return at + 1 + width;
    }
    g_string_append_c(out, '\\');
    return at;
}

/* Strings that follow one another are one string. */
static json_t *read_string(MbCursor *cursor, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (*cursor->at == '\'' || *cursor->at == '"') {
        const char *at = cursor->at + 1;
        while (*at != *cursor->at) {
            if (*at == '\0') {
                mb_fail_at(error, mb_cursor_place(cursor), "this string is never closed; add %c",
                           *cursor->at);
                return NULL;
            }
            if (*at == '\\') {
                at = read_escape(at + 1, text);
            } else {
                g_string_append_c(text, *at++);
            }
        }
        cursor->at = at + 1;
        mb_cursor_skip_space(cursor);
    }
    return json_stringn_nocheck(text->str, text->len);
}

static json_t *read_number(MbCursor *cursor, GError **error)
{
    char *end = NULL;
    (void)g_ascii_strtod(cursor->at, &end);
    g_autofree char *text = g_strndup(cursor->at, (gsize)(end - cursor->at));
    json_t *number = mb_number_parse(text);
    if (number == NULL) {
        mb_cursor_refuse(cursor, error);
        return NULL;
    }
    cursor->at = end;
    return number;
}

static json_t *look_up_var(const MbScope *scope, const char *name, json_t *fallback, MbPlace place,
                           GError **error)
{
    json_t *value = json_object_get(scope->vars, name);
    if (scope->look_up != NULL &&
        (scope->vars == NULL || (value == NULL && fallback == NULL) || mb_json_has_tags(value))) {
        mb_fail_at(error, place, "only dbt knows the value of var('%s')", name);
        return NULL;
    }
    if (value != NULL || fallback != NULL) {
        return json_incref(value != NULL ? value : fallback);
    }
    g_auto(GStrv) names = mb_json_keys(scope->vars);
    g_autofree char *nearest = mb_text_suggest(name, (const char *const *)names);
    mb_fail_at(error, place, "unknown var '%s'%s", name,
               nearest[0] != '\0' ? nearest
                                  : "; add it under `vars` in mbplan.yml, or give a default");
    return NULL;
}

static json_t *look_up_env_var(MbCursor *cursor, const char *name, json_t *fallback, MbPlace place,
                               GError **error)
{
    const char *text = g_getenv(name);
    if (text == NULL) {
        if (fallback == NULL) {
            mb_fail_at(error, place,
                       "the environment variable %s is not set; set it, or give a default as in "
                       "env_var('%s', 'value')",
                       name, name);
        }
        return json_incref(fallback);
    }
    if (cursor->scope->secret || mb_secret_is_named(name)) {
        mb_secret_register_variable(name);
    }
    cursor->variable = g_intern_string(name);
    json_t *value = json_string(text);
    if (value == NULL) {
        mb_fail_at(error, place, "the environment variable %s must hold UTF-8 text", name);
    }
    return value;
}

bool mb_fail_too_large(GError **error, MbPlace place)
{
    return mb_fail_at(error, place,
                      "with its values filled in, this passes the limit of %d MiB; use smaller "
                      "vars",
                      MB_MAX_FILE_BYTES >> 20);
}

/* Takes the value of a variable or a filter, and returns it unless the limit is passed. The limit
 * is needed because a short template can name a large var many times, or grow with each filter. */
static json_t *count_filled_in(MbCursor *cursor, json_t *value, MbPlace place, GError **error)
{
    if (value != NULL && cursor->filled_in <= MB_MAX_FILE_BYTES) {
        g_autoptr(GString) text = g_string_new(NULL);
        mb_print_as_jinja(value, text);
        cursor->filled_in += text->len;
    }
    if (value != NULL && cursor->filled_in > MB_MAX_FILE_BYTES) {
        json_decref(g_steal_pointer(&value));
        mb_fail_too_large(error, place);
    }
    return value;
}

static void clear_argument(void *element)
{
    MbArgument *argument = element;
    g_free(argument->keyword);
    json_decref(argument->value.json);
}

GArray *mb_arguments_new(void)
{
    return mb_array_new(sizeof(MbArgument), clear_argument);
}

/* Argument `index`, if it is positional and a string; else NULL. */
static const char *string_argument(const GArray *arguments, guint index)
{
    if (index >= arguments->len) {
        return NULL;
    }
    const MbArgument *argument = &g_array_index(arguments, MbArgument, index);
    return argument->keyword == NULL ? json_string_value(argument->value.json) : NULL;
}

MbReference mb_arguments_as_reference(const GArray *arguments, bool is_source)
{
    MbReference reference = {is_source, string_argument(arguments, 0),
                             string_argument(arguments, 1), NULL};
    mb_foreach (const MbArgument, argument, arguments) {
        reference.version = argument->keyword != NULL ? argument->value.json : reference.version;
    }
    return reference;
}

/* NOLINTBEGIN(misc-no-recursion): values nest, at most MB_MAX_NESTING deep. */

GArray *mb_arguments_read(MbCursor *cursor, GError **error)
{
    if (!mb_cursor_take(cursor, "(")) {
        mb_fail_at(error, mb_cursor_place(cursor), "expected '(' and the arguments");
        return NULL;
    }
    g_autoptr(GArray) arguments = mb_arguments_new();
    while (!mb_cursor_take(cursor, ")")) {
        MbArgument argument = {.value.key_place = mb_cursor_place(cursor)};
        argument.keyword = mb_cursor_take_keyword(cursor);
        argument.value.place = mb_cursor_place(cursor);
        argument.value.json = mb_expression_read(cursor, error);
        g_array_append_val(arguments, argument);
        if (argument.value.json == NULL || !mb_cursor_end_item(cursor, ")", error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&arguments);
}

static json_t *read_lookup(MbCursor *cursor, bool in_environment, MbPlace place, GError **error)
{
    g_autoptr(GArray) arguments = mb_arguments_read(cursor, error);
    if (arguments == NULL) {
        return NULL;
    }
    const char *name = string_argument(arguments, 0);
    if (name == NULL || arguments->len > 2) {
        mb_fail_at(error, place, "%s() takes a name in quotes, and at most a default",
                   in_environment ? "env_var" : "var");
        return NULL;
    }
    json_t *fallback =
        arguments->len == 2 ? g_array_index(arguments, MbArgument, 1).value.json : NULL;
    return in_environment ? look_up_env_var(cursor, name, fallback, place, error)
                          : look_up_var(cursor->scope, name, fallback, place, error);
}

/* A list or a tuple. One item in parentheses, with no comma, is just that item. */
static json_t *read_list(MbCursor *cursor, const char *closer, GError **error)
{
    json_auto_t *list = json_array();
    while (!mb_cursor_take(cursor, closer)) {
        json_t *item = mb_expression_read(cursor, error);
        if (item != NULL && closer[0] == ')' && json_array_size(list) == 0 &&
            mb_cursor_take(cursor, closer)) {
            return item;
        }
        if (json_array_append_new(list, item) != 0 || !mb_cursor_end_item(cursor, closer, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&list);
}

static json_t *read_dict(MbCursor *cursor, GError **error)
{
    json_auto_t *dict = json_object();
    while (!mb_cursor_take(cursor, "}")) {
        MbPlace place = mb_cursor_place(cursor);
        json_auto_t *key = mb_expression_read(cursor, error);
        if (key == NULL) {
            return NULL;
        }
        if (!json_is_string(key) || !mb_cursor_take(cursor, ":")) {
            mb_fail_at(error, place, "write each entry of a dict as 'key': value");
            return NULL;
        }
        json_t *value = mb_expression_read(cursor, error);
        if (json_object_set_new_nocheck(dict, json_string_value(key), value) != 0 ||
            !mb_cursor_end_item(cursor, "}", error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&dict);
}

static json_t *read_term(MbCursor *cursor, GError **error)
{
    MbPlace place = mb_cursor_place(cursor);
    const char *start = cursor->at;
    if (*start == '\'' || *start == '"') {
        return read_string(cursor, error);
    }
    if (g_ascii_isdigit(start[*start == '-'])) {
        return read_number(cursor, error);
    }
    if (mb_cursor_take(cursor, "[") || mb_cursor_take(cursor, "(")) {
        return read_list(cursor, *start == '[' ? "]" : ")", error);
    }
    if (mb_cursor_take(cursor, "{")) {
        return read_dict(cursor, error);
    }
    if (mb_cursor_take(cursor, "true") || mb_cursor_take(cursor, "True")) {
        return json_true();
    }
    if (mb_cursor_take(cursor, "false") || mb_cursor_take(cursor, "False")) {
        return json_false();
    }
    if (mb_cursor_take(cursor, "none") || mb_cursor_take(cursor, "None")) {
        return json_null();
    }
    if (mb_cursor_take(cursor, "var") || mb_cursor_take(cursor, "env_var")) {
        return count_filled_in(cursor, read_lookup(cursor, *start == 'e', place, error), place,
                               error);
    }
    if (cursor->scope->target_name != NULL && mb_cursor_take(cursor, "target") &&
        mb_cursor_take(cursor, ".") && mb_cursor_take(cursor, "name")) {
        return json_string_nocheck(cursor->scope->target_name);
    }
    cursor->at = start;
    mb_cursor_refuse(cursor, error);
    return NULL;
}

/* It takes what the filters have left, since that is what a script would hold. */
static void note_filled_in(MbCursor *cursor, json_t *value)
{
    const char *variable = g_steal_pointer(&cursor->variable);
    if (variable != NULL && value != NULL && !cursor->scope->connects) {
        g_autoptr(GString) text = g_string_new(NULL);
        mb_print_as_jinja(value, text);
        mb_secret_note_filled_in(variable, text->str);
    }
}

json_t *mb_expression_read(MbCursor *cursor, GError **error)
{
    if (cursor->depth > MB_MAX_NESTING) {
        mb_fail_at(error, mb_cursor_place(cursor),
                   "nested deeper than the limit of %d levels; flatten it", MB_MAX_NESTING);
        return NULL;
    }
    cursor->depth++;
    json_t *value = read_term(cursor, error);
    cursor->depth--;
    while (value != NULL && mb_cursor_take(cursor, "|")) {
        json_auto_t *unfiltered = value;
        MbPlace place = mb_cursor_place(cursor);
        value = count_filled_in(cursor, mb_filter_apply(cursor, unfiltered, error), place, error);
    }
    note_filled_in(cursor, value);
    return value;
}

/* NOLINTEND(misc-no-recursion) */
