/* What a look at the project's tables found. `tables` holds MbTableCheck. */
#pragma once

#include "mbplan/plan/answers.h"
#include "mbplan/report/page.h"

/* It marks the tables that have a problem, and leaves the problems to be reported as errors. */
void mb_check_print_text(const MbPage *page, const MbSurvey *survey, const GArray *tables);

void mb_check_print_json(const MbPage *page, const MbSurvey *survey, const GArray *tables);
