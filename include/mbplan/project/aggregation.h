/* How a query makes its rows from those that it reads, as far as its words show. */
#pragma once

#include <stdbool.h>

/* In rising order of what a row may be made from. */
typedef enum {
    MB_AGGREGATION_NONE,
    MB_AGGREGATION_PICKS,   /* It keeps one row of several, such as the first for each key. */
    MB_AGGREGATION_GROUPS,  /* It has a GROUP BY. */
    MB_AGGREGATION_WINDOWS, /* It has a window function, which may reach any row. */
} MbAggregation;

MbAggregation mb_aggregation_of(const char *sql);

/* Whether it gives `column` as the least or greatest of several values. */
bool mb_aggregates_column(const char *sql, const char *column);
