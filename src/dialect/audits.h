/* Audits as a part of writing a window. All of these do nothing unless `sql->audited` is set. */
#pragma once

#include "dialect/write/write.h"

#include "mbplan/dialect/gates.h"

/* Where the rows to audit are: the table, once they are in it, or the stage that `write` reads. */
typedef enum {
    MB_AUDIT_TABLE,
    MB_AUDIT_STAGE,
} MbAuditedRows;

/* Adds queries like those of mb_sql_audits(). */
void mb_audits_add_queries(GPtrArray *queries, const MbSqlModel *sql, const MbWrite *write,
                           MbAuditedRows rows);

/* Takes over the tally of the stage, and adds what the audits find there. */
char *mb_audits_after_tally(const MbSqlModel *sql, const MbWrite *write, char *tally);

/* A condition on a table that holds such a tally: that the stage may be published. It also sees to
 * `refuses_only_strays`. NULL if there is nothing to ask. */
char *mb_audits_may_publish(const MbSqlModel *sql, const char *tally);

/* For a script: a statement for each audit of the one batch, which fails or shows a warning. */
void mb_audits_add_to_script(GPtrArray *statements, const MbSqlModel *sql, const MbWrite *write,
                             MbAuditedRows rows);
