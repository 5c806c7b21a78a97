/* The one grouped query that counts a table's rows, with their latest load time and a hash, by
 * slices of event time that are fine enough to add up to any window that will be asked about. */
#pragma once

#include "mbplan/dialect/dialect.h"
#include "mbplan/time/windows.h"

/* The kinds of event time. The query takes each as if it were in UTC, so it is the caller who
 * converts its windows: with mb_sql_day() and mb_sql_local_time(). */
typedef enum {
    MB_COUNT_INSTANTS,
    MB_COUNT_DATES,
    MB_COUNT_LOCAL_TIMES,
} MbCountKind;

enum {
    MB_COUNT_KINDS = MB_COUNT_LOCAL_TIMES + 1
};

typedef struct {
    const MbDialect *dialect;
    const MbTable *table;
    MbKnownColumns *known_columns; /* Must know the table. */
    MbWindows *const *where;       /* By MbCountKind. */
    int64_t slice_seconds;
    bool hash;
    GStrv unique_key;   /* Or NULL. */
    bool is_one_window; /* Only the total of `where` will be read, so the text may be one row. */
} MbSqlRowCounts;

/* Each row of the result is (kind, number, rows, latest load in epoch milliseconds, hash sum,
 * oldest event time in epoch seconds). `number` counts slices from 1970, or days for dates. The
 * load and the hash are NULL if not measured. Hashes have 32 bits, so sums add up without overflow.
 * A table without an event time is all in slice 0.
 *
 * With MB_COUNT_KINDS added to its kind, a row is about the rows whose key repeats. `rows` is how
 * many of those are the second of their key, so it adds up to the number of keys. */
enum {
    MB_COUNT_COLUMNS = 6
};

bool mb_sql_can_hash(const MbDialect *dialect);

/* Statements for one mb_conn_run(). MB_ERROR_INPUT if a column that the project names is absent. */
GPtrArray *mb_sql_row_counts(const MbSqlRowCounts *counts, GError **error);

/* The same result as one value, which can be part of another statement: all of its numbers, with
 * spaces between them and "-" for NULL. Only where mb_sql_counts_while_writing(), and with no hash
 * and no key. */
char *mb_sql_row_counts_as_text(const MbSqlRowCounts *counts, GError **error);
