/* What reads a stale batch is stale. */
#pragma once

#include "mbplan/plan/survey.h"

/* Marks the model's batches that read a stale gap of a parent. The survey must have the coverage of
 * the model and of its parents, and theirs must have been marked. A parent's stale batch that is
 * within reach passes nothing on: the run that rebuilds it rebuilds its readers too. */
void mb_inherit_staleness(MbSurvey *survey, const MbModel *model);
