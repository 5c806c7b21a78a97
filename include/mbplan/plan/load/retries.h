/* Fetches what `run --due` needs besides the survey. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/plan/survey.h"

/* Sets MbCoverage.retries. Call it outside a transaction. */
bool mb_survey_read_retries(MbSurvey *survey, MbLedger *ledger, GError **error);
