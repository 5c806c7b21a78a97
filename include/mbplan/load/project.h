/* Finds a project, and reads it through the front end that suits it: dbt's or the standalone one.
 * Every error here is MB_ERROR_INPUT. */
#pragma once

#include "mbplan/project/project.h"

/* The folder at or above `start` that holds a project file. */
char *mb_project_locate(const char *start, GError **error);

/* Relative times in settings count from `now`. */
MbProject *mb_project_open(const char *dir, const MbProjectOptions *options, MbTime now,
                           GError **error);

/* The ledger of the project in `dir`. `given` may be relative to that, or NULL for the usual one.
 */
char *mb_project_ledger_path(const char *dir, const char *given);
