#include "mbplan/template/value.h"

#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"

enum {
    LONGEST_SHOWN = 60, /* Characters of a value in a message. */
    MOST_LISTED = 40,   /* Names offered in a message. */
};

MbOwnedValue mb_value_own(MbValue value)
{
    json_incref(value.json);
    return value;
}

void mb_value_release(MbOwnedValue *value)
{
    json_decref(g_steal_pointer(&value->json));
}

bool mb_value_is_unset(MbValue value)
{
    return value.json == NULL || json_is_null(value.json);
}

GStrv mb_json_keys(const json_t *object)
{
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    MbValue mapping = {.json = (json_t *)object};
    mb_value_foreach_key (mapping, key) {
        g_strv_builder_add(keys, key);
    }
    return g_strv_builder_end(keys);
}

const char *mb_find_tag(const char *at)
{
    while (*at != '\0' && (at[0] != '{' || (at[1] != '{' && at[1] != '#' && at[1] != '%'))) {
        at++;
    }
    return at;
}

/* NOLINTNEXTLINE(misc-no-recursion): whoever read the value limited its depth. */
bool mb_json_has_tags(json_t *json)
{
    bool found = json_is_string(json) && *mb_find_tag(json_string_value(json)) != '\0';
    for (size_t i = 0; !found && i < json_array_size(json); i++) {
        found = mb_json_has_tags(json_array_get(json, i));
    }
    for (void *at = json_object_iter(json); !found && at != NULL;
         at = json_object_iter_next(json, at)) {
        found = mb_json_has_tags(json_object_iter_value(at));
    }
    return found;
}

char *mb_value_spell(MbValue value)
{
    if (value.spelling != NULL) {
        return g_strdup(value.spelling);
    }
    if (json_is_string(value.json)) {
        return g_strdup(json_string_value(value.json));
    }
    if (json_is_number(value.json) || json_is_boolean(value.json)) {
        return json_dumps(value.json, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    }
    return NULL;
}

bool mb_value_reject(MbValue value, const char *name, const char *expected, GError **error)
{
    g_autofree char *spelled = mb_value_spell(value);
    g_autofree char *text = mb_secret_redact(spelled); /* Before a cut can disguise a secret. */
    if (text == NULL) {
        const char *kind = json_is_object(value.json)  ? "a mapping"
                           : json_is_array(value.json) ? "a list"
                                                       : "empty";
        return mb_fail_at(error, value.place, "%s must be %s, not %s", name, expected, kind);
    }
    bool is_long = g_utf8_strlen(text, -1) > LONGEST_SHOWN;
    if (is_long) {
        *g_utf8_offset_to_pointer(text, LONGEST_SHOWN) = '\0';
    }
    return mb_fail_at(error, value.place, "%s must be %s, not '%s%s'", name, expected, text,
                      is_long ? "..." : "");
}

char *mb_value_text(MbValue value, const char *name, GError **error)
{
    g_autofree char *text = mb_value_spell(value);
    if (text == NULL || text[0] == '\0') {
        mb_value_reject(value, name, "text", error);
        return NULL;
    }
    return g_steal_pointer(&text);
}

static int find_word(MbValue value, const char *const *words)
{
    g_autofree char *text = mb_value_spell(value);
    for (int i = 0; text != NULL && words[i] != NULL; i++) {
        if (g_ascii_strcasecmp(g_strstrip(text), words[i]) == 0) {
            return i;
        }
    }
    return -1;
}

bool mb_value_flag(MbValue value, const char *name, bool *flag, GError **error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    int index = find_word(value, words);
    *flag = index % 2 == 1;
    return index >= 0 || mb_value_reject(value, name, "true or false", error);
}

bool mb_value_integer(MbValue value, const char *name, int least, int most, int *number,
                      GError **error)
{
    g_autofree char *text = mb_value_spell(value);
    gint64 parsed = 0;
    if (text != NULL &&
        g_ascii_string_to_signed(g_strstrip(text), 10, least, most, &parsed, NULL)) {
        *number = (int)parsed;
        return true;
    }
    g_autofree char *expected =
        g_strdup_printf("a whole number from %d to %s", least, mb_number(most).text);
    return mb_value_reject(value, name, expected, error);
}

bool mb_value_choice(MbValue value, const char *name, const char *const *choices, int *index,
                     GError **error)
{
    *index = find_word(value, choices);
    if (*index >= 0) {
        return true;
    }
    g_autofree char *text = mb_value_text(value, name, error);
    return text != NULL && mb_fail_unknown(error, value.place, name, text, choices);
}

size_t mb_value_count(MbValue value)
{
    return json_is_array(value.json) ? json_array_size(value.json) : !mb_value_is_unset(value);
}

MbValue mb_value_nth(MbValue value, size_t index)
{
    return json_is_array(value.json) ? mb_value_item(value, index) : value;
}

bool mb_value_expect_mapping(MbValue value, const char *name, GError **error)
{
    return mb_value_is_unset(value) || json_is_object(value.json) ||
           mb_value_reject(value, name, "a mapping, written as `key: value`", error);
}

bool mb_value_expect_list(MbValue value, const char *name, GError **error)
{
    return mb_value_is_unset(value) || json_is_array(value.json) ||
           mb_value_reject(value, name, "a list, with '- ' before each item", error);
}

bool mb_fail_unknown(GError **error, MbPlace place, const char *what, const char *typed,
                     const char *const *known)
{
    g_autofree char *nearest = mb_text_suggest(typed, known);
    g_autoptr(GString) remedy = g_string_new(nearest);
    for (int i = 0; nearest[0] == '\0' && known[i] != NULL && i <= MOST_LISTED; i++) {
        g_string_append(remedy, i == 0 ? "; choose from " : ", ");
        g_string_append(remedy, i < MOST_LISTED ? known[i] : "...");
    }
    return mb_fail_at(error, place, "unknown %s '%s'%s", what, typed, remedy->str);
}

bool mb_value_check_keys(MbValue mapping, const char *name, const char *const *known,
                         GError **error)
{
    mb_value_foreach_key (mapping, key) {
        if (!g_strv_contains(known, key)) {
            return mb_fail_unknown(error, mb_value_member(mapping, key).key_place, "key", key,
                                   known);
        }
    }
    return mb_value_expect_mapping(mapping, name, error);
}

void mb_warn_at(GPtrArray *warnings, MbPlace place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *where = mb_place_describe(place);
    g_ptr_array_add(warnings, g_strconcat(where, ": ", message, NULL));
}
