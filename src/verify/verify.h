/* The part of --verify that a diff begins with. */
#pragma once

#include "inspector.h"

/* Counts those batches of the model, and records what that shows. The inspector then has the counts
 * of each. `failure` is set if this model cannot be counted, and `error` if none can. */
bool mb_verify_batches(MbInspector *inspector, const MbModel *model, const MbWindows *batches,
                       GError **failure, GError **error);
