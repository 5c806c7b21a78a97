/* The summary of an import, as text and as JSON. */
#pragma once

#include "mbplan/import/summary.h"
#include "mbplan/report/page.h"

void mb_import_print_text(const MbPage *page, const MbImportSummary *summary);
void mb_import_print_json(const MbPage *page, const MbImportSummary *summary, MbTime now,
                          const char *target);
