/* What a plan would read. `estimates` holds MbEstimate. */
#pragma once

#include "mbplan/plan/answers.h"
#include "mbplan/report/page.h"

#include <jansson.h>

typedef struct {
    int64_t bytes;
    int64_t unknown_models; /* Those that `bytes` leaves out. */
} MbEstimateTotal;

static inline MbEstimateTotal mb_estimates_total(const GArray *estimates)
{
    MbEstimateTotal total = {0};
    for (guint i = 0; i < estimates->len; i++) {
        int64_t bytes = g_array_index(estimates, MbEstimate, i).bytes;
        total.bytes += bytes != MB_UNKNOWN ? bytes : 0;
        total.unknown_models += bytes == MB_UNKNOWN;
    }
    return total;
}

void mb_estimates_print_text(const MbPage *page, const GArray *estimates);

/* {"bytes", "complete", "models": [{"model", "batches", "bytes", "error"}]} */
json_t *mb_estimates_json(const GArray *estimates);
