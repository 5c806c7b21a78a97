/* What a diff compares. */
#pragma once

#include "mbplan/dialect/dialect.h"

/* A column that a rebuild would write. */
typedef struct {
    char *name;
    char *type;       /* That it would be stored as. */
    bool is_in_table; /* Otherwise a rebuild would add it. */
    bool is_key;      /* It is part of a unique_key of which every column is compared. */
    bool may_be_time; /* It is not the event time, and its type can hold a time or a date. */
    bool is_instant;  /* It is a zoned time, in the query and in the table. */
    double tolerance; /* For a float: the share of its value that summing can shift. Else 0. */
} MbDiffColumn;

/* The MbDiffColumn of a model whose table and output are known, less those of diff_ignore. Fails
 * if none is left, or if on_schema_change would stop a rebuild. */
GArray *mb_sql_diff_columns(const MbSqlModel *sql, GError **error);

/* Whether the model's SQL calls something that adds numbers up, or that reads the clock. */
bool mb_sql_adds_up(const MbModel *model);
bool mb_sql_reads_clock(const MbModel *model);

typedef struct {
    const MbSqlModel *sql;
    const GArray *columns; /* MbDiffColumn */
    MbWindow batch;
    const char *const *left_out; /* The names of columns that are not compared. Or NULL. */
    bool tolerates;              /* Floats are equal within their tolerance. */

    /* For a classic incremental model. `batch` is then any window, or all time. */
    bool by_slice;
    MbTime new_from; /* A row that was loaded then or later is new. MB_TIME_MAX if none is. */
} MbSqlDiff;

/* They are numbered from 1. */
static inline const MbDiffColumn *mb_diff_column(const MbSqlDiff *diff, guint number)
{
    return &g_array_index(diff->columns, MbDiffColumn, number - 1);
}

bool mb_sql_diff_compares(const MbSqlDiff *diff, const MbDiffColumn *column);
