/* What the parts of a comparer share. */
#pragma once

#include "mbplan/dialect/diff/diff.h"
#include "mbplan/verify/comparer.h"

struct MbComparer {
    MbSqlModel sql;
    GArray *output;  /* Owns sql.output. */
    GArray *columns; /* MbDiffColumn */
    bool may_add_floats, may_have_stamps;

    /* Set only in a copy, by slices.c. The last summary is then kept. */
    MbRows **summary_by_slice;
    MbTime new_from; /* As in MbSqlDiff. */
};

/* The batch as it is compared in the end, with its stamps left out and its floats tolerated. */
MbSqlDiff mb_comparer_sql(const MbComparer *comparer, const MbDifference *difference);

/* The names of the key's columns; none if there is no key, or if a part of it is left out. */
GStrv mb_comparer_key(const MbSqlDiff *sql);

/* Takes over `statements`. */
MbRows *mb_comparer_query(const MbComparer *comparer, MbReader *reader, GPtrArray *statements,
                          GError **error);

/* Fills in the counts and the load stamps of `difference`. By slice, those are the totals. */
bool mb_comparer_count(const MbComparer *comparer, MbReader *reader, MbDifference *difference,
                       GError **error);

/* Adds the counts in that row of a summary. */
bool mb_comparer_add_counts(const MbRows *summary, guint row, MbDifference *difference,
                            GError **error);

/* The columns in which some pairs do not agree. `pairs` is by the numbers of mb_sql_diff_pairs().
 */
GStrv mb_comparer_differing(const MbComparer *comparer, const int64_t *pairs);
