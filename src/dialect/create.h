/* Creating tables. A model's starts empty, unless a full refresh has built its rows aside. */
#pragma once

#include "traits.h"

typedef enum {
    MB_CREATE_OR_FAIL,
    MB_CREATE_IF_ABSENT,
} MbCreateMode;

void mb_create_schema(GPtrArray *statements, const MbSqlModel *sql);

/* Creates `sql->into` with the columns of `from`, a table or a query in parentheses. */
void mb_create_table(GPtrArray *statements, const MbSqlModel *sql, const char *from,
                     MbCreateMode mode);
void mb_create_index(GPtrArray *statements, const MbSqlModel *sql, MbCreateMode mode);

/* Creates `sql->into` as a copy of `from`, and fails if it is there. */
void mb_create_copy(GPtrArray *statements, const MbSqlModel *sql, const char *from);

/* Puts the rows and columns of `from` in the place of `sql->into`, in one statement. */
void mb_create_or_replace(GPtrArray *statements, const MbSqlModel *sql, const char *from);

/* Fills `scratch`, a name from mb_name_temporary(), with the rows of `query`. */
void mb_create_temporary(GPtrArray *statements, const MbDialect *dialect, const char *scratch,
                         const char *query);
