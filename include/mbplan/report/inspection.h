/* What --verify and adopt looked at. `inspections` holds MbInspection. */
#pragma once

#include "mbplan/plan/answers.h"
#include "mbplan/report/document.h"

/* Says what was verified, how far back, and what was not. */
void mb_verified_print_text(const MbPage *page, const GArray *inspections);

/* The list "verified" of a JSON result. */
void mb_verified_write(MbDocument *document, const GArray *inspections);

/* The states that adoption counts, in the order in which they are shown. */
static const MbState mb_adopted_states[] = {MB_STATE_DONE, MB_STATE_EMPTY, MB_STATE_PARTIAL,
                                            MB_STATE_MISSING};

void mb_adopted_print_text(const MbPage *page, const GArray *inspections, const char *target);
void mb_adopted_print_json(const MbPage *page, const GArray *inspections, MbTime now,
                           const char *target);
