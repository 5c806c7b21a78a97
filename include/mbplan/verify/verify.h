/* Compares the ledger with the warehouse, and starts a ledger from what the warehouse holds.
 * Both read each table with one query, and change no table. */
#pragma once

#include "mbplan/verify/options.h"

/* An MbInspection for each model. NULL if the warehouse or the ledger failed as a whole. */
GArray *mb_verify(const MbInspectOptions *options, GError **error);
GArray *mb_adopt(const MbInspectOptions *options, GError **error);
