/* The `dbt run` commands that carry out a plan, and the combinations that must never be run. */
#pragma once

#include "mbplan/plan/calls.h"

/* The MbCallPlacer for dbt: one command serves the models that share a range and a grain. A step
 * that dbt must not be given has calls to itself, which only keep its place in the order. */
guint mb_dbt_calls_add(GPtrArray *calls, guint earliest, MbStep *step, MbWindow window);

/* `threads` 0 leaves that to dbt. `allow_create` is for the guard package. */
GStrv mb_dbt_call_argv(const MbCall *call, const MbDbtProject *dbt, const char *target, int threads,
                       bool allow_create);

/* MB_ERROR_REFUSED if handing the step to dbt, in this process's environment, would lose rows. */
bool mb_dbt_step_check(const MbStep *step, GError **error);

/* The variables that mb_dbt_step_check() looks at, as names separated by spaces. */
extern const char mb_dbt_hazardous_variables[];
