/* The little that mbplan must understand of a user's SQL: where its strings and comments are,
 * where it ends, and whether an input has an alias. */
#pragma once

#include "mbplan/template/template.h"

/* Drops trailing semicolons and outer white space, and fills in `is_blank` and each slot's
 * `in_comment` and `needs_alias`. */
void mb_sql_text_finish(MbParsedSql *sql, MbSqlSyntax syntax);
