/* What to ask an engine about, to learn how much a batch would read. */
#pragma once

#include "mbplan/dialect/dialect.h"

/* Single statements that together read what replacing `window` would. The table is left out unless
 * its columns are known. A repair counts its rows before it writes them. */
GPtrArray *mb_sql_priced(const MbSqlModel *sql, MbWindow window, bool is_repair);
