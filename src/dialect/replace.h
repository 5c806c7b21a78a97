/* Replacing a window when mbplan runs the SQL itself, and so needs a tally: a query that counts the
 * rows written to each batch, the stray rows, and the rows replaced. */
#pragma once

#include "write.h"

MbReplacement *mb_replacement_new(void);

/* The tally of `write->from`. `replaced` counts the rows replaced, and is what follows the bucket
 * in a SELECT, as in "count(*) FROM gone". NULL counts those that the window has in the table. */
char *mb_replace_tally(const MbSqlModel *sql, const MbWrite *write, const char *replaced);

/* A `write_and_tally` for engines whose temporary tables are cheap, and part of the transaction. */
void mb_replace_in_transaction(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write);
