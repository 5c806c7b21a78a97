/* Starting to watch classic incremental models. */
#pragma once

#include "mbplan/verify/options.h"

/* Looks up the classic models among `options->models` that are only offered, and with `untimed`
 * also those that lack an event time. Each that cannot be watched gets a clause in `reasons`, by
 * its name. Unless the ledger is NULL, it is told to watch the others. It connects only if need be.
 */
bool mb_classics_watch(const MbInspectOptions *options, bool untimed, GHashTable *reasons,
                       GError **error);

/* When dbt last began to run the model. MB_TIME_MAX if that is not known, or if it is not classic.
 */
bool mb_classic_last_run(const MbInspectOptions *options, const MbModel *model, MbTime *at,
                         GError **error);
