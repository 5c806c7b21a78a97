/* Pieces of a full refresh's switch, for engines whose DDL cannot share a transaction with rows.
 * The table stays, so it can only gain columns. Each statement is safe to repeat. */
#pragma once

#include "traits.h"

/* Adds `columns` to `sql->into`. */
void mb_refill_add_columns(GPtrArray *statements, const MbSqlModel *sql, const GArray *columns);

/* Adds the model's new columns, then replaces every row that is not frozen with those of the quoted
 * table `staging`, by the dialect's replace_at_once. */
void mb_refill_at_once(GPtrArray *statements, const MbSqlModel *sql, const char *staging);
