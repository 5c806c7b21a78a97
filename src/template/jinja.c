#include "mbplan/template/jinja.h"

#include "parser.h"

#include "mbplan/base/array.h"
#include "mbplan/base/limits.h"

#include <string.h>

typedef struct {
    MbCursor cursor;
    GString *out;
    MbParsedSql *sql; /* NULL in a setting, where only values make sense. */
    json_t *last;     /* The value of the latest tag that had one. */
} Parser;

static void clear_slot(void *element)
{
    g_free(((MbSlot *)element)->key);
}

static void add_slot(Parser *parser, MbSlot slot)
{
    slot.offset = parser->out->len;
    g_string_append_c(parser->out, MB_SLOT_MARK);
    g_array_append_val(parser->sql->slots, slot);
}

/* Steps over all of the NULL-terminated `tokens`, or none. */
static bool take_all(MbCursor *cursor, const char *const *tokens)
{
    const char *start = cursor->at;
    for (; *tokens != NULL; tokens++) {
        if (!mb_cursor_take(cursor, *tokens)) {
            cursor->at = start;
            return false;
        }
    }
    return true;
}

static bool take_render(MbCursor *cursor)
{
    return take_all(cursor, (const char *const[]){".", "render", "(", ")", NULL});
}

static bool take_batch_field(MbCursor *cursor, const char *field)
{
    return take_all(cursor, (const char *const[]){"model", ".", "batch", ".", field, NULL});
}

static bool name_reference(const MbScope *scope, const GArray *arguments, MbSlot *slot,
                           GError **error)
{
    MbReference reference = mb_arguments_as_reference(arguments, slot->is_source);
    if (scope->look_up != NULL) {
        slot->key = g_strdup(scope->look_up(scope->look_up_data, reference));
        return slot->key != NULL ||
               mb_fail_at(error, slot->place, "only dbt can tell which table this names");
    }
    const char *first = reference.first;
    const char *second = reference.second;
    if (slot->is_source && (first == NULL || second == NULL || arguments->len > 2)) {
        return mb_fail_at(error, slot->place,
                          "source() takes two names in quotes, as in source('raw', 'orders')");
    }
    if (!slot->is_source && (first == NULL || arguments->len > 1)) {
        return mb_fail_at(error, slot->place,
                          "ref() takes one name in quotes, as in ref('orders'); for packages and "
                          "versions, run mbplan beside dbt");
    }
    slot->key = slot->is_source ? g_strconcat(first, ".", second, NULL) : g_strdup(first);
    return true;
}

static bool read_reference(Parser *parser, MbSlot slot, GError **error)
{
    g_autoptr(GArray) arguments = mb_arguments_read(&parser->cursor, error);
    if (arguments == NULL || !name_reference(parser->cursor.scope, arguments, &slot, error)) {
        return false;
    }
    slot.kind = take_render(&parser->cursor) ? MB_PART_TABLE : MB_PART_INPUT;
    add_slot(parser, slot);
    return true;
}

static void add_config(MbParsedSql *sql, const char *keyword, MbValue value)
{
    MbArgument argument = {g_strdup(keyword), mb_value_own(value)};
    g_array_append_val(sql->config, argument);
}

static bool read_config(Parser *parser, GError **error)
{
    g_autoptr(GArray) arguments = mb_arguments_read(&parser->cursor, error);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    if (arguments == NULL) {
        return false;
    }
    mb_foreach (const MbArgument, argument, arguments) {
        MbValue value = argument->value;
        if (argument->keyword != NULL) {
            if (!g_hash_table_add(seen, argument->keyword)) {
                return mb_fail_at(error, value.key_place, "config() has '%s' twice; keep one",
                                  argument->keyword);
            }
            add_config(parser->sql, argument->keyword, value);
        } else if (json_is_object(value.json)) {
            mb_value_foreach_key (value, key) {
                add_config(parser->sql, key, mb_value_member(value, key));
            }
        } else {
            return mb_value_reject(value, "an argument of config()", "name=value", error);
        }
    }
    return true;
}

