/* The part of a plan that dbt builds, as commands for a shell. */
#pragma once

#include "mbplan/dbt/process/command.h"
#include "mbplan/plan/pasteable.h"

char *mb_pasteable_dbt(const MbInvocation *invocation, const MbDbtCall *call);

/* The one of `calls` that builds this run of the step; NULL if dbt must not be asked to. */
char *mb_pasteable_dbt_for(const MbInvocation *invocation, const GPtrArray *calls,
                           const MbStep *step, MbWindow window);

/* The commands for those of `calls` that dbt takes, in order. */
GStrv mb_pasteable_dbt_all(const MbInvocation *invocation, const GPtrArray *calls);
