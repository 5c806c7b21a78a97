/* What needs attention, and the backfills that would repair it. */
#pragma once

#include "mbplan/plan/gaps/list.h"
#include "mbplan/plan/range.h"
#include "mbplan/plan/survey.h"

MbGaps *mb_gaps_find(const MbSurvey *survey, MbRange range, GError **error);
void mb_gaps_free(MbGaps *gaps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbGaps, mb_gaps_free)

/* Whether any of its backfills does. */
bool mb_gaps_need_direct(const MbGaps *gaps);
