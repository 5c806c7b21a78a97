/* Adoption, for `adopt` and for the models that --verify observes. */
#pragma once

#include "judging.h"

/* Asks for each batch of the inspection. */
bool mb_adopt_want(MbInspector *inspector, const MbInspection *inspection, GError **error);

/* An MbJudgeModel. */
bool mb_adopt_model(MbJudging *judging, GError **error);
