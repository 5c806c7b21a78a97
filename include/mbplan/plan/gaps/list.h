/* Gaps, notices and proposals, and the lists of them. */
#pragma once

#include "mbplan/judge/shrink.h"
#include "mbplan/plan/batch_spans.h"

/* A gap or a notice. */
typedef struct {
    const MbModel *model;
    MbWindow window;
    int64_t batches;
    const char *kind; /* A state's name, or for a notice a word such as "shrunk". */
    char *detail;
    MbTime since;  /* When it began to need attention, as far as the ledger can tell. */
    MbState state; /* Of a gap. */
} MbGap;

/* A gap's detail ends so if its later batches have other details. */
#define MB_GAP_HAS_OTHER_DETAILS " (first batch; history shows the others)"

static inline bool mb_gap_has_since(const MbGap *gap)
{
    return gap->since > MB_TIME_MIN && gap->since < MB_TIME_MAX;
}

/* Adjacent batches of one model. */
typedef struct {
    const MbModel *model;
    MbWindow window;
    int64_t count;
} MbBatches;

/* Appends to an array of MbBatches, or grows its last. */
void mb_batches_add(GArray *windows, const MbModel *model, MbWindow window);

/* What would end adjacent gaps of one model. A classic model's gaps are repaired together, so there
 * the window may hold more batches than are counted. */
typedef struct {
    MbBatches batches;
    MbRemedy remedy;
    char *why; /* Why a person must decide; NULL for a plain repair. */

    /* The model upstream whose repair would end them, if that is not among those surveyed. */
    const char *upstream;

    bool is_direct;      /* A repair through dbt would not end them. */
    bool follows_repair; /* One has been tried, and did not end them. */
    const char *vars;    /* These two as in MbRepairVars. */
    bool spares_children;
} MbProposal;

/* Each list is in dependency order, then by time. */
typedef struct {
    GArray *gaps;      /* MbGap */
    GArray *notices;   /* MbGap */
    GArray *backfills; /* MbProposal that lose nothing, and so can be run unread. */
    GArray *decisions; /* MbProposal that remove rows, or accept a hole. */
    GArray *waits;     /* MbProposal for the models that can only wait for an input. */
} MbGaps;

GArray *mb_gap_list_new(void);

/* Takes over the gap's detail, and joins neighbours of one kind. */
void mb_gap_list_add(GArray *list, MbGap gap);

/* Indexes into a list, from `first` up to but not including `end`. */
typedef struct {
    guint first, end;
} MbSlice;

/* The model's items that overlap `window`, in a list of MbGap or MbProposal that holds no notices.
 */
MbSlice mb_gap_list_within(const GArray *list, const MbModel *model, MbWindow window);

MbGap mb_gap_of(const MbModel *model, const MbCoverage *coverage, const MbBatchSpan *span);
