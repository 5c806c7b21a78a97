/* Joins a project with what the ledger knows of it. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/plan/survey.h"

/* Call it outside a transaction. It writes nothing. */
MbSurvey *mb_survey_read(MbLedger *ledger, const MbProject *project, GPtrArray *models, MbTime now,
                         GError **error);