static bool read_value(Parser *parser, MbPlace place, GError **error)
{
    json_decref(parser->last);
    parser->last = mb_expression_read(&parser->cursor, error);
    if (parser->last == NULL) {
        return false;
    }
    mb_print_as_jinja(parser->last, parser->out);
    return parser->out->len <= MB_MAX_FILE_BYTES || mb_fail_too_large(error, place);
}

static bool read_tag_body(Parser *parser, GError **error)
{
    MbCursor *cursor = &parser->cursor;
    MbSlot slot = {.place = mb_cursor_place(cursor)};
    if (parser->sql == NULL) {
        return read_value(parser, slot.place, error);
    }
    if (mb_cursor_take(cursor, "config")) {
        /* In dbt's code it has been evaluated already, and may hold any Jinja. */
        return cursor->scope->look_up != NULL
                   ? mb_cursor_skip_arguments(cursor) || mb_cursor_refuse(cursor, error)
                   : read_config(parser, error);
    }
    slot.is_source = mb_cursor_take(cursor, "source");
    if (slot.is_source || mb_cursor_take(cursor, "ref")) {
        return read_reference(parser, slot, error);
    }
    if (mb_cursor_take(cursor, "this")) {
        take_render(cursor);
        slot.kind = MB_PART_THIS;
    } else if (take_batch_field(cursor, "event_time_start")) {
        slot.kind = MB_PART_BATCH_START;
    } else if (take_batch_field(cursor, "event_time_end")) {
        slot.kind = MB_PART_BATCH_END;
    } else if (take_batch_field(cursor, "id")) {
        slot.kind = MB_PART_BATCH_ID;
    } else {
        return read_value(parser, slot.place, error);
    }
    add_slot(parser, slot);
    return true;
}

/* This and read_comment() start after the opening delimiter. They set `trims` if the closing one
 * has a minus, as in -}}, which drops the white space after it. */
static bool read_tag(Parser *parser, bool *trims, GError **error)
{
    MbCursor *cursor = &parser->cursor;
    if (!read_tag_body(parser, error)) {
        return false;
    }
    *trims = mb_cursor_take(cursor, "-}}");
    return *trims || mb_cursor_take(cursor, "}}") || mb_cursor_refuse(cursor, error);
}

static bool read_comment(MbCursor *cursor, bool *trims, GError **error)
{
    const char *end = strstr(cursor->at, "#}");
    if (end == NULL) {
        cursor->at = cursor->tag;
        return mb_fail_at(error, mb_cursor_place(cursor), "this {# is never closed; add #}");
    }
    *trims = end > cursor->at && end[-1] == '-';
    cursor->at = end + 2;
    return true;
}

/* Adds to `filled_in`, so that several texts can share one limit. */
static bool parse(Parser *parser, size_t *filled_in, GError **error)
{
    MbCursor *cursor = &parser->cursor;
    cursor->filled_in = *filled_in;
    if (!g_utf8_validate(cursor->text, -1, NULL)) {
        return mb_fail_at(error, cursor->place, "this is not UTF-8 text; save it as UTF-8");
    }
    for (bool trims = false;;) {
        const char *start = cursor->at;
        const char *tag = mb_find_tag(start);
        const char *end = tag;
        while (trims && g_ascii_isspace(*start)) {
            start++;
        }
        while (*tag != '\0' && tag[2] == '-' && end > start && g_ascii_isspace(end[-1])) {
            end--;
        }
        g_string_append_len(parser->out, start, end - start);
        if (*tag == '\0') {
            *filled_in = cursor->filled_in;
            return true;
        }
        cursor->at = cursor->tag = tag;
        if (tag[1] == '%') {
            return mb_cursor_refuse(cursor, error);
        }
        cursor->at += tag[2] == '-' || tag[2] == '+' ? 3 : 2;
        if (!(tag[1] == '#' ? read_comment(cursor, &trims, error)
                            : read_tag(parser, &trims, error))) {
            return false;
        }
    }
}

