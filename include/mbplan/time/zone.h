/* Time zones, and the step between instants and what a wall clock shows. */
#pragma once

#include "mbplan/time/instant.h"

/* Zones are immutable, shared between threads and live as long as the process. */
typedef struct MbZone MbZone;

const MbZone *mb_zone_utc(void);

/* An IANA name. NULL, with the nearest name suggested, for anything else. */
const MbZone *mb_zone_find(const char *name, GError **error);

const char *mb_zone_name(const MbZone *zone);

/* The date that the zone's clocks show, as days since 1970-01-01. */
int64_t mb_zone_day(const MbZone *zone, MbTime time);

MbCivil mb_zone_civil(const MbZone *zone, MbTime time);

/* The first instant at which the zone's clocks show `civil` or later. So a repeated time means
 * its first occurrence, and a skipped time the end of the skip. */
MbTime mb_zone_instant(const MbZone *zone, MbCivil civil);

/* For people: "2025-03-04" at the start of a day, else "2025-03-04 07:30", with seconds if there
 * are any, and with an offset where the wall time alone would be read as another instant.
 * mb_time_parse() in the same zone gives the second back. */
MbTimeText mb_zone_format(const MbZone *zone, MbTime time);
