#include "mbplan/project/code.h"

#include "mbplan/template/sql_text.h"

#include <string.h>

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (guchar)byte >= 0x80;
}

static bool is_quote(char byte)
{
    return byte == '\'' || byte == '"';
}

static const char *skip_space(const char *at)
{
    return at + strspn(at, " \t\r\n\f");
}

/* The end of the word, string or other character at `at`. */
static const char *skip_token(const char *at)
{
    const char *end = at;
    if (is_quote(*at)) {
        for (end++; *end != *at && *end != '\0'; end++) {
            end += end[0] == '\\' && end[1] != '\0';
        }
        return end + (*end != '\0');
    }
    while (is_word_byte(*end)) {
        end++;
    }
    return end + (end == at && *at != '\0');
}

/* The end of the call of `function` that starts at `at`; `at` itself if none does. */
static const char *skip_call(const char *at, const char *function)
{
    const char *end = g_str_has_prefix(at, function) ? skip_space(at + strlen(function)) : "";
    if (*end != '(') {
        return at;
    }
    size_t open = 0;
    do {
        open += *end == '(';
        open -= *end == ')';
        end = skip_token(end);
    } while (open > 0 && *end != '\0');
    return end;
}

/* A plain string is the same in either kind of quotes. Braces stay apart so as not to end a tag. */
static void append_token(GString *tag, const char *token, const char *end)
{
    size_t length = (size_t)(end - token);
    char last = tag->str[tag->len - 1];
    if (last == '}' || (is_word_byte(last) && is_word_byte(*token))) {
        g_string_append_c(tag, ' ');
    }
    g_string_append_len(tag, token, (gssize)length);
    if (*token == '"' && strcspn(token + 1, "\"'\\") + 2 == length) {
        tag->str[tag->len - length] = tag->str[tag->len - 1] = '\'';
    }
}

static bool is_trim_sign(char byte)
{
    return byte == '-' || byte == '+';
}

/* Appends the tag at `at` without its spacing and config(), and gives the end of it. */
static const char *read_tag(const char *at, GString *tag)
{
    const char *closer = at[1] == '{' ? "}}" : "%}";
    g_string_append_len(tag, at, 2);
    int braces = 0;
    for (at = skip_space(at + 2 + is_trim_sign(at[2])); *at != '\0'; at = skip_space(at)) {
        if (braces <= 0 && g_str_has_prefix(at + is_trim_sign(*at), closer)) {
            at += is_trim_sign(*at) + 2;
            break;
        }
        const char *end = tag->str[tag->len - 1] != '.' ? skip_call(at, "config") : at;
        if (end == at) {
            end = skip_token(at);
            braces += (*at == '{') - (*at == '}');
            append_token(tag, at, end);
        }
        at = end;
    }
    append_token(tag, closer, closer + 2);
    return at;
}

static const char *skip_comment(const char *at)
{
    const char *closer = strstr(at + 2, "#}");
    return closer != NULL ? closer + 2 : at + strlen(at);
}

/* The next tag, which in a raw block is only the one that ends it. */
static const char *find_tag(const char *at, bool is_raw)
{
    for (at = mb_find_tag(at); is_raw && *at != '\0'; at = mb_find_tag(at + 1)) {
        if (at[1] == '%' && g_str_has_prefix(skip_space(at + 2 + is_trim_sign(at[2])), "endraw")) {
            break;
        }
    }
    return at;
}

static void trim_end(GString *text)
{
    while (text->len > 0 && g_ascii_isspace(text->str[text->len - 1])) {
        g_string_truncate(text, text->len - 1);
    }
}

/* The SQL of `raw`, in which each of `tags` is its index between two marks. A statement trims no
 * spacing: a line comment in one of its branches would then swallow the start of the next. */
static char *set_tags_aside(const char *raw, GPtrArray *tags)
{
    static const char *const only_config[] = {"", "{{}}", "{%do%}", NULL};
    GString *sql = g_string_new(NULL);
    g_autoptr(GString) tag = g_string_new(NULL);
    for (const char *at = raw;;) {
        const char *start = find_tag(at, strcmp(tag->str, "{%raw%}") == 0);
        g_string_append_len(sql, at, start - at);
        if (*start == '\0') {
            return g_string_free(sql, FALSE);
        }
        g_string_truncate(tag, 0);
        at = start[1] == '#' ? skip_comment(start) : read_tag(start, tag);
        if (start[1] != '%' && start[2] == '-') {
            trim_end(sql);
        }
        if (start[1] != '%' && at - start > 4 && at[-3] == '-') {
            at = skip_space(at);
        }
        if (!g_strv_contains(only_config, tag->str)) {
            g_string_append_printf(sql, "%c%u%c", MB_TAG_MARK, tags->len, MB_TAG_MARK);
            g_ptr_array_add(tags, g_strdup(tag->str));
        }
    }
}

