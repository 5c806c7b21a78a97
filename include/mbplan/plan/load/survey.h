/* Joins a project with what the ledger knows of it. */
#pragma once

#include "mbplan/ledger/ledger.h"
#include "mbplan/plan/survey.h"

/* Call it outside a transaction. It writes nothing. */
MbSurvey *mb_survey_read(MbLedger *ledger, const MbProject *project, GPtrArray *models, MbTime now,
                         GError **error);

/* A part of that, for a coverage that is read by itself: a post_hook that is owed fails its
 * batches. */
void mb_mark_failed_hook(const MbModel *model, MbCoverage *coverage);
