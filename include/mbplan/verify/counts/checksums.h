/* The checksums that show whether a batch and its inputs are still as its repair left them. They
 * are taken whatever `checksum` says, and of the tables that are read whole too. `entries` are
 * MbEntry, each with the window of one batch. */
#pragma once

#include "mbplan/state/entry.h"
#include "mbplan/verify/reader/reader.h"

/* Sets the `inputs` of each. The model must have SQL. */
bool mb_checksums_of_inputs(MbReader *reader, const MbModel *model, const GPtrArray *entries,
                            GError **error);

/* Sets the `checksum` and the `rows` of each. */
bool mb_checksums_of_table(MbReader *reader, const MbModel *model, const GPtrArray *entries,
                           GError **error);
