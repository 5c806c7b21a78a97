/* What follows from a table's partitions and options, once it has been looked up. */
#pragma once

#include "mbplan/dialect/dialect.h"
#include "mbplan/plan/answers.h"

/* Says what is amiss with them, once however often it is called. `columns` may be NULL. */
void mb_warn_of_layout(const MbTable *table, const GArray *columns);

/* For an expiry that the ledger did not know of when the inspection began. */
void mb_leave_out_expired(MbInspection *inspection, MbKnownColumns *known_columns, MbTime now);
