/* What `diff` found, and how much of each model has been compared. `diffs` holds MbModelDiff. */
#pragma once

#include "mbplan/plan/diff.h"
#include "mbplan/report/document.h"

/* "2 of 365 batches differ from a rebuild", or why none was compared. */
char *mb_diff_headline(const MbModelDiff *diff);

/* What it did not look at and why, as clauses that can follow the headline. There may be none. */
GStrv mb_diff_exceptions(const MbModelDiff *diff);

/* "300 of 365 batches, between 9 days ago and 2 hours ago", or "never". */
char *mb_compared_describe(MbCompared compared, MbTime now);

/* One model's headline, differences, rows and exceptions. */
void mb_diff_print_text(const MbPage *page, const MbModelDiff *diff, MbTime now);

/* The lists "compared", "differences" and, if there are any, "differing_rows". */
void mb_diff_write(MbDocument *document, const GArray *diffs);

/* {"batches", "of", "oldest", "latest"} */
json_t *mb_compared_json(MbCompared compared);
