/* The table of builders, and what is asked of them for a whole plan. */
#pragma once

#include "mbplan/run/builder.h"

const MbBuilder *mb_builder_of(const MbModel *model);

/* The command of a proposal; or, where that would build a tracked model, the record of a build. */
char *mb_builders_remedy(const MbInvocation *invocation, const MbProposal *proposal);

/* The MbCall that carry out the plan, each after all that it reads. */
GPtrArray *mb_builders_calls(const MbPlan *plan);

/* What --downstream adds after those, or NULL. */
char *mb_builders_downstream_command(const MbInvocation *invocation, const MbPlan *plan);

/* The plan's commands that are another program's, in order. */
GStrv mb_builders_foreign_commands(const MbInvocation *invocation, const MbPlan *plan,
                                   const GPtrArray *calls);
