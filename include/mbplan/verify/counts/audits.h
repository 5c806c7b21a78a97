/* What a model's audits find in some of its batches, and the questions that find it. */
#pragma once

#include "mbplan/dialect/gates.h"
#include "mbplan/state/entry.h"
#include "mbplan/verify/reader/questions.h"

typedef struct {
    const MbModel *model;
    GArray *batches; /* MbAuditedBatch, in time order. It suits MbSqlModel.audited. */
    GArray *faults;  /* Private. */
    GError *failure; /* It owns this, which is for a caller to pass to mb_ask_audits(). */
} MbAudited;

/* NULL for a model without audits. It has no batches yet. */
MbAudited *mb_audited_new(const MbModel *model);
void mb_audited_free(MbAudited *audited);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbAudited, mb_audited_free)

/* The same, with the window of each of `entries` as a batch. */
MbAudited *mb_audited_of_entries(const MbModel *model, const GPtrArray *entries);

/* Adds the batch that follows the others. */
void mb_audited_add(MbAudited *audited, MbWindow batch, bool is_whole);

/* Forgets what was found, for another try. It accepts NULL, as the next three do. */
void mb_audited_reset(MbAudited *audited);

/* Takes the rows of a query from mb_sql_audits(), or those among a tally. */
bool mb_audited_take(MbAudited *audited, const MbRows *rows, GError **error);

/* Fails with MB_ERROR_WAREHOUSE if an audit has failed. `outcome` ends the message. */
bool mb_audited_check(const MbAudited *audited, const char *outcome, GError **error);

/* Notes in each of `entries` that its batch has passed, and any warnings. */
void mb_audited_pass(const MbAudited *audited, GPtrArray *entries);

/* What the audits that fail, or else those that only warn, have found in the batch that holds
 * `time`: "audit unique(id) found 2 values that repeat". NULL if nothing. */
char *mb_audited_describe(const MbAudited *audited, MbTime time, bool warnings);

/* Audits the batches as they are in the table, whose columns `sql` must know. */
void mb_ask_audits(MbReader *reader, MbSqlModel sql, MbAudited *audited, GError **error);

/* Has the warehouse compile one audit, as mb_sql_audit_to_compile() says. An error names the audit
 * and its place. */
void mb_ask_to_compile_audit(MbReader *reader, const MbSqlModel *sql, guint index, MbWindow batch,
                             GError **error);
