/* Finds the notices of `low_volume`. That reads sixteen weeks of entries for each model that has
 * the setting, so it is no part of the survey that a run makes. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/plan/survey.h"

/* Adds those of the last eight weeks to each coverage. Call it outside a transaction. */
bool mb_survey_read_volumes(MbSurvey *survey, MbLedger *ledger, GError **error);
