/* GDateTime allocates for every value and stops at the years 1 and 9999. Import converts several
 * times per line and grids reach past both ends, so the Gregorian calendar is counted here. */
#include "wall.h"

enum {
    DAYS_IN_4_YEARS = 1461,
    DAYS_IN_400_YEARS = 146097,
    DAYS_BEFORE_1970 = 719468, /* From 1 March of the year 0. */
};

MbWall mb_wall_month_start(int64_t month)
{
    /* In a year that starts in March the leap day comes last, and every five months have 153
     * days. */
    int64_t year = mb_floor_div(month - 2, 12);
    int64_t since_march = month - 2 - year * 12;
    int64_t leap_days = mb_floor_div(year, 4) - mb_floor_div(year, 100) + mb_floor_div(year, 400);
    return (year * 365 + leap_days + (since_march * 153 + 2) / 5 - DAYS_BEFORE_1970) * MB_DAY;
}

/* The inverse of the above, with the time of day left at 0. Within its cycle of 400 years a day is
 * a small number that is not negative, which makes the divisions cheap. */
static MbCivil date_of(MbWall wall)
{
    int64_t days = mb_floor_div(wall, MB_DAY) + DAYS_BEFORE_1970;
    int64_t cycle = mb_floor_div(days, DAYS_IN_400_YEARS);
    unsigned in_cycle = (unsigned)(days - cycle * DAYS_IN_400_YEARS);

    /* In quarters of a day all centuries are equally long, and so are all years of a century. */
    unsigned century = (4 * in_cycle + 3) / DAYS_IN_400_YEARS;
    unsigned in_century = (4 * in_cycle + 3) % DAYS_IN_400_YEARS / 4;
    unsigned year = (4 * in_century + 3) / DAYS_IN_4_YEARS;
    unsigned in_year = (4 * in_century + 3) % DAYS_IN_4_YEARS / 4;
    unsigned since_march = (5 * in_year + 2) / 153;
    return (MbCivil){
        .year = (int)(cycle * 400 + (century * 100 + year + (since_march + 2) / 12)),
        .month = (int)((since_march + 2) % 12 + 1),
        .day = (int)(in_year - (since_march * 153 + 2) / 5 + 1),
    };
}

int64_t mb_wall_month(MbWall wall)
{
    MbCivil date = date_of(wall);
    return (int64_t)date.year * 12 + date.month - 1;
}

MbWall mb_wall_from_civil(MbCivil civil)
{
    return mb_wall_month_start((int64_t)civil.year * 12 + civil.month - 1) +
           (civil.day - 1) * MB_DAY + civil.hour * MB_HOUR + civil.minute * MB_MINUTE +
           civil.second * MB_SECOND + civil.microsecond;
}

MbCivil mb_wall_civil(MbWall wall)
{
    MbCivil civil = date_of(wall);
    int64_t in_day = wall - mb_floor_to(wall, MB_DAY);
    int seconds = (int)(in_day / MB_SECOND);
    civil.hour = seconds / 3600;
    civil.minute = seconds / 60 % 60;
    civil.second = seconds % 60;
    civil.microsecond = (int)(in_day % MB_SECOND);
    return civil;
}

/* Writes the last `width` digits of `number`, at a tenth of the cost of printf. */
static char *put_digits(char *out, unsigned number, int width)
{
    for (int place = width - 1; place >= 0; place--, number /= 10) {
        out[place] = (char)('0' + number % 10);
    }
    return out + width;
}

MbTimeText mb_wall_format(MbWall wall, MbField last, char separator)
{
    MbCivil civil = mb_wall_civil(wall);
    const int after_year[] = {civil.month,  civil.day,    civil.hour,
                              civil.minute, civil.second, civil.microsecond};
    const char marks[] = {'-', '-', separator, ':', ':', '.'};
    MbTimeText written = {0};
    char *out = written.text;
    if (civil.year < 0) {
        *out++ = '-';
    }
    out = put_digits(out, (unsigned)ABS(civil.year), ABS(civil.year) > 9999 ? 5 : 4);
    for (size_t i = 0; i < last && i < G_N_ELEMENTS(marks); i++) {
        unsigned value = (unsigned)after_year[i];
        *out++ = marks[i];
        out = i + 1 == MB_FIELD_MICROSECOND ? put_digits(out, value, 6) : put_digits(out, value, 2);
    }
    return written;
}

MbField mb_wall_last_field(MbWall wall, MbField least)
{
    MbField last = wall % MB_SECOND != 0   ? MB_FIELD_MICROSECOND
                   : wall % MB_MINUTE != 0 ? MB_FIELD_SECOND
                   : wall % MB_HOUR != 0   ? MB_FIELD_MINUTE
                                           : MB_FIELD_HOUR;
    return MAX(last, least);
}

static MbTimeText format_utc(MbTime time, MbField last)
{
    MbTimeText iso = mb_wall_format(time, last, 'T');
    g_strlcat(iso.text, "Z", sizeof iso.text);
    return iso;
}

MbTimeText mb_time_iso(MbTime time)
{
    return format_utc(time, MB_FIELD_SECOND);
}

MbTimeText mb_time_iso_exact(MbTime time)
{
    return format_utc(time, mb_wall_last_field(time, MB_FIELD_SECOND));
}
