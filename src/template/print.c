#include "parser.h"

#include "mbplan/base/limits.h"

#include <string.h>

/* The fewest digits that read back as the same number. */
static void print_real(double real, GString *out)
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], real), NULL) == real) {
            break;
        }
    }
    g_string_append(out, text);
    g_string_append(out, strpbrk(text, ".e") == NULL ? ".0" : "");
}

static void print_quoted(const char *text, GString *out)
{
    char quote = strchr(text, '\'') != NULL && strchr(text, '"') == NULL ? '"' : '\'';
    g_string_append_c(out, quote);
    for (; *text != '\0'; text++) {
        if (*text == '\n' || *text == '\r' || *text == '\t') {
            g_string_append(out, *text == '\n' ? "\\n" : *text == '\r' ? "\\r" : "\\t");
        } else if (g_ascii_iscntrl(*text)) {
            g_string_append_printf(out, "\\x%02x", (unsigned)*text);
        } else {
            g_string_append(out, *text == quote || *text == '\\' ? "\\" : "");
            g_string_append_c(out, *text);
        }
    }
    g_string_append_c(out, quote);
}

/* NOLINTNEXTLINE(misc-no-recursion): whoever read the value limited its depth. */
static void print_literal(json_t *value, GString *out)
{
    const char *separator = "";
    const char *key = NULL;
    json_t *inner = NULL;
    if (out->len > MB_MAX_FILE_BYTES) {
        return;
    }
    if (json_is_array(value)) {
        g_string_append_c(out, '[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            print_literal(json_array_get(value, i), g_string_append(out, i > 0 ? ", " : ""));
        }
        g_string_append_c(out, ']');
    } else if (json_is_object(value)) {
        g_string_append_c(out, '{');
        json_object_foreach (value, key, inner) {
            print_quoted(key, g_string_append(out, separator));
            print_literal(inner, g_string_append(out, ": "));
            separator = ", ";
        }
        g_string_append_c(out, '}');
    } else if (json_is_string(value)) {
        print_quoted(json_string_value(value), out);
    } else if (json_is_integer(value)) {
        g_string_append_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_real(value)) {
        print_real(json_real_value(value), out);
    } else {
        g_string_append(out, json_is_null(value) ? "None" : json_is_true(value) ? "True" : "False");
    }
}

void mb_print_as_jinja(json_t *value, GString *out)
{
    if (json_is_string(value)) {
        g_string_append(out, json_string_value(value));
    } else {
        print_literal(value, out);
    }
}
