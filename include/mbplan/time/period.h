/* Lengths of time as people write them: "3 days", "1 month". */
#pragma once

#include "mbplan/time/zone.h"

typedef enum {
    MB_UNIT_MINUTE,
    MB_UNIT_HOUR,
    MB_UNIT_DAY,
    MB_UNIT_WEEK,
    MB_UNIT_MONTH,
    MB_UNIT_QUARTER,
    MB_UNIT_YEAR,
} MbUnit;

typedef struct {
    int count; /* Never negative. */
    MbUnit unit;
} MbPeriod;

bool mb_period_parse(const char *text, MbPeriod *period, GError **error);

/* "1 day", "15 minutes" */
MbTimeText mb_period_format(MbPeriod period);

/* Minutes and hours are elapsed time. Days and longer follow the zone's calendar, and take the
 * start of a day to the start of a day. Past the years 1 to 9999 the result is clamped. */
MbTime mb_period_after(MbPeriod period, const MbZone *zone, MbTime time);
MbTime mb_period_before(MbPeriod period, const MbZone *zone, MbTime time);

/* How long a unit is on a wall clock. Exactly one of the two is set: months vary in length, and the
 * shorter units do not. */
typedef struct {
    int64_t microseconds;
    int64_t months;
} MbLength;

MbLength mb_unit_length(MbUnit unit);

/* The unit called `name`: "day", "Days", "d". */
bool mb_unit_find(const char *name, MbUnit *unit);

/* Time that elapses, as for a timeout: "90 seconds", "1.5h". False if it is none. */
bool mb_duration_parse(const char *text, int64_t *microseconds);
