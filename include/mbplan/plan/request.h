/* What a plan is made from, besides the survey. */
#pragma once

#include "mbplan/plan/range.h"

/* What the user asks for. */
typedef struct {
    bool backfill; /* Without a range it then repairs gaps, in place of the regular run. */
    MbRange range;
    bool only_gaps;
    bool full_refresh;
    bool catchup;
    bool has_lookback;
    int lookback;
    int coalesce; /* 0: each model's own setting. */
    bool newest_first;
    int64_t max_batches; /* 0: all. */
} MbRequest;

/* What the warehouse said of a model's table. */
typedef enum {
    MB_TABLE_UNASKED, /* Then a first build is assumed if the ledger holds no success. */
    MB_TABLE_PRESENT,
    MB_TABLE_ABSENT,
} MbPresence;
