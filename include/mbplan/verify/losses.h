/* Applies mb_shrink_is_explained() to what the ledger knows of a model's parents. */
#pragma once

#include "mbplan/judge/shrink.h"
#include "mbplan/ledger/ledger.h"
#include "mbplan/project/project.h"

bool mb_loss_is_explained(MbLedger *ledger, const MbProject *project, const MbModel *model,
                          const MbLoss *loss, bool *explained, GError **error);
