/* What a plan takes in a dbt project, besides the batches. */
#pragma once

#include "choice.h"
#include "mbplan/plan/plan.h"

/* Fills in the members of the step that are for dbt. Its batches must be listed. */
void mb_step_add_dbt_work(MbStep *step, const MbChooser *chooser);
