/* How the nightly report is arranged, whatever its format: in a section for each model, and as a
 * list of blocks of prose in reading order. */
#pragma once

#include "mbplan/report/blocks.h"
#include "mbplan/report/gaps.h"
#include "mbplan/report/nightly.h"

/* One model's part of each of the report's lists. */
typedef struct {
    const MbModel *model;
    MbSlice gaps, backfills, decisions, waits, notices, repaired, advice;
} MbSection;

/* An MbSection for each of the survey's models, in their order. */
GArray *mb_outline_sections(const MbReport *report);

/* MbBlock: the verdict, the overview, the models with gaps (those with new ones first), then all
 * the rest. */
GArray *mb_outline(const MbNightly *nightly);
