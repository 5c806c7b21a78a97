/* SQL that changes a table as a whole: its columns, or all of its rows at once. Each list of
 * statements is one transaction where the engine has them. */
#pragma once

#include "mbplan/dialect/dialect.h"

/* How the model's output differs from its table. Each is an array of MbColumn. */
typedef struct {
    GArray *added;
    GArray *removed;
    GArray *retyped; /* With the new type. */
} MbColumnChanges;

/* Both the table's columns and the output must be known. */
MbColumnChanges mb_sql_column_changes(const MbSqlModel *sql);
void mb_column_changes_clear(MbColumnChanges *changes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbColumnChanges, mb_column_changes_clear)

GPtrArray *mb_sql_alter(const MbSqlModel *sql, const MbColumnChanges *changes);

/* Copies the frozen rows to the staging table `sql->into`, for a model that reads `this`. */
GPtrArray *mb_sql_copy_frozen(const MbSqlModel *sql);

/* Gives the model's table the rows and columns of the staging table `sql->into`. Frozen rows stay
 * as they are. If the model's table is not among the known ones it is created, by a statement that
 * fails if it is there after all. Either `prepare` opens a transaction and `apply` commits it, or
 * `apply` does everything and is safe to repeat. There is no tally. */
MbReplacement *mb_sql_switch(const MbSqlModel *sql);

/* Whether the switch drops the staging table, in its transaction. */
bool mb_sql_switch_drops_staging(const MbDialect *dialect);

GPtrArray *mb_sql_drop(const MbDialect *dialect, const MbRelation *staging);

/* "new: a; gone: b". Empty if nothing changes. */
char *mb_column_changes_describe(const MbColumnChanges *changes);
