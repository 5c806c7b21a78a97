/* SQL text, as far as mbplan understands it. */
#pragma once

#include "mbplan/template/template.h"

/* `text` without its comments, and with a space only where leaving it out would join two tokens.
 * Strings and quoted names stay as they are. Ledgers keep hashes of the result, so it must not
 * change between releases. */
char *mb_sql_text_compact(const char *text, MbSqlSyntax syntax);
