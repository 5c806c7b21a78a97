#include "mbplan/base/error.h"

bool mb_fail(GError **error, MbErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(MB_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

bool mb_fail_with(GError **error, GError **cause)
{
    g_propagate_error(error, g_steal_pointer(cause));
    return false;
}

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
