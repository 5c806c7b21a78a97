/* The batches that mbplan chooses itself: gaps, and what their repair feeds. */
#pragma once

#include "choice.h"

/* Adds to what is chosen already: the batches that a parent's repair feeds and, with `gaps`, the
 * model's own gaps in `within`. */
void mb_choose_repairs(const MbChooser *chooser, const MbModel *model, MbWindow within, bool gaps,
                       MbChoice *choice);

/* Adds the batches that an interrupted first build has left. */
void mb_choose_unbuilt(const MbChooser *chooser, const MbModel *model, MbChoice *choice);

/* Adds the batches that are waiting to the regular ones, however far back they lie. */
void mb_choose_waiting(const MbChooser *chooser, const MbModel *model, MbChoice *choice);

/* Takes out of a script's choice the batches whose rows a run would keep, or that are waiting. */
void mb_spare_from_script(const MbChooser *chooser, const MbModel *model, MbChoice *choice);

/* Whether a change that is chosen upstream reaches the model with no other table in between. */
bool mb_is_fed_by_choice(const MbChooser *chooser, const MbModel *model);

/* The same, of a change that a parent may get only in the second pass of the run. */
bool mb_is_fed_by_second_pass(const MbChooser *chooser, const MbModel *model);
