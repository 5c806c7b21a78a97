/* The parts of the template parser that have a file of their own. */
#pragma once

#include "cursor.h"

/* Reads what stands between {{ and }} and has a value at load: literals, var(), env_var(),
 * target.name and dbt's conversion filters. */
json_t *mb_expression_read(MbCursor *cursor, GError **error);

/* Fails because a template has grown past MB_MAX_FILE_BYTES. */
bool mb_fail_too_large(GError **error, MbPlace place);

/* An empty array of MbArgument. */
GArray *mb_arguments_new(void);

/* The MbArgument of a call, from its opening to its closing parenthesis. */
GArray *mb_arguments_read(MbCursor *cursor, GError **error);

/* Takes `arguments` as those of ref() or source(). The result borrows from them. */
MbReference mb_arguments_as_reference(const GArray *arguments, bool is_source);

/* Reads the name of a filter, such as `as_number`, and gives what that makes of `json`. */
json_t *mb_filter_apply(MbCursor *cursor, json_t *json, GError **error);

/* Appends `value` as Jinja prints it, which is as Python does: True, None, 1.0, ['a', 'b']. Stops
 * early once `out` is longer than MB_MAX_FILE_BYTES. */
void mb_print_as_jinja(json_t *value, GString *out);

/* Drops trailing semicolons and outer white space, and fills in `is_blank` and each slot's
 * `in_comment` and `needs_alias`. */
void mb_sql_text_finish(MbParsedSql *sql, MbSqlSyntax syntax);
