/* Templates. Each input is read as a model, as dbt's code, as a setting and as an expression. */
#include "fuzz.h"

#include "mbplan/template/jinja.h"
#include "template/parser.h"

#include <string.h>

static json_t *vars;

void mb_fuzz_prepare(void)
{
    vars = json_loads("{\"region\": \"eu\", \"days\": 3, \"rate\": 0.1, \"none\": null,"
                      " \"tagged\": \"{{ this }}\", \"list\": [1, \"it's\", {\"a\": [true]}]}",
                      0, NULL);
    REQUIRE(vars != NULL);
}

static const char *look_up(const void *data, MbReference reference)
{
    (void)data;
    return g_strcmp0(reference.first, "orders") == 0 ? "orders" : NULL;
}

/* The messages quote the template, and must not cut a character in two. */
static bool accepted(const char *text, bool ok, GError **error)
{
    REQUIRE(*error == NULL || !g_utf8_validate(text, -1, NULL) ||
            g_utf8_validate((*error)->message, -1, NULL));
    return mb_fuzz_accepted(ok, error);
}

static void check_sql(const char *text, const MbScope *scope)
{
    GError *error = NULL;
    g_autoptr(MbParsedSql) sql = mb_jinja_parse_model(text, "model.sql", scope, &error);
    if (!accepted(text, sql != NULL, &error)) {
        return;
    }
    REQUIRE(g_utf8_validate_len(sql->text->str, sql->text->len, NULL));
    size_t least = 0;
    for (guint i = 0; i < sql->slots->len; i++) {
        const MbSlot *slot = &g_array_index(sql->slots, MbSlot, i);
        REQUIRE(slot->offset >= least && slot->offset < sql->text->len);
        REQUIRE(sql->text->str[slot->offset] == MB_SLOT_MARK);
        REQUIRE((slot->key != NULL) ==
                (slot->kind == MB_PART_INPUT || slot->kind == MB_PART_TABLE));
        REQUIRE(slot->place.line >= 1 && slot->place.column >= 1);
        least = slot->offset + 1;
    }
}

static void check_setting(const char *text, const MbScope *scope)
{
    GError *error = NULL;
    json_auto_t *setting = json_pack("{s[o]}", "key", json_string_nocheck(text));
    g_auto(MbOwnedValue) rendered = {0};
    MbValue value = {.json = setting, .place = {"mbplan.yml", 1, 1}};
    if (accepted(text, mb_jinja_render(value, scope, &rendered, &error), &error)) {
        REQUIRE(json_array_size(json_object_get(rendered.json, "key")) == 1);
    }
}

/* A list prints as a literal, and reading that literal gives the list back. */
static void check_expression(const char *text, const MbScope *scope)
{
    GError *error = NULL;
    MbCursor cursor = mb_cursor_in_file(text, "model.sql", scope);
    json_auto_t *value = mb_expression_read(&cursor, &error);
    if (!accepted(text, value != NULL, &error)) {
        return;
    }
    json_auto_t *list = json_pack("[O]", value);
    g_autoptr(GString) literal = g_string_new(NULL);
    mb_print_as_jinja(list, literal);
    cursor = mb_cursor_in_file(literal->str, "literal", scope);
    json_auto_t *again = mb_expression_read(&cursor, &error);
    REQUIRE(json_equal(again, list) || (error != NULL && strstr(error->message, "the limit")));
    g_clear_error(&error);
}

void mb_fuzz_one(const char *bytes, size_t length)
{
    g_autofree char *text = g_strndup(length > 0 ? bytes : "", length);
    const MbScope ours = {.vars = vars, .target_name = "dev"};
    const MbScope in_dbt = {.vars = vars,
                            .syntax = {.backslash_escapes = true, .line_comment = "#"},
                            .in_dbt_file = true,
                            .look_up = look_up};
    check_sql(text, &ours);
    check_sql(text, &in_dbt);
    check_setting(text, &(MbScope){.vars = vars, .in_dbt_file = true});
    if (g_utf8_validate(text, -1, NULL)) {
        check_expression(text, &(MbScope){.vars = vars, .target_name = "dev", .in_dbt_file = true});
    }
}
