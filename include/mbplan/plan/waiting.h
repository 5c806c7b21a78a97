/* When a batch waits for its parents, and when a wait has gone on too long. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/state/coverage.h"

/* Which of a parent's batches hold back those that read them. Each takes in the ones above it. */
typedef enum {
    MB_AWAIT_WAITING,
    MB_AWAIT_FAILED,
    MB_AWAIT_UNBUILT, /* Those that the parent's next regular run has yet to build or finish. */
} MbAwait;

/* Adds an MbSpan for each part of the model's time that such batches hold back. Its note says why.
 * `above` is the coverage of the parent. */
void mb_awaited_add(GArray *awaited, const MbModel *model, const MbParent *parent,
                    const MbCoverage *above, MbAwait which, MbTime now);

/* A batch that is waiting is a gap if it ends by this time. */
MbTime mb_waits_overdue_until(const MbModel *model, MbTime now);
