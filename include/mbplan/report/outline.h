/* How the nightly report is arranged, whatever its format: in a section for each model, and as a
 * list of blocks of prose in reading order. */
#pragma once

#include "mbplan/report/gaps.h"
#include "mbplan/report/nightly.h"

/* One model's part of each of the report's lists. */
typedef struct {
    const MbModel *model;
    MbSlice gaps, backfills, decisions, waits, notices, repaired, advice;
} MbSection;

/* An MbSection for each of the survey's models, in their order. */
GArray *mb_outline_sections(const MbReport *report);

typedef enum {
    MB_BLOCK_TITLE,
    MB_BLOCK_HEADING,
    MB_BLOCK_GAP,  /* `label` is its kind and age. */
    MB_BLOCK_ITEM, /* `label` is a model's name. */
    MB_BLOCK_SENTENCE,
    MB_BLOCK_COMMAND,
} MbBlockKind;

/* Its strings are plain text on one line, which each format must escape. */
typedef struct {
    MbBlockKind kind;
    MbTone tone;
    char *label; /* Or NULL. */
    char *text;
} MbBlock;

/* MbBlock: the verdict, the models with gaps (those with new ones first), then all the rest. */
GArray *mb_outline(const MbNightly *nightly);
