/* Gaps, notices and the commands that repair them. */
#pragma once

#include "mbplan/plan/commands/pasteable.h"
#include "mbplan/report/page.h"

/* The model's part of a list of MbGap, MbBatches, MbProposal or MbAdvice, which begins at `first`.
 */
MbSlice mb_slice_at(GArray *list, guint first, const MbModel *model);

typedef struct {
    int64_t batches;
    int64_t models;
} MbGapTally;

/* How many batches are in a gap, and how many models have one. */
MbGapTally mb_gaps_tally(const MbGaps *gaps);

/* `repair_all` is the one command that repairs everything listed. `diffs` is NULL but for `diff`,
 * and then has an MbModelDiff for each model. */
void mb_gaps_print_text(const MbPage *page, const MbSurvey *survey, const MbGaps *gaps,
                        const GArray *diffs, const MbInvocation *invocation,
                        const char *repair_all);

/* `verified` holds MbInspection, or is NULL without --verify. */
void mb_gaps_print_json(const MbPage *page, const MbSurvey *survey, const MbGaps *gaps,
                        const GArray *verified, const GArray *diffs,
                        const MbInvocation *invocation);

/* Whether one command for all the gaps would work, and save typing. */
bool mb_gaps_share_repair(const MbSurvey *survey, const MbGaps *gaps);

/* The words that introduce the command of mb_builders_remedy(). */
char *mb_gaps_remedy_lead(const MbProposal *proposal);

/* What a verdict rests on: "Row counts checked 2 hours ago; values never compared" and so on. */
char *mb_gaps_basis(const MbSurvey *survey, const MbGaps *gaps);

/* A line for each incremental model that is not watched, with the reason. */
void mb_unwatched_print_text(const MbPage *page, const MbProject *project);

/* What the one command for all of them repairs, as it follows "To repair". */
static inline const char *mb_gaps_them_all(const MbGaps *gaps)
{
    return gaps->decisions->len > 0 ? "all that need no decision" : "them all";
}
