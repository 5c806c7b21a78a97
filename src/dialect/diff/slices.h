/* The parts of a diff by slice. */
#pragma once

#include "mbplan/dialect/diff/slices.h"

/* Appends c0 and `is_new` to the layer of values. */
void mb_slices_append_values(GString *query, const MbSqlDiff *diff);
