/* When each part of a model's time was last compared by a diff, whatever came of that. */
#pragma once

#include "mbplan/base/array.h"
#include "mbplan/time/instant.h"

typedef struct {
    MbWindow window;
    MbTime at;
} MbComparedSpan;

/* An array of them is in time order, and they do not overlap. */
GArray *mb_compared_new(void);

/* Lays `span` over what is there. Neighbours with the same time become one. */
void mb_compared_put(GArray *spans, MbComparedSpan span);

/* While there are more than `most`, joins neighbours, which take the older time. Of spans
 * that do not touch it keeps ten times as many, and forgets the oldest. */
void mb_compared_limit(GArray *spans, guint most);

/* MB_TIME_MIN if there are none. */
MbTime mb_compared_latest(const GArray *spans);
