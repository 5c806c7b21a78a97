#include "html.h"

#include "mbplan/base/text.h"

#include <string.h>

void mb_html_say(FILE *file, const char *markup, ...)
{
    va_list arguments;
    va_start(arguments, markup);
    for (const char *mark = NULL; (mark = strstr(markup, "%s")) != NULL; markup = mark + 2) {
        g_autofree char *line = mb_text_one_line(va_arg(arguments, const char *));
        g_autofree char *escaped = g_markup_escape_text(line, -1);
        fprintf(file, "%.*s%s", (int)(mark - markup), markup, escaped);
    }
    va_end(arguments);
    fputs(markup, file);
}

void mb_html_command(FILE *file, const char *lead, const char *command)
{
    mb_html_say(file, "<p class=\"lead\">%s:</p><div class=\"command\"><pre>%s</pre></div>\n", lead,
                command);
}

char *mb_html_shorten(const char *text, int64_t bytes)
{
    enum {
        LONGEST_ESCAPE = 6 /* "&quot;", or "\u003c" in JSON. */
    };
    g_autofree char *line = mb_text_one_line(text);
    for (char *at = line; *at != '\0'; at = g_utf8_next_char(at)) {
        bytes -= strchr("<>&'\"\\", *at) != NULL ? LONGEST_ESCAPE : g_utf8_next_char(at) - at;
        if (bytes < 0) {
            *at = '\0';
            return g_strconcat(line, "\u2026", NULL);
        }
    }
    return g_steal_pointer(&line);
}
