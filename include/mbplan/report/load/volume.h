/* How many rows a model's latest batches hold, as far as the ledger knows. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/plan/report.h"

/* An MbVolume for each of the survey's models, in their order. Call it outside a transaction. */
GPtrArray *mb_volumes_read(MbLedger *ledger, const MbSurvey *survey, GError **error);
