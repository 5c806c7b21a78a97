/* Making room for longer text. Only a driver whose tables keep the lengths of the query that made
 * them reports any, so elsewhere there is never anything to do. */
#pragma once

#include "mbplan/dialect/quoting.h"

/* Statements that make each of `columns`, which `table` has, as long as its namesake in `incoming`.
 * None is ever made shorter. They cannot be part of a transaction. */
GPtrArray *mb_sql_widen(const MbDialect *dialect, const MbRelation *table, const GArray *columns,
                        const GArray *incoming);
