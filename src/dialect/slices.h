/* The parts of a diff by slice. */
#pragma once

#include "mbplan/dialect/diff.h"

/* Appends c0 and `is_new` to the layer of values. */
void mb_slices_append_values(GString *query, const MbSqlDiff *diff);

/* Appends the last columns of a summary over `groups`, and the rest of that query. */
void mb_slices_end_summary(GString *query, const MbSqlDiff *diff, const char *groups);
