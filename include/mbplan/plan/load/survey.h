/* Joins a project with what the ledger knows of it. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/plan/survey.h"

/* Call it outside a transaction. It writes nothing. */
MbSurvey *mb_survey_read(MbLedger *ledger, const MbProject *project, GPtrArray *models, MbTime now,
                         GError **error);

/* Adds more to a survey, by calling `read` for each of its models within one snapshot of the
 * ledger. */
typedef bool (*MbReadMore)(MbSurvey *survey, MbLedger *ledger, const MbModel *model,
                           GError **error);
bool mb_survey_read_more(MbSurvey *survey, MbLedger *ledger, MbReadMore read, GError **error);
