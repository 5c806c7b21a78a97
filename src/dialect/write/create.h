/* Creating tables. A model's table starts empty, unless it is a copy of a staging table. */
#pragma once

#include "dialect/traits.h"

typedef enum {
    MB_CREATE_OR_FAIL,
    MB_CREATE_IF_ABSENT,  /* Not for a copy. */
    MB_CREATE_OR_REPLACE, /* Only for a copy. */
} MbCreateMode;

void mb_create_schema(GPtrArray *statements, const MbSqlModel *sql);

/* Creates `sql->into` with the columns of the table `from`, or of the model's query. */
void mb_create_table(GPtrArray *statements, const MbSqlModel *sql, const char *from,
                     MbCreateMode mode);
void mb_create_for_query(GPtrArray *statements, const MbSqlModel *sql, MbWindow batch,
                         MbCreateMode mode);
void mb_create_index(GPtrArray *statements, const MbSqlModel *sql, MbCreateMode mode);

/* Gives `sql->into` the rows and columns of `from`, in one statement. */
void mb_create_copy(GPtrArray *statements, const MbSqlModel *sql, const char *from,
                    MbCreateMode mode);

/* Fills `scratch`, a name from mb_name_temporary(), with the rows of `query`. */
void mb_create_temporary(GPtrArray *statements, const MbDialect *dialect, const char *scratch,
                         const char *query);
