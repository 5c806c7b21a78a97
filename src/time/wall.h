/* Calendar arithmetic on what a clock shows, whatever its zone. */
#pragma once

#include "mbplan/time/instant.h"

/* A clock reading, as microseconds since it showed 1970-01-01 00:00. In UTC it is the instant. */
typedef int64_t MbWall;

/* Division that rounds down, also before 1970. `divisor` is positive. */
static inline int64_t mb_floor_div(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

static inline int64_t mb_floor_to(int64_t number, int64_t multiple)
{
    return mb_floor_div(number, multiple) * multiple;
}

static inline bool mb_time_is_infinite(MbTime time)
{
    return time <= MB_TIME_MIN || time >= MB_TIME_MAX;
}

MbWall mb_wall_from_civil(MbCivil civil);
MbCivil mb_wall_civil(MbWall wall);

/* Months are numbered from January of the year 0. */
int64_t mb_wall_month(MbWall wall);
MbWall mb_wall_month_start(int64_t month);

/* The last field that is written. */
typedef enum {
    MB_FIELD_YEAR,
    MB_FIELD_MONTH,
    MB_FIELD_DAY,
    MB_FIELD_HOUR,
    MB_FIELD_MINUTE,
    MB_FIELD_SECOND,
    MB_FIELD_MICROSECOND,
} MbField;

/* "2025-03-04T07:30", with `separator` between the date and the time. */
MbTimeText mb_wall_format(MbWall wall, MbField last, char separator);

/* The last field of the time of day that is not zero, and at least `least`. */
MbField mb_wall_last_field(MbWall wall, MbField least);
