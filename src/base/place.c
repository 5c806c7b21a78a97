#include "mbplan/base/place.h"

#include "mbplan/base/error.h"

char *mb_place_describe(MbPlace place)
{
    if (place.line == 0) {
        return g_strdup(place.file);
    }
    return place.column == 0 ? g_strdup_printf("%s:%d", place.file, place.line)
                             : g_strdup_printf("%s:%d:%d", place.file, place.line, place.column);
}

bool mb_fail_at(GError **error, MbPlace place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *where = mb_place_describe(place);
    return mb_fail(error, MB_ERROR_INPUT, "%s: %s", where, message);
}
