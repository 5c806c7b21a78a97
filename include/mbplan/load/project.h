/* Finds a project, and reads it through the front end that suits it: dbt's or the standalone one.
 * Every error here is MB_ERROR_INPUT. */
#pragma once

#include "mbplan/project/project.h"

/* The folder at or above `start` that holds a project file. */
char *mb_project_locate(const char *start, GError **error);

/* Relative times in settings count from `now`. */
MbProject *mb_project_open(const char *dir, const MbProjectOptions *options, MbTime now,
                           GError **error);
