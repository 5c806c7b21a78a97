#include "mbplan/base/error.h"

GQuark mb_error_quark(void)
{
    return g_quark_from_static_string("mbplan-error");
}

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
