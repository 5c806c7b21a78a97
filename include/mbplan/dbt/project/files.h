/* The files and variables that dbt makes a project's SQL from. */
#pragma once

#include "mbplan/project/project.h"

/* The paths of those files, from the project's folder. */
GPtrArray *mb_dbt_files(const MbProject *project, bool with_packages);

/* A hash of all of them, of the profile and the target, and of the environment variables that they
 * or dbt itself read. It reads every file, so it is not for commands that only read the ledger. */
char *mb_dbt_fingerprint(const MbProject *project);

/* dbt parses a large project several times as fast if it has this file from the last time. */
#define MB_DBT_PARTIAL_PARSE "partial_parse.msgpack"

/* Removes that file from `folder` if it holds a secret: it has the values of the variables. */
void mb_dbt_drop_parse_with_secret(const MbProject *project, const char *folder);
