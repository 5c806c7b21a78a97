/* The files and variables that dbt makes a project's SQL from. */
#pragma once

#include "mbplan/project/project.h"

/* The paths of those files, from the project's folder. */
GPtrArray *mb_dbt_files(const MbProject *project, bool with_packages);

/* A hash of all of them, of the profile and the target, and of the environment variables that they
 * or dbt itself read. It reads every file, so it is not for commands that only read the ledger. */
char *mb_dbt_fingerprint(const MbProject *project);
