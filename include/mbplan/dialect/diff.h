/* The queries that compare one batch of a table with what its model's query gives now. Each is one
 * SELECT, so it reads one snapshot and writes nothing. The two sides are put together and grouped
 * by their values, which is exact: there is no hash that could collide. */
#pragma once

#include "mbplan/dialect/diff_columns.h"

/* The summary is one row, which starts with these counts. */
enum {
    MB_DIFF_ROWS,
    MB_DIFF_EXPECTED_ROWS,
    MB_DIFF_ONLY_IN_TABLE,
    MB_DIFF_COPIES, /* Of those, the ones that repeat a row which is expected. */

    /* With `wants_times`, more follow, all in seconds since 1970: the warehouse's time and date,
     * and then the least and the greatest new value of each column that `may_be_time`. The least
     * is NULL if any is. */
    MB_DIFF_NOW,
    MB_DIFF_TODAY,
    MB_DIFF_FIRST_TIME,
};

/* By slice, it has a row for each slice of time with any rows, and these columns come last. */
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

/* Each of these returns statements for one mb_conn_run(). */
GPtrArray *mb_sql_diff_summary(const MbSqlDiff *diff, bool wants_times);

/* Pairs the rows that are only in the table, copies apart, with those that are only expected. The
 * result has rows of (number, pairs). Number 0 counts the pairs that agree in the columns named by
 * `pair_by`, and number N those that also agree in the Nth of `columns`. By slice, the slice's
 * number comes third. */
GPtrArray *mb_sql_diff_pairs(const MbSqlDiff *diff, const char *const *pair_by);

/* The first `limit` distinct rows that differ, in the order of their key. Each has how often the
 * table has it and how often it is expected, a number that rows of one key share, and then each
 * column that is compared, as text. */
enum {
    MB_DIFF_ROW_IN_TABLE,
    MB_DIFF_ROW_EXPECTED,
    MB_DIFF_ROW_KEY,
    MB_DIFF_ROW_FIRST_VALUE,
};

GPtrArray *mb_sql_diff_rows(const MbSqlDiff *diff, int64_t limit);
