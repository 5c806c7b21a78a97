/* What the counts of a window say about it, from what it held then and what it holds now. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/state/replay.h"

/* A window of a model, as it is now. */
typedef struct {
    MbWindow window;
    MbTime now;        /* The command's clock, which says whether the window has ended. */
    MbTime counted_at; /* The date of a finding. */
    bool table_is_gone;
    MbMeasure table;
    GArray *inputs;     /* MbInputCount */
    int64_t input_rows; /* In the window itself, without margins. */
} MbWindowCounts;

static inline void mb_window_counts_clear(MbWindowCounts *counts)
{
    g_clear_pointer(&counts->inputs, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbWindowCounts, mb_window_counts_clear)

/* Adjacent spans that one success decides, and that are counted together. */
typedef struct {
    MbWindow window;   /* What a finding would cover. */
    MbWindow measured; /* The window of the counts on record, which may have outlived part of it. */
    const MbReplayedSpan *span;
    bool was_late; /* An earlier attempt here was found late. */
} MbBuiltWindow;

/* The finding to add, or NULL if the ledger says as much already. `counts` are of the measured
 * window, and `explained` lists the MbTable whose lost rows a parent's rebuild explains. `passed`
 * is set if the window is finished and nothing is amiss. */
MbEntry *mb_judge_built(const MbModel *model, const MbBuiltWindow *built,
                        const MbWindowCounts *counts, GPtrArray *explained, bool *passed);

/* A finding that makes `counts` the baseline of their part of a window that passed. */
MbEntry *mb_judge_baseline(const MbBuiltWindow *built, const MbWindowCounts *counts);

/* The state that adoption gives a batch of which the ledger knows nothing. `before_hole` says that
 * no later batch has rows, up to the next missing one or up to the end. */
MbState mb_judge_unrecorded(const MbWindowCounts *counts, bool before_hole);
