/* Coverage seen through a model's batches. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/state/coverage.h"

/* Adjacent whole batches that are in one state for one reason. */
typedef struct {
    MbWindow window;
    MbState state;
    bool is_gap;
    const MbSpan *cause; /* The part that gave the state; NULL when missing. */
} MbBatchSpan;

/* The MbBatchSpan that tile the batches of `window`, in time order, at a cost that follows the
 * number of spans. They point into `coverage`. */
GArray *mb_batch_spans(const MbModel *model, const MbCoverage *coverage, MbWindow window,
                       MbTime now);

/* Why, in a few words: "never built", "last read 5 min into the batch", the error. */
char *mb_batch_span_explain(const MbModel *model, const MbBatchSpan *span);
