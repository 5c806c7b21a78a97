/* What the readers of dbt's log and of its run results must agree on, so that one invocation makes
 * the same entries whichever way it arrives. */
#pragma once

#include "mbplan/dbt/artifacts/events.h"

typedef struct {
    const MbProject *project;
    MbDbtSink sink;
    MbRemarkSink remark; /* Or NULL. */
    void *context;
} MbCreditor;

/* One model in one invocation. */
typedef struct {
    const MbModel *model;
    const char *invocation_id;
    MbDbtFlags flags;
    MbTime as_of;
    const char *checksum; /* Or NULL. */
} MbDbtBuild;

/* From dbt's `invocation_command`, which may be NULL. It shows no environment variables. */
MbDbtFlags mb_dbt_flags_parse(const char *command);

/* False unless `text`, which may be NULL, is a time. */
bool mb_dbt_time(const char *text, MbTime *time);

/* Whether two names of tables differ in their quoting at most. NULL equals nothing. */
bool mb_dbt_same_name(const char *a, const char *b);

void mb_credit_remark(const MbCreditor *creditor, MbRemark remark, const char *subject);

/* The batched model with this id, or NULL. */
const MbModel *mb_credit_model(const MbCreditor *creditor, const char *unique_id);

/* Whether `relation_name` is the model's table on this target. It remarks on any other. */
bool mb_credit_is_ours(const MbCreditor *creditor, const MbModel *model, const char *relation_name);

/* The model's config decides, and then the flag. */
bool mb_build_is_refresh(const MbDbtBuild *build);

MbEntry *mb_build_entry(const MbDbtBuild *build, MbWindow window, MbEntryStatus status);

/* Hands a batch to the sink, unless its window is empty. A trial's success becomes a failure. */
bool mb_credit_batch(const MbCreditor *creditor, const MbDbtBuild *build, MbEntry *entry,
                     GError **error);

/* Hands the sink the void of a build from scratch, ranked just before `started`. It is `regular`
 * if nobody asked for that. */
bool mb_credit_void(const MbCreditor *creditor, const MbDbtBuild *build, MbTime started,
                    GError **error);
