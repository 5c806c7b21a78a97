#include "selector.h"

#include <string.h>

static guint read_depth(const char *digits)
{
    if (!g_ascii_isdigit(*digits)) {
        return G_MAXUINT;
    }
    guint64 depth = g_ascii_strtoull(digits, NULL, 10);
    return (guint)MIN(depth, G_MAXUINT);
}

MbSelector mb_selector_parse(const char *text)
{
    MbSelector selector = {.by = MB_SELECT_NAME};
    const char *plus = text + strspn(text, G_CSET_DIGITS);
    if (plus[0] == '+' && plus[1] != '\0') { /* In `2024+`, the number is a name. */
        selector.upstream = read_depth(text);
        text = plus + 1;
    }
    const char *end = strrchr(text, '+');
    if (end != NULL && end[1 + strspn(end + 1, G_CSET_DIGITS)] == '\0') {
        selector.downstream = read_depth(end + 1);
    } else {
        end = text + strlen(text);
    }
    if (g_str_has_prefix(text, "tag:") || g_str_has_prefix(text, "source:")) {
        selector.by = text[0] == 't' ? MB_SELECT_TAG : MB_SELECT_SOURCE;
        text = strchr(text, ':') + 1;
    }
    selector.pattern = g_strndup(text, (gsize)(end - text));
    return selector;
}
