/* How many of a step's tasks to record together. Commits, in the ledger and in the warehouse, are
 * a quarter of the time of a batch that takes a few milliseconds. For a slower batch they do not
 * matter, and it is better to record its outcome at once. */
#pragma once

#include "mbplan/run/schedule.h"

enum {
    MB_MOST_TOGETHER = 32
};

/* It starts as all zeros. */
typedef struct {
    const MbStep *step;
    guint quick_tasks; /* How many in a row have been quick. */
    int64_t duration;  /* That the next may take, in microseconds. */
} MbPace;

/* Takes note of a task that is over. */
void mb_pace_note(MbPace *pace, const MbTask *task);

/* How many tasks to take together, starting with `task`. */
guint mb_pace_together(const MbPace *pace, const MbTask *task);
