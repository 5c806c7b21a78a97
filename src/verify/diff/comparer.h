/* What the parts of a comparer share. */
#pragma once

#include "mbplan/dialect/diff.h"
#include "mbplan/verify/comparer.h"

struct MbComparer {
    MbSqlModel sql;
    GArray *output;  /* Owns sql.output. */
    GArray *columns; /* MbDiffColumn */
    bool may_add_floats, may_have_stamps;
};

/* The batch as it is compared in the end, with its stamps left out and its floats tolerated. */
MbSqlDiff mb_comparer_sql(const MbComparer *comparer, const MbDifference *difference);

/* The names of the key's columns; none if there is no key, or if a part of it is left out. */
GStrv mb_comparer_key(const MbSqlDiff *sql);

/* Takes over `statements`. */
MbRows *mb_comparer_query(const MbComparer *comparer, MbReader *reader, GPtrArray *statements,
                          GError **error);
