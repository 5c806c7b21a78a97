/* A load stamp is a column that says when its row was built, so that no two builds agree in it. */
#pragma once

#include "mbplan/time/zone.h"

/* The warehouse's clock during one query. */
typedef struct {
    MbTime now;
    MbTime today;     /* The session's date, as its midnight in UTC. */
    int64_t duration; /* How long the query took. */
} MbQueryClock;

/* A column's new values. A date or a local time is given as if it were in UTC. */
typedef struct {
    MbTime least, greatest;
    bool are_instants; /* Otherwise they may be on the clocks of any zone. */
} MbNewTimes;

/* Whether they all fall at the time of the query. `zone` is the model's. */
bool mb_is_load_stamp(MbNewTimes times, MbQueryClock clock, const MbZone *zone);
