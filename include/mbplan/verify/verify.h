/* Compares the ledger with the warehouse, and starts a ledger from what the warehouse holds.
 * Both read each table with one query, and change no table. */
#pragma once

#include "mbplan/verify/options.h"
#include "mbplan/verify/reader/reader.h"

/* An MbInspection for each model. NULL if the warehouse or the ledger failed as a whole. */
GArray *mb_verify(const MbInspectOptions *options, GError **error);
GArray *mb_adopt(const MbInspectOptions *options, GError **error);

/* The same for just the batches that dbt has built a moment ago, so that its word is checked and
 * their counts become the baseline. `batches` is by MbModel.index, with NULL for none. The models
 * do not count as checked. */
GArray *mb_verify_new_batches(const MbInspectOptions *options, MbReader *reader,
                              MbWindows *const *batches, GError **error);

/* dbt has just built these classic models from scratch, which ends all of their gaps. */
bool mb_adopt_refreshed(const MbInspectOptions *options, GError **error);
