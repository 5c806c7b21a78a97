/* What the counts of a window say about it, from what it held then and what it holds now. */
#pragma once

#include "mbplan/judge/counted.h"

/* What a rebuild of a window would lose. */
typedef struct {
    MbLoss loss;
    char *note;           /* NULL without a loss. */
    GPtrArray *explained; /* The MbTable whose lost rows a parent's rebuild explains; or NULL. */
} MbLossFound;

static inline void mb_loss_found_clear(MbLossFound *found)
{
    g_clear_pointer(&found->note, g_free);
    g_clear_pointer(&found->explained, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbLossFound, mb_loss_found_clear)

typedef struct {
    MbEntry *finding;   /* The one to add; NULL if the ledger says as much already. */
    bool passed;        /* The window is finished, and nothing is amiss. */
    bool took_baseline; /* Of a count, a checksum or a load time that had none to be compared
                           with. */
} MbJudgement;

/* `counts` are of the measured window. */
MbJudgement mb_judge_built(const MbModel *model, const MbBuiltWindow *built,
                           const MbWindowCounts *counts, const MbLossFound *found);

/* A finding that makes `counts` the baseline of their part of a window that passed. */
MbEntry *mb_judge_baseline(const MbBuiltWindow *built, const MbWindowCounts *counts);

/* A finding of what a window that was never built would lose; or NULL if the ledger says as much.
 * `span` is NULL where the ledger has nothing. */
MbEntry *mb_judge_unbuilt(const MbReplayedSpan *span, const MbWindowCounts *counts,
                          const MbLossFound *found);
