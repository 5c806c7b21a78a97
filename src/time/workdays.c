#include "mbplan/time/workdays.h"

#include "mbplan/base/array.h"
#include "mbplan/time/grid.h"

static MbWindow day_at(const MbZone *zone, MbTime time)
{
    return mb_grid_batch(&(MbGrid){{1, MB_UNIT_DAY}, zone, G_DATE_MONDAY}, time);
}

static MbTime date_at(const MbZone *zone, MbTime time)
{
    MbCivil at = mb_zone_civil(zone, time);
    return mb_zone_instant(mb_zone_utc(),
                           (MbCivil){.year = at.year, .month = at.month, .day = at.day});
}

GDateWeekday mb_weekday_of(const MbZone *zone, MbTime time)
{
    /* The first day of 1970 was a Thursday. */
    int64_t since_monday = (date_at(zone, time) / MB_DAY + 3) % 7;
    return (GDateWeekday)(G_DATE_MONDAY + (since_monday + 7) % 7);
}

static bool is_workday(const MbWorkdays *workdays, const MbZone *zone, MbTime time)
{
    const GArray *holidays = workdays->holidays;
    MbTime date = date_at(zone, time);
    guint next = holidays != NULL ? mb_array_first_above(holidays, 0, date) : 0;
    return (workdays->days_off & 1U << mb_weekday_of(zone, time)) == 0 &&
           (next == 0 || g_array_index(holidays, MbTime, next - 1) != date);
}

bool mb_workdays_overlap(const MbWorkdays *workdays, const MbZone *zone, MbWindow window)
{
    for (MbTime at = window.start; at < window.end; at = day_at(zone, at).end) {
        if (is_workday(workdays, zone, at)) {
            return true;
        }
    }
    return false;
}

MbTime mb_workdays_before(const MbWorkdays *workdays, MbPeriod period, const MbZone *zone,
                          MbTime time)
{
    if (mb_workdays_are_all(workdays)) {
        return mb_period_before(period, zone, time);
    }
    /* Measured in UTC, or a change of the clocks on a day off would add or take an hour. */
    MbTime left = time - mb_period_before(period, mb_zone_utc(), time);
    while (left > 0 && time > 0) {
        MbTime today = time - day_at(zone, time - 1).start;
        MbTime counted = is_workday(workdays, zone, time - 1) ? MIN(left, today) : 0;
        time -= counted > 0 ? counted : today;
        left -= counted;
    }
    return time - left;
}
