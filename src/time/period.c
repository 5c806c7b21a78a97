#include "mbplan/time/period.h"

#include "era.h"
#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <string.h>

static const struct {
    const char *names[6]; /* Singular, plural, then abbreviations. "m" could mean two units. */
    MbLength length;
} units[] = {
    [MB_UNIT_MINUTE] = {{"minute", "minutes", "min", "mins"}, {.microseconds = MB_MINUTE}},
    [MB_UNIT_HOUR] = {{"hour", "hours", "h", "hr", "hrs"}, {.microseconds = MB_HOUR}},
    [MB_UNIT_DAY] = {{"day", "days", "d"}, {.microseconds = MB_DAY}},
    [MB_UNIT_WEEK] = {{"week", "weeks", "w"}, {.microseconds = 7 * MB_DAY}},
    [MB_UNIT_MONTH] = {{"month", "months"}, {.months = 1}},
    [MB_UNIT_QUARTER] = {{"quarter", "quarters"}, {.months = 3}},
    [MB_UNIT_YEAR] = {{"year", "years", "y"}, {.months = 12}},
};

/* A move this long leaves the years 1 to 9999 from anywhere, and still cannot overflow. */
#define LONGEST_YEARS INT64_C(10000)

MbLength mb_unit_length(MbUnit unit)
{
    return units[unit].length;
}

bool mb_unit_find(const char *name, MbUnit *unit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        for (const char *const *known = units[i].names; *known != NULL; known++) {
            if (g_ascii_strcasecmp(name, *known) == 0) {
                *unit = (MbUnit)i;
                return true;
            }
        }
    }
    return false;
}

bool mb_period_parse(const char *text, MbPeriod *period, GError **error)
{
    g_autofree char *number = g_strstrip(g_strdup(text));
    size_t digits = strspn(number, G_CSET_DIGITS);
    g_autofree char *name = g_strchug(g_strdup(number + digits));
    number[digits] = '\0';

    guint64 count = 0;
    MbUnit unit = MB_UNIT_HOUR;
    bool has_count = g_ascii_string_to_unsigned(number, 10, 0, G_MAXINT, &count, NULL);
    bool is_bare_zero = count == 0 && *name == '\0';
    if (has_count && (is_bare_zero || mb_unit_find(name, &unit))) {
        *period = (MbPeriod){(int)count, unit};
        return true;
    }
    g_autofree char *shown = mb_text_one_line(text);
    if (digits > 0 && !has_count) {
        return mb_fail(error, MB_ERROR_INPUT, "'%s' is too long a time; use a smaller number",
                       shown);
    }
    return mb_fail(error, MB_ERROR_INPUT,
                   "'%s' is not a length of time; write a whole number of minutes, hours, days, "
                   "weeks, months, quarters or years, such as '3 days'",
                   shown);
}

MbTimeText mb_period_format(MbPeriod period)
{
    MbTimeText written;
    g_snprintf(written.text, sizeof written.text, "%d %s", period.count,
               units[period.unit].names[period.count != 1]);
    return written;
}

/* A day that the month lacks becomes its last: a month after 31 January is the end of February. */
static MbWall add_months(MbWall wall, int64_t months)
{
    int64_t month = mb_wall_month(wall);
    MbWall moved = mb_wall_month_start(month + months) + wall - mb_wall_month_start(month);
    MbWall last_day = mb_wall_month_start(month + months + 1) - MB_DAY;
    return MIN(moved, last_day + wall - mb_floor_to(wall, MB_DAY));
}

static int64_t signed_length(int64_t count, int64_t each, int64_t longest)
{
    return CLAMP(count, -longest / each, longest / each) * each;
}

static MbTime move(const MbZone *zone, MbTime time, int64_t count, MbUnit unit)
{
    if (count == 0 || mb_time_is_infinite(time)) {
        return time;
    }
    const int64_t longest = LONGEST_YEARS * 366 * MB_DAY;
    const MbWall first = mb_wall_month_start(12);
    const MbWall last = mb_wall_month_start(LONGEST_YEARS * 12) - MB_SECOND;
    MbLength length = units[unit].length;
    if (unit < MB_UNIT_DAY) {
        MbTime moved = time + signed_length(count, length.microseconds, longest);
        return CLAMP(moved, first, last);
    }
    MbWall wall = mb_zone_wall(zone, time);
    MbWall midnight = mb_floor_to(wall, MB_DAY);
    if (wall != midnight && mb_zone_reach(zone, midnight) == time) {
        wall = midnight; /* This day starts late because its midnight was skipped. */
    }
    wall = length.months > 0
               ? add_months(wall, signed_length(count, length.months, LONGEST_YEARS * 12))
               : wall + signed_length(count, length.microseconds, longest);
    return mb_zone_reach(zone, CLAMP(wall, first, last));
}

MbTime mb_period_after(MbPeriod period, const MbZone *zone, MbTime time)
{
    return move(zone, time, period.count, period.unit);
}

MbTime mb_period_before(MbPeriod period, const MbZone *zone, MbTime time)
{
    return move(zone, time, -(int64_t)period.count, period.unit);
}

bool mb_duration_parse(const char *text, int64_t *microseconds)
{
    static const struct {
        const char *name;
        int64_t length;
    } lengths[] = {{"seconds", MB_SECOND}, {"secs", MB_SECOND}, {"minutes", MB_MINUTE},
                   {"mins", MB_MINUTE},    {"hours", MB_HOUR},  {"days", MB_DAY}};
    char *unit = NULL;
    double count = g_ascii_strtod(text, &unit);
    bool has_count = unit != text && count >= 0 && count <= 1e6;
    unit += strspn(unit, " ");
    for (size_t i = 0; has_count && *unit != '\0' && i < G_N_ELEMENTS(lengths); i++) {
        if (g_str_has_prefix(lengths[i].name, unit)) {
            *microseconds = (int64_t)(count * (double)lengths[i].length);
            return true;
        }
    }
    return false;
}
