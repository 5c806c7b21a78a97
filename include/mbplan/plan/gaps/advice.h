/* What the lateness on record says about a model's lookback. */
#pragma once

#include "mbplan/project/model.h"

/* The batches that the advice rests on. */
MbWindow mb_advice_window(const MbModel *model, MbTime now);

/* A sentence; or NULL if the lookback is enough, or the evidence too thin. `entries` must include
 * all of the model's MbEntry in that window. */
char *mb_advice_on_lookback(const MbModel *model, const GPtrArray *entries, MbTime now);
