/* What `run --due` builds. */
#pragma once

#include "choice.h"

/* Turns what a regular run has chosen into what is due, before any repair is added. Returns whether
 * the model is due, so that all of its gaps may be caught up. */
bool mb_keep_due(const MbChooser *chooser, const MbModel *model, MbChoice *choice);

/* Adds the repairs that are due by themselves: retries and, with `gaps`, those not yet tried. */
void mb_choose_due_repairs(const MbChooser *chooser, const MbModel *model, bool gaps,
                           MbChoice *choice);
