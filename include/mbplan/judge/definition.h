/* Compares the definition that batches were built from with the model's. Where the ledger does not
 * know it, nothing is outdated. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/state/coverage.h"

/* For a span that is done or empty. */
bool mb_span_is_outdated(const MbModel *model, const MbSpan *span);

/* Whether rows that were built from `definition` went to another table than the model names. */
bool mb_definition_is_of_other_table(const MbModel *model, const char *definition);

/* Whether the table that the model names has ever been built, as far as the ledger can tell. */
bool mb_table_was_built(const MbModel *model, const MbCoverage *coverage);
