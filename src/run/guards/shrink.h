/* Applies the rules of judge/shrink.h to batches that are about to be built. One that is refused is
 * withheld: its entry gets the loss and a note, and the batch keeps the state that it had. */
#pragma once

#include "risks.h"

/* --allow-shrink speaks for the models that were selected, and not for a child that keeps its rows
 * or, being classic, may hold history. */
bool mb_shrink_is_allowed(const MbSession *session, const MbModel *model);

/* Whether the task has a batch that the rules could keep from being built. */
bool mb_shrink_applies(const MbSession *session, const MbTask *task);

/* An MbRisk for each of the task's `entries`, all blank if the rules do not apply. */
GArray *mb_shrink_assess(MbWorker *worker, const MbTask *task, const GPtrArray *entries,
                         GError **error);

/* Whether the task's batch at `index` may be built despite `loss`. */
bool mb_shrink_lets(const MbSession *session, const MbTask *task, guint index, MbLoss loss);

/* Withholds the entry, and fails with MB_ERROR_REFUSED, if the risk bars that batch. */
bool mb_shrink_check(const MbSession *session, const MbTask *task, guint index, const MbRisk *risk,
                     MbEntry *entry, GError **error);

/* Both of the above, for every batch of the task. */
GArray *mb_shrink_guard(MbWorker *worker, const MbTask *task, GPtrArray *entries, GError **error);

/* The same for a reason from mb_shrink_refuse_*(), which it takes over. NULL is no reason. */
bool mb_shrink_check_result(const MbSession *session, const MbTask *task, guint index, char *why,
                            MbEntry *entry, GError **error);

/* Gives a batch the outcome of its withheld entry. */
void mb_shrink_settle_batch(const MbSession *session, const MbModel *model, const MbEntry *entry,
                            MbBatch *batch);
