/* The little that mbplan must understand of a user's SQL: where its strings and comments are, where
 * it ends, and whether an input has an alias. It works on a mask: a copy of the text with each
 * comment turned into spaces and each string or quoted name into quotes. What is left is code. */
#include "mbplan/template/sql_text.h"

#include "parser.h"

#include "mbplan/base/array.h"

#include <string.h>

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (guchar)byte >= 0x80;
}

static const char *after(const char *from, const char *closer)
{
    const char *found = strstr(from, closer);
    return found != NULL ? found + strlen(closer) : from + strlen(from);
}

static bool starts(const char *at, const char *prefix)
{
    return prefix != NULL && strncmp(at, prefix, strlen(prefix)) == 0;
}

/* The end of the comment that starts at `at`; `at` itself if none does. */
static const char *skip_comment(const char *at, MbSqlSyntax syntax)
{
    if (starts(at, "--") || starts(at, syntax.line_comment)) {
        return after(at, "\n");
    }
    return starts(at, "/*") ? after(at + 2, "*/") : at;
}

/* Likewise for $$text$$ and $tag$text$tag$. */
static const char *skip_dollar_string(const char *at)
{
    size_t length = 1 + strspn(at + 1, G_CSET_a_2_z G_CSET_A_2_Z "_");
    if (at[length] != '$') {
        return at;
    }
    g_autofree char *delimiter = g_strndup(at, length + 1);
    return after(at + length + 1, delimiter);
}

/* Likewise for any quoted text. A doubled quote reads as two strings, which masks the same. */
static const char *skip_quoted(const char *text, const char *at, MbSqlSyntax syntax)
{
    bool follows_word = at > text && is_word_byte(at[-1]);
    if (*at == '$' && !follows_word) {
        return skip_dollar_string(at);
    }
    if (*at != '\'' && *at != '"' && *at != '`') {
        return at;
    }
    bool is_e_string =
        follows_word && g_ascii_tolower(at[-1]) == 'e' && (at - 1 == text || !is_word_byte(at[-2]));
    const char *end = at + 1;
    for (; *end != '\0' && *end != *at; end++) {
        end += (syntax.backslash_escapes || is_e_string) && end[0] == '\\' && end[1] != '\0';
    }
    return end + (*end != '\0');
}

static char *make_mask(const char *text, MbSqlSyntax syntax)
{
    static const char openers[] = "\t\n\f\r-/#$'\"`";
    char *mask = g_strdup(text);
    for (const char *at = text; (at = strpbrk(at, openers)) != NULL;) {
        const char *end = g_ascii_isspace(*at) ? at + 1 : skip_comment(at, syntax);
        char filler = ' ';
        if (end == at) {
            end = skip_quoted(text, at, syntax);
            filler = '\'';
        }
        memset(mask + (at - text), filler, (size_t)(end - at));
        at = MAX(end, at + 1);
    }
    return mask;
}

/* Whether the words of `phrase` come next. */
static bool reads_as(const char *at, const char *phrase)
{
    while (*phrase != '\0') {
        size_t length = strcspn(phrase, " ");
        at += strspn(at, " ");
        if (g_ascii_strncasecmp(at, phrase, length) != 0 || is_word_byte(at[length])) {
            return false;
        }
        at += length;
        phrase += length + (phrase[length] == ' ');
    }
    return true;
}

static bool reads_as_any(const char *at, const char *const *phrases)
{
    while (*phrases != NULL && !reads_as(at, *phrases)) {
        phrases++;
    }
    return *phrases != NULL;
}

