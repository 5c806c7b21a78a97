/* When a batch waits for its parents, and when a wait has gone on too long. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/state/coverage.h"

/* Which of a parent's batches hold back those that read them. Each takes in the ones above it. */
typedef enum {
    MB_AWAIT_WAITING, /* And the failed ones if it has audits, since those may hold bad rows. */
    MB_AWAIT_FAILED,
    MB_AWAIT_UNBUILT, /* Those that the parent's next regular run has yet to build or finish. */
} MbAwait;

/* Adds an MbSpan for each part of the model's time that such batches hold back. Its note says why.
 * `above` is the coverage of the parent. */
void mb_awaited_add(GArray *awaited, const MbModel *model, const MbParent *parent,
                    const MbCoverage *above, MbAwait which, MbTime now);

/* The time that has ended since the model's newest recorded batch. Empty if it has none. */
MbWindow mb_ended_since_last_run(const MbModel *model, const MbCoverage *coverage, MbTime now);

/* Of a span that is waiting: whether the last run found a parent in its way, or an earlier batch
 * that it reads through `this`. */
bool mb_span_waits_for_parent(const MbSpan *span);

/* A batch that is waiting is a gap if it ends by one of these times. */
typedef struct {
    MbTime for_condition;
    MbTime for_parent;
} MbOverdue;

MbOverdue mb_waits_overdue_until(const MbModel *model, MbTime now);
