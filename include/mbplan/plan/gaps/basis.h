/* What a verdict rests on: how far mbplan has looked and when, and what it has not looked at. */
#pragma once

#include "mbplan/plan/diff.h"
#include "mbplan/plan/gaps/gaps.h"

/* Each number counts surveyed models. */
typedef struct {
    int64_t counted;     /* Their tables have been compared with the ledger. */
    int64_t checksummed; /* Of those. */
    int64_t in_part;     /* Of those too. */
    MbTime checked_at;   /* The oldest of those comparisons. */

    MbCompared compared; /* By a diff. This one counts the batches of them all. */
    int64_t ignoring;    /* A diff has left out some of their columns. */
    int64_t differing; /* They have a batch that differs, but is no gap since it is within reach. */

    int64_t reading_whole;  /* They read a table whole, and no diff has looked at all of them. */
    int64_t reading_copy;   /* They read a table that may lag behind its own inputs. */
    int64_t reading_hidden; /* They read a view that cannot be counted by time. */
    int64_t waiting;        /* They have a batch that has ended, is waiting and is no gap yet. */
    int64_t accepted;       /* They have a hole that was accepted. */
    int64_t frozen;         /* They have batches before frozen_before. */
    int64_t in_doubt;       /* They have a notice, other than of an empty batch or a stamp. */
} MbBasis;

/* The model's batches that have ended and are waiting, but are no gaps yet. */
int64_t mb_count_waiting(const MbSurvey *survey, const MbModel *model);

MbBasis mb_basis_of(const MbSurvey *survey, const MbGaps *gaps);
