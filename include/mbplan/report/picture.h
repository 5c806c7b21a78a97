/* The picture of all models by day. */
#pragma once

#include "mbplan/report/incidents.h"

typedef struct {
    const MbModel *model;
    MbSlice gaps;
    int64_t incidents;
    int64_t length; /* Of all its gaps together, in microseconds. */
} MbTrouble;

/* An MbTrouble for each model that has a gap. The worst is the one in the most incidents, and of
 * those the one with the most time in gaps. So a fault of a few models is not lost in an outage. */
GArray *mb_picture_order(const MbOverview *overview);

/* The picture as lines of text, for a fixed-width font. `caption` gets a heading for it. */
GStrv mb_picture_lines(const MbOverview *overview, char **caption);
