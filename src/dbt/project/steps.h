/* The steps of dbt's front end, in the order in which they are taken. */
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
