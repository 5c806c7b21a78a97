/* The steps of dbt's front end, each in a file of its own, and what they share. */
#pragma once

#include "setup.h"

/* Finds the profile and chooses among its targets. A profile that is missing or unusable is no
 * error: it becomes the target's `obstacle`. */
bool mb_dbt_read_profile(MbProject *project, const MbProjectOptions *options, GError **error);

/* Fails if the manifest is another project's. If it is another target's, that becomes the project's
 * `wrong_target`. If it is out of date, that becomes a notice. */
bool mb_dbt_check_manifest(MbProject *project, GError **error);

/* As in MbFrontEnd. */
bool mb_dbt_read_nodes(MbProject *project, GError **error);
bool mb_dbt_resolve(const MbProject *project, MbNode *node, GError **error);
bool mb_dbt_leave_out(const MbProject *project, MbNode *node, const GError *cause);

/* Whether a setting in dbt's config belongs in a node's `decided`. */
bool mb_dbt_decides(const char *setting);

/* Reads a microbatch model's raw code. `json` is its node in the digest, and `parents` are the
 * digest's nodes for its dependencies. */
void mb_dbt_code_read(const MbProject *project, MbNode *node, const json_t *json,
                      const GPtrArray *parents);

/* Drops the node's SQL and hooks, so that only dbt can render them. The first reason is kept. */
void mb_dbt_refuse_sql(MbNode *node, const char *format, ...) G_GNUC_PRINTF(2, 3);