/* Whether what follows a table starts a clause, and so is not its alias. */
static bool starts_clause(const char *at)
{
    static const char *const words[] = {
        "where",  "group",     "order",       "having",          "limit",
        "offset", "fetch",     "for",         "window",          "qualify",
        "union",  "intersect", "except",      "minus",           "select",
        "join",   "inner",     "left",        "right",           "full",
        "cross",  "natural",   "on",          "using",           "lateral",
        "pivot",  "unpivot",   "tablesample", "match_recognize", "match_condition",
        NULL};
    /* Some engines allow these first words as an alias, so they count only with the second. */
    static const char *const pairs[] = {"semi join",       "anti join",  "asof join",  "asof left",
                                        "positional join", "connect by", "start with", "sort by",
                                        "distribute by",   "cluster by", NULL};
    return reads_as_any(at, words) || reads_as_any(at, pairs);
}

/* The start of the word or sign before `at`; `at` itself if there is none. */
static const char *previous_token(const char *mask, const char *at)
{
    const char *end = at;
    while (end > mask && end[-1] == ' ') {
        end--;
    }
    const char *start = end;
    while (start > mask && is_word_byte(start[-1])) {
        start--;
    }
    return start < end ? start : end > mask ? end - 1 : at;
}

static bool needs_alias(const char *mask, const char *slot)
{
    const char *next = slot + 1 + strspn(slot + 1, " ");
    if (*next != '\0' && strchr(",);", *next) == NULL && !starts_clause(next)) {
        return false;
    }
    const char *previous = previous_token(mask, slot);
    if (*previous == '(') {
        return *next != ')';
    }
    return *previous == ',' ||
           reads_as_any(previous, (const char *const[]){"from", "join", "using", NULL});
}

void mb_sql_text_finish(MbParsedSql *sql, MbSqlSyntax syntax)
{
    GString *text = sql->text;
    g_autofree char *mask = make_mask(text->str, syntax);
    size_t end = text->len;
    for (; end > 0 && (mask[end - 1] == ' ' || mask[end - 1] == ';'); end--) {
        if (mask[end - 1] == ';') {
            text->str[end - 1] = ' ';
        }
    }
    sql->is_blank = end == 0;

    size_t indent = strspn(text->str, " \t\n\r\f");
    mb_foreach (MbSlot, slot, sql->slots) {
        const char *at = mask + slot->offset;
        slot->in_comment = *at == ' ';
        slot->needs_alias = (slot->kind == MB_PART_INPUT || slot->kind == MB_PART_THIS) &&
                            *at == MB_SLOT_MARK && needs_alias(mask, at);
        slot->offset -= indent;
    }
    g_string_erase(text, 0, (gssize)indent);
    g_string_truncate(text, strlen(g_strchomp(text->str)));
}

/* Whether the text before `end` is a word such as the E of E'a\n', which changes the string. */
static bool ends_in_string_prefix(const char *text, const char *end)
{
    const char *word = end;
    while (word > text && is_word_byte(word[-1])) {
        word--;
    }
    size_t length = (size_t)(end - word);
    return length > 0 && length <= 2 && strspn(word, "benrxBENRX") >= length;
}

/* Whether `next` would join the token before `end`. A sign after an operator starts the operand, so
 * a=-1 is a = -1. */
static bool would_join(const char *text, const char *end, char next)
{
    static const char operators[] = "+-*/<>=~!@#%^&|?:";
    char last = end[-1];
    if (is_word_byte(next)) {
        return is_word_byte(last);
    }
    if (next == '\'' || next == '"' || next == '`') {
        return last == next || ends_in_string_prefix(text, end);
    }
    if (next == '-' || next == '+') {
        return last == '-' && next == '-';
    }
    return strchr(operators, last) != NULL && strchr(operators, next) != NULL;
}

/* The result is written over the part of the mask that has been read. */
char *mb_sql_text_compact(const char *text, MbSqlSyntax syntax)
{
    char *mask = make_mask(text, syntax);
    char *end = mask;
    bool follows_space = false;
    for (size_t at = 0; text[at] != '\0'; at++) {
        bool is_space = mask[at] == ' ';
        if (!is_space) {
            if (follows_space && end > mask && would_join(mask, end, text[at])) {
                *end++ = ' ';
            }
            *end++ = text[at];
        }
        follows_space = is_space;
    }
    *end = '\0';
    return mask;
}
