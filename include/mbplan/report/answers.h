/* The warehouse's answers to `check`, --verify, `adopt` and --estimate. `tables` holds
 * MbTableCheck, `inspections` MbInspection, and `estimates` MbEstimate. */
#pragma once

#include "mbplan/plan/answers.h"
#include "mbplan/report/document.h"

/* The text only marks the tables that have a problem; the caller reports those as errors. */
void mb_check_print_text(const MbPage *page, const MbSurvey *survey, const GArray *tables,
                         const GArray *incrementals);
void mb_check_print_json(const MbPage *page, const MbSurvey *survey, const GArray *tables,
                         const GArray *incrementals);

/* "Verified 2 of 3 models against the warehouse." */
char *mb_verified_summary(const GArray *inspections);

/* Says what was verified, how far back, and what was not. */
void mb_verified_print_text(const MbPage *page, const GArray *inspections);

/* The list "verified" of a JSON result. */
void mb_verified_write(MbDocument *document, const GArray *inspections);

/* The states that adoption counts, in the order in which they are shown. */
static const MbState mb_adopted_states[] = {MB_STATE_DONE, MB_STATE_EMPTY, MB_STATE_PARTIAL,
                                            MB_STATE_MISSING};

void mb_adopted_print_text(const MbPage *page, const GArray *inspections, const char *target);
void mb_adopted_print_json(const MbPage *page, const GArray *inspections, MbTime now,
                           const char *target);

typedef struct {
    int64_t bytes;
    int64_t unknown_models; /* Those that `bytes` leaves out. */
} MbEstimateTotal;

static inline MbEstimateTotal mb_estimates_total(const GArray *estimates)
{
    MbEstimateTotal total = {0};
    mb_foreach (const MbEstimate, estimate, estimates) {
        total.bytes += estimate->bytes != MB_UNKNOWN ? estimate->bytes : 0;
        total.unknown_models += estimate->bytes == MB_UNKNOWN;
    }
    return total;
}

void mb_estimates_print_text(const MbPage *page, const GArray *estimates);

/* {"bytes", "complete", "models": [{"model", "batches", "bytes", "error"}]} */
json_t *mb_estimates_json(const GArray *estimates);
