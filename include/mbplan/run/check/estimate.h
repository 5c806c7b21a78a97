/* Prices a plan by dry run. Nothing is run, and nothing is written. */
#pragma once

#include "mbplan/plan/answers.h"

/* An MbEstimate for each step. `coalesce` is the request's. MB_ERROR_INPUT for a target that has no
 * dry run. */
GArray *mb_estimate(const MbProject *project, const MbPlan *plan, int coalesce, GError **error);