static MbParsedSql *parse_sql(MbCursor cursor, size_t *filled_in, GError **error)
{
    g_autoptr(MbParsedSql) sql = g_new0(MbParsedSql, 1);
    sql->text = g_string_new(NULL);
    sql->slots = mb_array_new(sizeof(MbSlot), clear_slot);
    sql->config = mb_arguments_new();

    Parser parser = {.cursor = cursor, .out = sql->text, .sql = sql};
    bool parsed = parse(&parser, filled_in, error);
    json_decref(parser.last);
    if (!parsed) {
        return NULL;
    }
    mb_sql_text_finish(sql, cursor.scope->syntax);
    return g_steal_pointer(&sql);
}

MbParsedSql *mb_jinja_parse_model(const char *text, const char *file, const MbScope *scope,
                                  GError **error)
{
    return parse_sql(mb_cursor_in_file(text, file, scope), &(size_t){0}, error);
}

bool mb_jinja_add_hook(GPtrArray *hooks, const char *text, MbPlace place, const MbScope *scope,
                       size_t *filled_in, GError **error)
{
    g_autoptr(MbParsedSql) hook =
        parse_sql(mb_cursor_in_value(text, place, scope), filled_in, error);
    if (hook == NULL) {
        return false;
    }
    if (!hook->is_blank) {
        g_ptr_array_add(hooks, g_steal_pointer(&hook));
    }
    return true;
}

void mb_parsed_sql_free(MbParsedSql *sql)
{
    g_string_free(sql->text, TRUE);
    g_array_unref(sql->slots);
    g_array_unref(sql->config);
    g_free(sql);
}

static json_t *render_string(MbValue value, const MbScope *scope, size_t *filled_in, GError **error)
{
    const char *text = json_string_value(value.json);
    g_autoptr(GString) out = g_string_new(NULL);
    Parser parser = {.cursor = mb_cursor_in_value(text, value.place, scope), .out = out};
    bool parsed = parse(&parser, filled_in, error);
    json_auto_t *last = parser.last;
    if (!parsed) {
        return NULL;
    }
    bool is_one_tag =
        g_str_has_prefix(text, "{{") && parser.cursor.tag == text && *parser.cursor.at == '\0';
    return is_one_tag ? g_steal_pointer(&last) : json_stringn_nocheck(out->str, out->len);
}

/* NOLINTNEXTLINE(misc-no-recursion): whoever read the value limited its depth. */
static json_t *render(MbValue value, const MbScope *scope, size_t *filled_in, GError **error)
{
    if (json_is_string(value.json)) {
        return render_string(value, scope, filled_in, error);
    }
    if (!json_is_array(value.json) && !json_is_object(value.json)) {
        return json_incref(value.json);
    }
    json_auto_t *copy = json_is_array(value.json) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(value.json); i++) {
        json_t *item = render(mb_value_item(value, i), scope, filled_in, error);
        if (json_array_append_new(copy, item) != 0) {
            return NULL;
        }
    }
    mb_value_foreach_key (value, key) {
        json_t *member = render(mb_value_member(value, key), scope, filled_in, error);
        if (json_object_set_new_nocheck(copy, key, member) != 0) {
            return NULL;
        }
    }
    return g_steal_pointer(&copy);
}

bool mb_jinja_render(MbValue value, const MbScope *scope, MbOwnedValue *rendered, GError **error)
{
    if (!mb_json_has_tags(value.json)) {
        *rendered = mb_value_own(value);
        return true;
    }
    json_t *json = render(value, scope, &(size_t){0}, error);
    *rendered = (MbValue){json, value.place, value.key_place, NULL, NULL};
    return rendered->json != NULL;
}

bool mb_jinja_render_text(MbValue value, const char *name, const MbScope *scope, char **text,
                          GError **error)
{
    g_auto(MbOwnedValue) rendered = {0};
    return mb_jinja_render(value, scope, &rendered, error) &&
           (mb_value_is_unset(rendered) || (*text = mb_value_text(rendered, name, error)) != NULL);
}

bool mb_jinja_is_literal_secret(MbValue secret)
{
    const char *text = json_string_value(secret.json);
    return text != NULL && strstr(text, "env_var") == NULL;
}
