/* Coverage as a calendar shows it: days and hours of the wall clock, each in its worst state. */
#pragma once

#include "mbplan/plan/batch_spans.h"

/* A state as a reader needs it, which includes whether to act. From best to worst. */
typedef enum {
    MB_MARK_NONE, /* No batch is expected. */
    MB_MARK_EMPTY,
    MB_MARK_DONE,
    MB_MARK_ACCEPTED,
    MB_MARK_FROZEN,  /* Not whole, and too old to be rewritten. */
    MB_MARK_PENDING, /* Not whole, and either not due or within a regular run's reach. */
    MB_MARK_RUNNING,
    MB_MARK_WAITING,

    /* The gaps. */
    MB_MARK_NO_ROWS,
    MB_MARK_SHRUNK,
    MB_MARK_OUTDATED,
    MB_MARK_PARTIAL,
    MB_MARK_STALE,
    MB_MARK_LATE,
    MB_MARK_DIFFERS,
    MB_MARK_TEST_FAILED,
    MB_MARK_OVERDUE, /* Waiting, and past its timeout. */
    MB_MARK_MISSING,
    MB_MARK_DRIFTED,
    MB_MARK_FAILED,
} MbMark;

#define MB_MARK_COUNT (MB_MARK_FAILED + 1)

static inline bool mb_mark_is_gap(MbMark mark)
{
    return mark >= MB_MARK_NO_ROWS;
}

/* The mark of a batch that is a gap in that state. */
MbMark mb_mark_of_gap(MbState state);

const char *mb_mark_name(MbMark mark);

/* One ASCII character: a capital for a gap, and for nothing else. */
char mb_mark_sign(MbMark mark);

/* A date in no particular zone, as days since 1970-01-01: see mb_zone_day(). */
typedef int64_t MbDay;

/* "2025-03-04" */
MbTimeText mb_calendar_label(MbDay day);

/* The first day of the week, or of the month, that holds `day`. */
MbDay mb_calendar_week(MbDay day, GDateWeekday week_start);
MbDay mb_calendar_month(MbDay day);

MbWindow mb_calendar_days(const MbZone *zone, MbDay first, int64_t count);

/* Empty for an hour that the clocks skip, and twice as long for one that they repeat. */
MbWindow mb_calendar_hour(const MbZone *zone, MbDay day, int hour);

typedef struct {
    MbMark mark;
    const MbBatchSpan *span; /* The earliest with that mark; NULL for MB_MARK_NONE. */
} MbCell;

/* The worst of the model's `spans` that overlap `window`. */
MbCell mb_calendar_cell(const MbModel *model, const GArray *spans, MbWindow window);
