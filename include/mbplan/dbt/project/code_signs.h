/* What the manifest tells of an incremental model's code, for those who have dbt compile it. */
#pragma once

#include "mbplan/project/aggregation.h"
#include "mbplan/project/project.h"

/* Each is a word in the model, its ephemeral parents or their macros that suggests so; or NULL. */
typedef struct {
    const char *names_batch;
    const char *sends_queries;
    const char *reads_catalog;
    const char *reads_invocation;
    bool names_this;
    bool names_incremental;
    bool has_hooks;
} MbCodeSigns;

MbCodeSigns mb_dbt_code_signs(const MbProject *project, const MbModel *model);

/* The most that the model's counted inputs do, with the views and plain tables that they come
 * from. Their counts do not show what the rows behind them have lost. */
MbAggregation mb_dbt_aggregation_of_inputs(const MbProject *project, const MbModel *model);

/* A table that a model's SQL names, by itself or through an ephemeral parent. */
typedef struct {
    char *spelled;          /* As dbt puts it in SQL. */
    const char *event_time; /* By which dbt filters it, which may be an expression; or NULL. */
    bool is_named_directly, is_in_ephemeral;
} MbNamedTable;

GArray *mb_dbt_named_tables(const MbProject *project, const MbModel *model);

/* All that the project's manifest says of the model that its compiled SQL must agree with. The
 * caller releases it. */
json_t *mb_dbt_identity(const MbProject *project, const MbModel *model);

/* The same by unique_id, for each incremental model of another manifest. */
json_t *mb_dbt_identities(const char *manifest, GError **error);
