/* The notice that dbt built a table from scratch, though it had history and nobody asked. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/project/model.h"

/* Raises or withdraws the notice by what the ledger holds now, so the order in which that came does
 * not matter. Call it in the transaction that added dbt's entries. `raised` becomes the notice's
 * text if that is new, and the caller frees it; otherwise NULL. */
bool mb_recreated_review(MbLedger *ledger, const char *target, const MbModel *model, char **raised,
                         GError **error);
