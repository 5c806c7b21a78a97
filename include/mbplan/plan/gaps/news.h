/* The gaps of today beside those of the last report. */
#pragma once

#include "mbplan/plan/gaps/gaps.h"

/* Time that a report showed as a gap. */
typedef struct {
    MbWindow window;
    MbTime first_reported;
} MbReported;

typedef struct {
    bool is_new;           /* Some of it was in no gap of the last report. */
    MbTime first_reported; /* Of its oldest part, which is now if all of it is new. */
} MbGapAge;

/* `before` holds one model's MbReported, in time order. */
MbGapAge mb_news_age(const GArray *before, MbWindow gap, MbTime now);

/* Appends to `repaired`, as MbBatches, what was reported at `reported_at` and has been rebuilt or
 * proved whole since. What is being rebuilt right now goes to `pending`, as MbReported, for the
 * next report to judge. Time that was accepted, or is no longer expected, goes nowhere. */
void mb_news_repaired(const MbSurvey *survey, const MbModel *model, const GArray *before,
                      MbTime reported_at, GArray *repaired, GArray *pending);

/* How long a batch takes: the median over the successes among `entries`, or MB_UNKNOWN. */
int64_t mb_news_usual_duration(const MbModel *model, const GPtrArray *entries);
