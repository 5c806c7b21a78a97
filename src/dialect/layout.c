#include "layout.h"

#include "render.h"

#include "mbplan/base/text.h"
#include "mbplan/dialect/script.h"

#include <string.h>

enum {
    REMARK_WIDTH = 92
};

void mb_script_comment(GString *script, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (GStrv at = lines; *at != NULL; at++) {
        g_autofree char *line = mb_text_one_line(*at);
        /* On Databricks, a backslash at the end would carry the comment over the next line. */
        g_string_append_printf(script, "--%s%s%s\n", line[0] != '\0' ? " " : "", line,
                               g_str_has_suffix(line, "\\") ? " " : "");
    }
}

void mb_layout_remark(GString *script, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const char *line = text;
    char *space = NULL;
    for (char *at = text; *at != '\0'; at++) {
        space = *at == ' ' ? at : space;
        if (at - line >= REMARK_WIDTH && space != NULL) {
            *space = '\n';
            line = space + 1;
            space = NULL;
        }
    }
    mb_script_comment(script, text);
}

static const char *terminator(const char *statement)
{
    if (mb_render_may_end_in_comment(statement)) {
        return "\n;";
    }
    return g_str_has_suffix(statement, ";") ? "" : ";";
}

void mb_layout_statements(GString *script, const MbDialect *dialect, const GPtrArray *statements,
                          MbScriptPiece piece)
{
    for (guint i = 0; i < statements->len; i++) {
        const char *statement = statements->pdata[i];
        bool opens = piece == MB_PIECE_WHOLE && i == 0;
        bool closes = piece == MB_PIECE_WHOLE && i + 1 == statements->len;
        bool leading = dialect->client_stops_by_piece;
        g_string_append_printf(script, "%s%s%s\n", leading && !opens ? "; " : "", statement,
                               leading && !closes ? "" : terminator(statement));
    }
}

void mb_layout_end_piece(GString *script, const MbDialect *dialect)
{
    if (dialect->client_stops_by_piece) {
        g_string_append(script, ";\n");
    }
}
