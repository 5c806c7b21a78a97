/* The queries that compare one batch of a table with what its model's query gives now. Each is one
 * SELECT, so it reads one snapshot and writes nothing. The two sides are put together and grouped
 * by their values, which is exact: there is no hash that could collide. */
#pragma once

#include "mbplan/dialect/diff/slices.h"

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
