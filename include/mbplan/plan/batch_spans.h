/* Coverage seen through a model's batches. */
#pragma once

#include "mbplan/judge/shrink.h"
#include "mbplan/project/model.h"
#include "mbplan/state/coverage.h"

/* Adjacent whole batches that are in one state for one reason. */
typedef struct {
    MbWindow window;
    MbState state;
    bool is_gap;
    const MbSpan *cause;    /* The part that gave the state; NULL where the ledger has nothing. */
    const MbSpan *at_risk;  /* The part with the gravest loss, or NULL. */
    const MbSpan *outdated; /* A finished part from another definition, or NULL. */
    bool is_day_off;        /* It is empty, as its calendar expects. */
} MbBatchSpan;

static inline MbLoss mb_batch_span_loss(const MbBatchSpan *span)
{
    return span->at_risk != NULL ? span->at_risk->loss : (MbLoss){0};
}

/* Whether it is finished, and would be right but for its definition. */
static inline bool mb_batch_span_is_outdated(const MbBatchSpan *span)
{
    return span->outdated != NULL && !mb_state_is_worse(span->state, MB_STATE_OUTDATED) &&
           span->state != MB_STATE_ACCEPTED && span->state != MB_STATE_RUNNING;
}

/* The MbBatchSpan that tile the batches of `window`, in time order, at a cost that follows the
 * number of spans. They point into `coverage`. */
GArray *mb_batch_spans(const MbModel *model, const MbCoverage *coverage, MbWindow window,
                       MbTime now);

/* Why, in a few words: "never built", "last read 5 min into the batch", the error. */
char *mb_batch_span_explain(const MbModel *model, const MbBatchSpan *span);
