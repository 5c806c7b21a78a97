/* The `dbt run` commands that carry out a plan, and the combinations that must never be run. */
#pragma once

#include "mbplan/plan/plan.h"

/* One command, for models that share a range and a grain. */
typedef struct {
    GPtrArray *steps; /* MbStep, in dependency order. */
    MbWindow window;  /* Empty for no range: dbt then builds from each model's begin. */
} MbDbtCall;

/* An array that owns its MbDbtCall. */
GPtrArray *mb_dbt_calls_new(void);

/* Has `window` of the step built by the first call from the index `earliest` on that can take it,
 * or else by a new last one. Returns the index of that call. */
guint mb_dbt_calls_add(GPtrArray *calls, guint earliest, MbStep *step, MbWindow window);

/* The calls that cover the plan, each after all that it reads. A step that dbt does not build, or
 * must not be asked to, has calls to itself, which only keep its place in the order. */
GPtrArray *mb_dbt_calls_cover(const MbPlan *plan);

/* `threads` 0 leaves that to dbt. `allow_create` is for the guard package. */
GStrv mb_dbt_call_argv(const MbDbtCall *call, const MbDbtProject *dbt, const char *target,
                       int threads, bool allow_create);

/* MB_ERROR_REFUSED if handing the step to dbt, in this process's environment, would lose rows. */
bool mb_dbt_step_check(const MbStep *step, GError **error);

/* Whether dbt builds the step, and may be asked to. */
bool mb_dbt_takes(const MbStep *step);

/* The variables that mb_dbt_step_check() looks at, as names separated by spaces. */
char *mb_dbt_hazardous_variables(void);
