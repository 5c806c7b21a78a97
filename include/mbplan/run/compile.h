/* Has dbt compile the models of a plan. */
#pragma once

#include "mbplan/plan/plan.h"
#include "mbplan/verify/compiler.h"

/* For a script, which has no use for classic models. It fails only if it is stopped. */
bool mb_plan_compile(MbCompiler *compiler, const MbProject *project, const MbPlan *plan,
                     GCancellable *stop, GError **error);
