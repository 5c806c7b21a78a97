/* Lists of MbGap, and the two that are found beside the gaps themselves. */
#pragma once

#include "mbplan/plan/batch_spans.h"
#include "mbplan/plan/gaps.h"

/* gap_list.c. Adding takes over the gap's detail, and joins neighbours of one kind. */
GArray *mb_gap_list_new(void);
void mb_gap_list_add(GArray *list, MbGap gap);
MbGap mb_gap_of(const MbModel *model, const MbCoverage *coverage, const MbBatchSpan *span);

/* For these two, `spans` are the model's MbBatchSpan in what may be written of the time `asked`. */

/* notices.c */
void mb_notices_add(GArray *list, const MbSurvey *survey, const MbModel *model, const GArray *spans,
                    MbWindow asked);

/* proposals.c */
GArray *mb_proposals_new(void);
void mb_proposals_add(MbGaps *gaps, const MbSurvey *survey, const MbModel *model,
                      const GArray *spans);
