/* A stray row is one that a batch's query yields outside its window, and that is left out. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/state/entry.h"

/* Whether the strays of an attempt mean that the model and its batches disagree. A margin, a table
 * that is read whole or an empty input would explain them. `entry` may also stand for a query that
 * has yet to run, with any number of stray rows. */
bool mb_strays_are_odd(const MbModel *model, const MbEntry *entry);

/* What odd strays are, and their likely cause. */
char *mb_strays_explain(const MbModel *model);
