/* Finds ref(), source() and `this` in templates that mbplan cannot parse. */
#include "mbplan/template/jinja.h"

#include "parser.h"

#include <string.h>

static void scan_call(MbCursor *cursor, bool is_source, MbJinjaMentions *mentions)
{
    const MbScope *scope = cursor->scope;
    g_autoptr(GArray) arguments = mb_arguments_read(cursor, NULL);
    if (arguments == NULL) {
        return;
    }
    const char *key =
        scope->look_up(scope->look_up_data, mb_arguments_as_reference(arguments, is_source));
    bool is_rendered = mb_cursor_take(cursor, ".") && mb_cursor_take(cursor, "render");
    if (key != NULL) {
        g_hash_table_add(is_rendered ? mentions->rendered : mentions->plain, (char *)key);
    }
}

static void scan_tag(MbCursor *cursor, const char *closer, MbJinjaMentions *mentions)
{
    while (!mb_cursor_take(cursor, closer) && *cursor->at != '\0') {
        if (mb_cursor_take(cursor, "config")) {
            (void)mb_cursor_skip_arguments(cursor);
        } else if (mb_cursor_take(cursor, "this")) {
            mentions->has_this = true;
        } else if (mb_cursor_take(cursor, "ref")) {
            scan_call(cursor, false, mentions);
        } else if (mb_cursor_take(cursor, "source")) {
            scan_call(cursor, true, mentions);
        } else {
            mb_cursor_skip_token(cursor);
        }
    }
}

void mb_jinja_scan(const char *text, const MbScope *scope, MbJinjaMentions *mentions)
{
    MbCursor cursor = mb_cursor_in_value(text, (MbPlace){0}, scope);
    while (cursor.at != NULL && (cursor.at = strchr(cursor.at, '{')) != NULL) {
        cursor.tag = cursor.at++;
        char kind = *cursor.at;
        if (kind == '#') {
            cursor.at = strstr(cursor.at, "#}");
        } else if (kind == '{' || kind == '%') {
            cursor.at++;
            scan_tag(&cursor, kind == '{' ? "}}" : "%}", mentions);
        }
    }
}
