/* The summary of a diff by slice. */
#pragma once

#include "mbplan/dialect/diff/slices.h"

/* Appends its last columns, and the rest of that query over `groups`. */
void mb_slices_end_summary(GString *query, const MbSqlDiff *diff, const char *groups);
