/* What stands between {{ and }} and has a value at load: literals, var(), env_var(), target.name
 * and dbt's conversion filters. */
#pragma once

#include "cursor.h"

json_t *mb_expression_read(MbCursor *cursor, GError **error);

/* Fails because a template has grown past MB_MAX_FILE_BYTES. */
bool mb_fail_too_large(GError **error, MbPlace place);

/* An empty array of MbArgument. */
GArray *mb_arguments_new(void);

/* The MbArgument of a call, from its opening to its closing parenthesis. */
GArray *mb_arguments_read(MbCursor *cursor, GError **error);

/* Takes `arguments` as those of ref() or source(). The result borrows from them. */
MbReference mb_arguments_as_reference(const GArray *arguments, bool is_source);
