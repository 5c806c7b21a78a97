/* Which windows of one model a request asks for. */
#pragma once

#include "choice.h"

/* Fills in the model's choice. Its parents' must have been made. */
bool mb_choose(MbChooser *chooser, const MbModel *model, GError **error);
void mb_choice_clear(MbChoice *choice);
