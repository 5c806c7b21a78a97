/* Every query is built from the same layers, each a subquery of the next:
 *
 *   sides    the table's rows and the expected ones, with `side` 1 and 0, in the table's types
 *   values   each value in a form that GROUP BY takes for equal only if it is
 *   snapped  only for a tolerance: an expected float that is near the table's becomes that one
 *   groups   each distinct row, with how often each side has it
 *
 * No layer is named twice, so the model's query runs once even on an engine that copies a CTE into
 * each place that names it. Columns are numbered from 1: vN is a value, cN its comparable form and
 * tN its text. A diff by slice also carries c0, the slice, and `is_new`. */
#pragma once

#include "dialect/write/write.h"

#include "mbplan/dialect/diff/columns.h"

#define MB_SURPLUS(more, less) "CASE WHEN " more " > " less " THEN " more " - " less " ELSE 0 END"

/* What the layers carry besides the comparable forms. */
typedef enum {
    MB_CARRY_NOTHING,
    MB_CARRY_TIMES,
    MB_CARRY_TEXTS,
} MbCarry;

/* The last layer, as what follows a FROM. It has `held` and `wanted`. */
char *mb_diff_groups(const MbSqlDiff *diff, MbCarry carry);

/* The comparable form of that column, as PARTITION BY takes it. */
char *mb_diff_partition_key(const MbSqlDiff *diff, guint number);

/* Appends the columns of a summary from MB_DIFF_NOW on. */
void mb_diff_append_times(GString *query, const MbSqlDiff *diff);

/* Frees `query`, which is over the groups. */
GPtrArray *mb_diff_statements(const MbSqlDiff *diff, GString *query);
