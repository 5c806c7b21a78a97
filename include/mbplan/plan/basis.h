/* What a verdict rests on: how far mbplan has looked and when, and what it has not looked at. */
#pragma once

#include "mbplan/plan/gaps.h"

/* Each number counts surveyed models. */
typedef struct {
    int64_t counted;     /* Their tables have been compared with the ledger. */
    int64_t checksummed; /* Of those. */
    int64_t in_part;     /* Of those too. */
    MbTime checked_at;   /* The oldest of those comparisons. */

    int64_t reading_whole; /* No count shows a change in a table that is read whole. */
    int64_t reading_copy;  /* They read a table that may lag behind its own inputs. */
    int64_t accepted;      /* They have a hole that was accepted. */
    int64_t frozen;        /* They have batches before frozen_before. */
    int64_t in_doubt;      /* They have a notice, other than of an empty batch. */
} MbBasis;

MbBasis mb_basis_of(const MbSurvey *survey, const MbGaps *gaps);
