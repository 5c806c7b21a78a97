/* Gaps, notices and the commands that repair them. */
#pragma once

#include "mbplan/plan/pasteable.h"
#include "mbplan/report/document.h"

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

/* The parts of that JSON, for the report to build on. `gaps` holds MbGap. */
json_t *mb_gap_json(const MbGap *gap);
json_t *mb_backfill_json(const MbBatches *batches, const MbInvocation *invocation);
void mb_gaps_write(MbDocument *document, const char *key, const GArray *gaps);

/* The project's own notices, such as a model that is left out, as the list "warnings". */
void mb_gaps_write_warnings(MbDocument *document, const MbProject *project);
