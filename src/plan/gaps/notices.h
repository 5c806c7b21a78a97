/* What is worth knowing about a model's batches, and is no gap. */
#pragma once

#include "mbplan/plan/gaps/list.h"
#include "mbplan/plan/survey.h"

/* `spans` are the model's MbBatchSpan in what may be written of the time `asked`. */
void mb_notices_add(GArray *list, const MbSurvey *survey, const MbModel *model, const GArray *spans,
                    MbWindow asked);
