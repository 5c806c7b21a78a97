/* The commands of dbt that carry out a plan, and the combinations that must never be run. */
#pragma once

#include "mbplan/plan/commands/calls.h"
#include "mbplan/plan/commands/pasteable.h"

/* The MbCallPlacer for dbt: one command serves the models that share a range and a grain. A step
 * that dbt must not be given has calls to itself, which only keep its place in the order. */
guint mb_dbt_calls_add(GPtrArray *calls, guint earliest, MbStep *step, MbWindow window);

/* With `with_between` it also rebuilds the tables in between, which dbt puts in their place. */
GStrv mb_dbt_call_argv(const MbCall *call, bool with_between, const MbInvocation *invocation);

/* Rebuilds the MbModel of unbatched `tables`. */
GStrv mb_dbt_tables_argv(const GPtrArray *tables, bool runs_tests, const MbInvocation *invocation);

/* Either of those as a line for a shell. */
char *mb_dbt_shell_command(GStrv argv, const MbInvocation *invocation);

/* A command with a range excludes these, whose tables dbt would replace with that range. */
#define MB_DBT_ALWAYS_REFRESHED "config.full_refresh:true"

/* For a dbt that builds in the project's folder. It turns off what mb_dbt_step_check() refuses, in
 * case dbt finds that in a .env which mbplan took it not to read. */
GStrv mb_dbt_environ_for_building(const MbProject *project);

/* MB_ERROR_REFUSED if handing the step to dbt, in this process's environment, would lose rows. */
bool mb_dbt_step_check(const MbStep *step, GError **error);

/* The variables that mb_dbt_step_check() looks at, as names separated by spaces. */
extern const char mb_dbt_hazardous_variables[];
