/* What a plan is made from, besides the survey. */
#pragma once

#include "mbplan/plan/range.h"
#include "mbplan/plan/survey.h"

/* What the user asks for. */
typedef struct {
    bool backfill; /* Without a range it then repairs gaps, in place of the regular run. */
    MbRange range;
    bool only_gaps;
    bool outdated; /* A repair also takes the batches that are outdated. */
    bool allow_shrink;
    bool downstream;    /* The plain tables that read what is built are rebuilt too. */
    bool is_for_script; /* No guard will stand between the plan and the tables. */

    /* With --children, the models that were selected. The others in the survey get only the batches
     * that these feed. Otherwise NULL. */
    GPtrArray *parents;

    /* Set for the second pass of a regular run, to the survey from before its first. The plan is
     * then of what has become stale since, and of what that feeds. */
    const MbSurvey *before;

    bool full_refresh;
    bool catchup;
    bool due;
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
    MB_TABLE_EMPTY, /* Present, with no rows and no history. */
    MB_TABLE_ABSENT,
} MbPresence;
