#include "mbplan/judge/load_stamp.h"

/* The offsets of the world's zones. */
#define OFFSET_STEP (15 * MB_MINUTE)
#define WIDEST_OFFSET (14 * MB_HOUR)

static MbTime date_in(const MbZone *zone, MbTime time)
{
    MbCivil at = mb_zone_civil(zone, time);
    return mb_zone_instant(mb_zone_utc(),
                           (MbCivil){.year = at.year, .month = at.month, .day = at.day});
}

static bool is_today(MbTime date, MbQueryClock clock, const MbZone *zone)
{
    return date == clock.today || date == date_in(mb_zone_utc(), clock.now) ||
           date == date_in(zone, clock.now);
}

/*   The values                                                          The column is
 *   are all today's date: the session's, the model's or that of UTC     a load stamp
 *   all lie within the query's time, on the clocks of some one zone     a load stamp
 *   are anything else                                                   compared
 *
 * An engine may read its clock at any moment of the query, and a stamp may be cut to the minute. */
bool mb_is_load_stamp(MbNewTimes times, MbQueryClock clock, const MbZone *zone)
{
    if (times.least == times.greatest && is_today(times.least, clock, zone)) {
        return true;
    }
    MbWindow during = {clock.now - clock.duration - MB_MINUTE,
                       clock.now + clock.duration + 2 * MB_SECOND};
    int64_t widest = times.are_instants ? 0 : WIDEST_OFFSET;
    for (int64_t offset = -widest; offset <= widest; offset += OFFSET_STEP) {
        if (during.start + offset <= times.least && times.greatest < during.end + offset) {
            return true;
        }
    }
    return false;
}
