/* The queries of a model's audits and conditions. */
#pragma once

#include "mbplan/dialect/dialect.h"
#include "mbplan/project/gates.h"

/* An element of MbSqlModel.audited. */
typedef struct {
    MbWindow window;
    bool is_whole; /* It was built after the end of all that it reads. Else min_rows is skipped. */
} MbAuditedBatch;

/* Queries that audit those batches of `sql->into`. Each yields a row (bucket, count) for every
 * audit that finds fault with a batch, and none for the others. For min_rows, the count is of the
 * rows that are lacking. */
GPtrArray *mb_sql_audits(const MbSqlModel *sql);

/* Whether a bucket is one of those, which may share a tally with others. If so, it gives the index
 * of the batch and of the audit. */
bool mb_sql_audit_of_bucket(int64_t bucket, guint *batch, guint *audit);

/* One audit, only to be compiled. It is of the rows that the model's query yields for `batch` if
 * `sql->output` is known, and else of the table's. */
char *mb_sql_audit_to_compile(const MbSqlModel *sql, guint audit, MbWindow batch);

/* These two yield a row if the batch is ready, and if `table` has any in `window`. */
char *mb_sql_condition(const MbSqlModel *sql, const MbCondition *condition, MbWindow batch);
char *mb_sql_has_rows_in(const MbSqlModel *sql, const MbTable *table, MbWindow window);
