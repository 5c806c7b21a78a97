/* What rebuilding batches would lose, by the counts of this moment. */
#pragma once

#include "run/session.h"

#include "mbplan/judge/risk.h"

/* An MbRisk for each of `entries`, which are batches of the step in time order. Inputs that those
 * have counts of are not counted again. Without a connection it goes by the ledger's findings. */
GArray *mb_risks_assess(MbWorker *worker, const MbStep *step, const GPtrArray *entries,
                        GError **error);

/* The rows that a batch of the step holds. They are counted for all of its batches at once. */
bool mb_risks_own_rows(MbWorker *worker, const MbStep *step, MbWindow batch, MbMeasure *rows,
                       GError **error);

/* These put a question that assessing the step would, and leave it to the caller to send those of
 * many steps together. They are only for a run with one worker. */
void mb_risks_ask_own_rows(MbWorker *worker, const MbStep *step);
void mb_risks_ask_retention(MbWorker *worker, const MbStep *step, const GPtrArray *entries);
