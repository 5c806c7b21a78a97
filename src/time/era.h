/* A zone as the rest of src/time sees it: a series of eras, each with one offset from UTC. */
#pragma once

#include "wall.h"

typedef struct MbZone {
    const char *name;
    GTimeZone *rules; /* NULL for UTC. */
    int last_era;
    /* GLib numbers the eras but keeps their starts to itself. Each is searched for when first
     * needed; threads that race store the same value. */
    _Atomic MbTime *era_starts;
} MbZone;

/* Keeps both arguments. */
MbZone *mb_zone_new(const char *name, GTimeZone *rules);

typedef struct {
    MbWindow window; /* The first era starts, and the last ends, beyond every MbTime in use. */
    int64_t offset;  /* Added to an instant in the window, it gives the wall clock. */
    int index;
} MbEra;

MbEra mb_era_at(const MbZone *zone, MbTime time);

/* For stepping to the neighbour of an era that has one. Cheaper than a search by time. */
MbEra mb_era_numbered(const MbZone *zone, int index);

MbWall mb_zone_wall(const MbZone *zone, MbTime time);

/* The first instant at which the zone's clocks show `wall` or later. */
MbTime mb_zone_reach(const MbZone *zone, MbWall wall);

/* mb_wall_format() of the zone's clock, with the offset if the reading is a repeat. */
MbTimeText mb_zone_format_clock(const MbZone *zone, MbTime time, MbField least, char separator);
