/* A diff by slice of time, as of a classic incremental model. */
#pragma once

#include "mbplan/dialect/diff/columns.h"

/* Its summary has a row for each slice of time with any rows, and these columns come last. */
enum {
    MB_SLICE_NUMBER,
    MB_SLICE_DUE,      /* The distinct rows that differ, and not just for being new. */
    MB_SLICE_REPLACED, /* Of those only in the table, the ones whose key has as many new rows. */
    MB_SLICE_MOVED,    /* Of those, the ones whose key differs in another slice too. */
    MB_SLICE_REPEATS,  /* The distinct rows that are only expected, and share their key. */
    MB_SLICE_SHARING,  /* The table's rows that share their key with another. */
    MB_SLICE_FIRST,    /* The first and last slice that must be replaced together with this. */
    MB_SLICE_LAST,
    MB_SLICE_COLUMNS,
};

/* When that slice starts. MB_TIME_MIN for that of the rows with no plausible event time. */
MbTime mb_sql_slice_start(const MbSqlModel *sql, int64_t slice);

/* Whether the event time is among the columns that are compared; and the model's `loaded_at`. */
bool mb_sql_diff_has_slices(const MbSqlDiff *diff);
bool mb_sql_diff_has_load_times(const MbSqlDiff *diff);
