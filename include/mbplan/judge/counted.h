/* A window that is to be judged: what it holds now, and what built it. */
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

/* Adjacent spans that hold the rows of one success, and that are counted together. */
typedef struct {
    MbWindow window;   /* What a finding would cover. */
    MbWindow measured; /* The window of the counts on record, which may have outlived part of it. */
    const MbReplayedSpan *span;
    bool was_late;      /* An earlier attempt here was found late. */
    bool is_one_to_one; /* The model is. */
    bool was_refreshed; /* By the attempt's run, so that no row can be left over from before. */
    MbTime dbt_ran_at;  /* As from mb_classic_last_run(). */
} MbBuiltWindow;
