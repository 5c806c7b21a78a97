/* Instants and windows. Nothing in src/time reads the clock. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Microseconds since 1970-01-01T00:00:00Z. */
typedef int64_t MbTime;

#define MB_SECOND INT64_C(1000000)
#define MB_MINUTE (60 * MB_SECOND)
#define MB_HOUR (60 * MB_MINUTE)
#define MB_DAY (24 * MB_HOUR)

/* Before and after every real time, with room left for arithmetic. Grids and periods map each
 * to itself, and neither can be printed. */
#define MB_TIME_MIN (-(INT64_C(1) << 60))
#define MB_TIME_MAX (INT64_C(1) << 60)

/* Half-open: [start, end). Empty when end <= start. */
typedef struct {
    MbTime start;
    MbTime end;
} MbWindow;

#define MB_ALL_TIME ((MbWindow){MB_TIME_MIN, MB_TIME_MAX})

static inline bool mb_window_is_empty(MbWindow window)
{
    return window.end <= window.start;
}

/* In microseconds; 0 for an empty window. */
static inline int64_t mb_window_length(MbWindow window)
{
    return MAX(window.end - window.start, 0);
}

static inline bool mb_window_equal(MbWindow a, MbWindow b)
{
    return a.start == b.start && a.end == b.end;
}

static inline MbWindow mb_window_intersect(MbWindow a, MbWindow b)
{
    return (MbWindow){MAX(a.start, b.start), MIN(a.end, b.end)};
}

static inline bool mb_window_overlaps(MbWindow a, MbWindow b)
{
    return !mb_window_is_empty(mb_window_intersect(a, b));
}

/* The smallest window that holds both. An empty window adds nothing. */
static inline MbWindow mb_window_hull(MbWindow a, MbWindow b)
{
    if (mb_window_is_empty(a) || mb_window_is_empty(b)) {
        return mb_window_is_empty(a) ? b : a;
    }
    return (MbWindow){MIN(a.start, b.start), MAX(a.end, b.end)};
}

/* A date and a time of day, as a calendar and a clock show them. */
typedef struct {
    int year, month, day, hour, minute, second, microsecond;
} MbCivil;

/* A time as text, returned by value: printf("%s", mb_time_iso(t).text). */
typedef struct {
    char text[48];
} MbTimeText;

/* "2025-03-04T00:00:00Z", rounded down to the second. */
MbTimeText mb_time_iso(MbTime time);

/* The same, with the fraction of a second if there is one. */
MbTimeText mb_time_iso_exact(MbTime time);
