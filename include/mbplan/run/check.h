/* Looks at a project's tables as a run would, and writes nothing. */
#pragma once

#include "mbplan/plan/answers.h"

/* An MbTableCheck for each selected model and each table that they read. NULL if the warehouse
 * cannot be reached. `target_flags` is as in MbRunOptions. */
GArray *mb_check_tables(const MbSurvey *survey, const char *target_flags, GError **error);
