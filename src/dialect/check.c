#include "precision.h"

#include <glib.h>
#include <string.h>

enum {
    USUAL_TIME_DIGITS = 6,
    ANY_DIGITS = G_MAXINT
};

/* The number after the first `mark` in `name`, as in "timestamp(3)" and "numeric(20,3)". */
static int number_after(const char *name, char mark, int otherwise)
{
    const char *at = strchr(name, mark);
    return at != NULL ? (int)g_ascii_strtoll(at + 1, NULL, 10) : otherwise;
}

static int digits_of_time(const char *name)
{
    if (g_str_equal(name, "date") || g_str_equal(name, "timestamp_s")) {
        return 0;
    }
    if (g_str_equal(name, "timestamp_ms")) {
        return 3;
    }
    return g_str_equal(name, "timestamp_ns") ? 9 : number_after(name, '(', USUAL_TIME_DIGITS);
}

static int digits_of_number(const char *name)
{
    if (strstr(name, "int") != NULL) {
        return 0;
    }
    return strchr(name, '(') != NULL ? number_after(name, ',', 0) : ANY_DIGITS;
}

/* How many digits a type keeps after the point. */
static int digits_of(const char *name)
{
    bool is_time = g_str_has_prefix(name, "date") || g_str_has_prefix(name, "timestamp");
    return is_time ? digits_of_time(name) : digits_of_number(name);
}

bool mb_type_rounds(const char *column_type, const char *value_type)
{
    g_autofree char *column = g_ascii_strdown(column_type, -1);
    g_autofree char *value = g_ascii_strdown(value_type, -1);
    /* A time that becomes a date is cut, and so stays in its day. */
    return !g_str_equal(column, "date") && digits_of(column) < digits_of(value);
}