static void add_once(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL)) {
        g_ptr_array_add(names, g_strdup(name));
    }
}

static void note_var(MbCode *code, const char *argument, bool is_printed)
{
    size_t length = (size_t)(skip_token(argument) - argument);
    if (!is_quote(*argument) || length < 2) {
        return;
    }
    g_autofree char *name = g_strndup(argument + 1, length - 2);
    add_once(code->vars, name);
    if (is_printed) {
        add_once(code->printed_vars, name);
    }
}

static void note_calls(MbCode *code, const char *tag)
{
    static const char *const built_in[] = {"ref", "source", "render", "var", "env_var", NULL};
    for (const char *at = tag, *end = NULL; *at != '\0'; at = end) {
        end = skip_token(at);
        if (!is_word_byte(*at) || *end != '(') {
            continue;
        }
        g_autofree char *function = g_strndup(at, (gsize)(end - at));
        code->calls_macros |= !g_strv_contains(built_in, function);
        if (strcmp(function, "var") == 0) {
            bool is_whole_tag = at == tag + 2 && strcmp(skip_call(at, "var"), "}}") == 0;
            note_var(code, end + 1, is_whole_tag);
        }
    }
}

/* Takes `tag`. */
static void keep_tag(MbCode *code, GString *text, char *tag)
{
    g_string_append_printf(text, "%c%s%c", MB_TAG_MARK, tag, MB_TAG_MARK);
    g_ptr_array_add(code->tags, tag);
    code->has_statements |= tag[1] == '%';
    note_calls(code, tag);
}

/* Jinja runs a statement even inside a SQL comment, so those are kept too, at the end. */
static char *put_tags_back(MbCode *code, const char *sql, GPtrArray *tags)
{
    GString *text = g_string_new(NULL);
    for (const char *mark = NULL; (mark = strchr(sql, MB_TAG_MARK)) != NULL;) {
        char *end = NULL;
        guint64 index = g_ascii_strtoull(mark + 1, &end, 10);
        g_string_append_len(text, sql, mark - sql);
        keep_tag(code, text, g_steal_pointer(&tags->pdata[index]));
        sql = end + 1;
    }
    g_string_append(text, sql);
    for (guint i = 0; i < tags->len; i++) {
        if (tags->pdata[i] != NULL && g_str_has_prefix(tags->pdata[i], "{%")) {
            keep_tag(code, text, g_steal_pointer(&tags->pdata[i]));
        }
    }
    return g_string_free(text, FALSE);
}

static MbCode *new_code(void)
{
    MbCode *code = g_new0(MbCode, 1);
    code->tags = g_ptr_array_new_with_free_func(g_free);
    code->vars = g_ptr_array_new_with_free_func(g_free);
    code->printed_vars = g_ptr_array_new_with_free_func(g_free);
    return code;
}

MbCode *mb_code_from_sql(const char *raw, MbSqlSyntax syntax)
{
    g_autofree char *without_marks = g_utf8_make_valid(raw, -1);
    g_autoptr(GPtrArray) tags = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *sql = set_tags_aside(without_marks, tags);
    g_autofree char *compact = mb_sql_text_compact(sql, syntax);
    MbCode *code = new_code();
    code->text = put_tags_back(code, compact, tags);
    return code;
}

MbCode *mb_code_from_python(const char *raw)
{
    GString *text = g_string_new(NULL);
    for (const char *line = raw; *line != '\0';) {
        const char *first = line + strspn(line, " \t\r");
        const char *end = skip_call(first, "dbt.config");
        if (end == first) {
            end = first + strcspn(first, "\n");
            if (*first != '#' && end > first) {
                trim_end(g_string_append_len(text, line, end - line));
                g_string_append_c(text, '\n');
            }
        }
        line = end + (*end == '\n');
    }
    MbCode *code = new_code();
    code->text = g_string_free(text, FALSE);
    code->calls_macros = true; /* Its tables are named in Python, which is as hard to see into. */
    return code;
}

void mb_code_free(MbCode *code)
{
    g_free(code->text);
    g_ptr_array_unref(code->tags);
    g_ptr_array_unref(code->vars);
    g_ptr_array_unref(code->printed_vars);
    g_free(code);
}
