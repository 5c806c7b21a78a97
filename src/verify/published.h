/* --verify runs a model's audits over the batches that were published without them: those that
 * something else built, and those from before the audits were what they are now. */
#pragma once

#include "history.h"
#include "judging.h"

/* Comes after mb_inspector_count(), and fails as that does. */
bool mb_published_audit(MbInspector *inspector, GError **error);

/* Adds a finding if the audits now say something else of the window than the ledger does. */
void mb_published_judge(MbJudging *judging, const MbBuiltWindow *built);
