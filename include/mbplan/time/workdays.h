/* The days on which a model is expected to have rows: its `calendar`. All zero means every day. */
#pragma once

#include "mbplan/time/period.h"

typedef struct {
    unsigned days_off; /* A bit for each GDateWeekday. At least one day of the week is left. */
    GArray *holidays;  /* MbTime, in order: each date as its midnight in UTC. Or NULL. */
} MbWorkdays;

static inline bool mb_workdays_are_all(const MbWorkdays *workdays)
{
    return workdays->days_off == 0 && workdays->holidays == NULL;
}

GDateWeekday mb_weekday_of(const MbZone *zone, MbTime time);

/* Whether any of `window` lies in a working day of the zone. */
bool mb_workdays_overlap(const MbWorkdays *workdays, const MbZone *zone, MbWindow window);

/* mb_period_before() on a clock that stands still on the days off. */
MbTime mb_workdays_before(const MbWorkdays *workdays, MbPeriod period, const MbZone *zone,
                          MbTime time);
