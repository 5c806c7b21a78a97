#include "cursor.h"

#include "mbplan/base/text.h"

#include <string.h>

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

MbCursor mb_cursor_in_file(const char *text, const char *file, const MbScope *scope)
{
    MbCursor cursor = mb_cursor_in_value(text, (MbPlace){file, 1, 1}, scope);
    cursor.is_file = true;
    return cursor;
}

MbCursor mb_cursor_in_value(const char *text, MbPlace place, const MbScope *scope)
{
    return (MbCursor){
        .text = text, .at = text, .tag = text, .scope = scope, .counted = text, .place = place};
}

/* No-break spaces too, as in Jinja. */
void mb_cursor_skip_space(MbCursor *cursor)
{
    while (g_unichar_isspace(g_utf8_get_char(cursor->at))) {
        cursor->at = g_utf8_next_char(cursor->at);
    }
}

MbPlace mb_cursor_place(MbCursor *cursor)
{
    mb_cursor_skip_space(cursor);
    if (!cursor->is_file) {
        return cursor->place;
    }
    if (cursor->at < cursor->counted) {
        cursor->counted = cursor->text;
        cursor->place.line = cursor->place.column = 1;
    }
    const char *newline = NULL;
    while ((newline = memchr(cursor->counted, '\n', (size_t)(cursor->at - cursor->counted)))) {
        cursor->counted = newline + 1;
        cursor->place.line++;
        cursor->place.column = 1;
    }
    cursor->place.column += (int)g_utf8_strlen(cursor->counted, cursor->at - cursor->counted);
    cursor->counted = cursor->at;
    return cursor->place;
}

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

bool mb_cursor_take(MbCursor *cursor, const char *token)
{
    mb_cursor_skip_space(cursor);
    size_t length = strlen(token);
    if (strncmp(cursor->at, token, length) != 0 ||
        (is_word_character(token[0]) && is_word_character(cursor->at[length]))) {
        return false;
    }
    cursor->at += length;
    return true;
}

void mb_cursor_skip_token(MbCursor *cursor)
{
    const char *at = cursor->at;
    char quote = *at;
    if (quote == '\'' || quote == '"') {
        for (at++; *at != quote && *at != '\0'; at++) {
            at += at[0] == '\\' && at[1] != '\0';
        }
    }
    size_t word = strspn(at, WORD_CHARACTERS);
    cursor->at = word > 0 || *at == '\0' ? at + word : g_utf8_next_char(at);
}

bool mb_cursor_skip_arguments(MbCursor *cursor)
{
    if (!mb_cursor_take(cursor, "(")) {
        return false;
    }
    size_t open = 1;
    for (; open > 0 && *cursor->at != '\0'; mb_cursor_skip_token(cursor)) {
        open += *cursor->at == '(';
        open -= *cursor->at == ')';
    }
    return open == 0;
}

/* The rest of the tag or the line, kept short. */
static char *excerpt(const char *start)
{
    const char *end = start;
    for (int left = 40; left > 0 && *end != '\0' && *end != '\n'; left--) {
        if (end > start && strncmp(end, "}}", 2) == 0) {
            break;
        }
        if (strncmp(end, "%}", 2) == 0) {
            end += 2;
            break;
        }
        end = g_utf8_next_char(end);
    }
    return g_strchomp(g_strndup(start, (gsize)(end - start)));
}

bool mb_cursor_refuse(MbCursor *cursor, GError **error)
{
    static const char *const names[] = {"config",  "ref",    "source", "this", "var",
                                        "env_var", "target", "model",  NULL};
    if (error == NULL) {
        return false; /* mb_jinja_scan() reads on from here, so the cursor must not move back. */
    }
    MbPlace place = mb_cursor_place(cursor);
    if (strstr(cursor->at, "}}") == NULL && g_str_has_prefix(cursor->tag, "{{")) {
        cursor->at = cursor->tag;
        return mb_fail_at(error, mb_cursor_place(cursor), "this {{ is never closed; add }}");
    }
    if (g_str_has_prefix(cursor->at, "}}")) {
        return mb_fail_at(error, place, "the expression ends too soon; check its brackets");
    }
    g_autofree char *shown = excerpt(cursor->at);
    if (cursor->scope->look_up != NULL) {
        return mb_fail_at(error, place, "only dbt can evaluate `%s`", shown);
    }
    g_autofree char *word = g_strndup(cursor->at, strspn(cursor->at, WORD_CHARACTERS));
    g_autofree char *nearest = mb_text_suggest(word, names);
    bool misspelt = nearest[0] != '\0' && !g_strv_contains(names, word);
    return mb_fail_at(error, place,
                      "unsupported template syntax `%s`%s mbplan reads only literals, config(), "
                      "ref(), source(), this, var(), env_var(), target.name and model.batch. For "
                      "settings that differ by target, use that target's `config` in mbplan.yml; "
                      "for macros and {%% %%}, run mbplan beside dbt",
                      shown, misspelt ? nearest : ".");
}

char *mb_cursor_take_keyword(MbCursor *cursor)
{
    const char *start = cursor->at;
    size_t length = strspn(start, WORD_CHARACTERS);
    cursor->at += length;
    if (length > 0 && mb_cursor_take(cursor, "=")) {
        return g_strndup(start, length);
    }
    cursor->at = start;
    return NULL;
}

bool mb_cursor_end_item(MbCursor *cursor, const char *closer, GError **error)
{
    if (mb_cursor_take(cursor, ",") || *cursor->at == closer[0]) {
        return true;
    }
    if (is_word_character(*cursor->at) && !mb_cursor_take(&(MbCursor){.at = cursor->at}, "if")) {
        g_autofree char *shown = excerpt(cursor->at);
        return mb_fail_at(error, mb_cursor_place(cursor), "expected ',' or '%s' before `%s`",
                          closer, shown);
    }
    return mb_cursor_refuse(cursor, error);
}
