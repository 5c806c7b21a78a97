/* A stray row is one that a batch's query yields outside its window, and that is left out. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/state/entry.h"

/* Whether rows that an attempt yields beyond its margins would mean that the model and its batches
 * disagree. A table that is read whole explains them, and so does an empty input, over which a
 * total still yields a row. */
bool mb_strays_would_be_odd(const MbModel *model, const MbEntry *entry);

/* What odd strays are, and their likely cause. */
char *mb_strays_explain(const MbModel *model);
