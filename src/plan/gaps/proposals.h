/* What to propose for each gap, so that the proposal ends it. */
#pragma once

#include "mbplan/plan/gaps/list.h"
#include "mbplan/plan/survey.h"

GArray *mb_proposals_new(void);

/* For the gaps among the model's MbBatchSpan. */
void mb_proposals_add(MbGaps *gaps, const MbSurvey *survey, const MbModel *model,
                      const GArray *spans);

/* Whether --direct may write the model, and all below it. */
bool mb_proposals_suit_direct(const MbSurvey *survey, const MbModel *model);
