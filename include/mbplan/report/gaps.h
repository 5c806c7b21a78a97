/* Gaps, notices and the commands that repair them. */
#pragma once

#include "mbplan/plan/pasteable.h"
#include "mbplan/report/page.h"

typedef struct {
    int64_t batches;
    int64_t models;
} MbGapTally;

/* How many batches are in a gap, and how many models have one. */
MbGapTally mb_gaps_tally(const MbGaps *gaps);

/* `repair_all` is the one command that repairs everything listed. */
void mb_gaps_print_text(const MbPage *page, const MbSurvey *survey, const MbGaps *gaps,
                        const MbInvocation *invocation, const char *repair_all);

/* `verified` holds MbInspection, or is NULL without --verify. */
void mb_gaps_print_json(const MbPage *page, const MbSurvey *survey, const MbGaps *gaps,
                        const GArray *verified, const MbInvocation *invocation);

/* Whether one command for all the gaps would work, and save typing. */
bool mb_gaps_share_repair(const MbSurvey *survey, const MbGaps *gaps);
