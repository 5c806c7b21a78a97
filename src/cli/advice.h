/* What to do after a run. */
#pragma once

#include "context.h"

/* Gives the commands that pick up what `outcome` left unbuilt, and returns whether there were any.
 * `before` is the coverage that the run started from. Set the run's exit status first. */
bool mb_advise_resuming(const MbContext *context, const MbSurvey *before, const MbPlan *outcome,
                        bool interrupted);

/* Says so if the selected models still have gaps. */
void mb_advise_on_gaps(const MbContext *context, MbLedger *ledger);
