/* The one grouped query that counts a table's rows, with their latest load time and a hash, by
 * slices of event time that are fine enough to add up to any window that will be asked about. */
#pragma once

#include "mbplan/dialect/dialect.h"
#include "mbplan/time/windows.h"

typedef struct {
    const MbDialect *dialect;
    const MbTable *table;
    MbKnownColumns *known_columns; /* Must know the table. */
    const MbWindows *where;        /* Dates count as days of UTC here. */
    int64_t slice_seconds;
    bool hash;
    GStrv unique_key; /* Or NULL. */
} MbSqlRowCounts;

/* Each row of the result is (kind, number, rows, latest load in epoch milliseconds, hash sum).
 * The last two are NULL if not measured. Hashes have 32 bits, so sums add up without overflow. */
typedef enum {
    MB_COUNT_SLICE,         /* `number` counts slices from 1970. */
    MB_COUNT_DAY,           /* Values that are dates; `number` counts days from 1970. */
    MB_COUNT_REPEATED_KEYS, /* One row, whose `rows` is how many keys repeat. */
} MbCountKind;

/* Statements for one mb_conn_run(). MB_ERROR_INPUT if a column that the project names is absent. */
GPtrArray *mb_sql_row_counts(const MbSqlRowCounts *counts, GError **error);
