/* Looks at a project's tables as a run would, and writes nothing. */
#pragma once

#include "mbplan/plan/answers.h"
#include "mbplan/verify/compiler.h"
#include "mbplan/verify/options.h"

/* An MbTableCheck for each selected model and each table that they read. NULL if the warehouse
 * cannot be reached. `target_flags` is as in MbRunOptions. */
GArray *mb_check_tables(const MbSurvey *survey, const char *target_flags, GError **error);

/* An MbIncrementalCheck for each selected model of a project that offers its classic ones, and with
 * `unwatched` for the others too. It has dbt compile what needs that, and may look tables up. */
GArray *mb_check_incrementals(const MbInspectOptions *options, MbCompiler *compiler, bool unwatched,
                              bool may_look);

/* Fails with MB_ERROR_INPUT at the first command in a `wait_for` that could not run. */
bool mb_check_commands(const MbSurvey *survey, GError **error);
