/* The stored spans of each series, which are kept equal to a replay of its entries. */
#pragma once

#include "series.h"

#include "mbplan/state/coverage.h"

/* Replays the edit's dirty window into the spans. The first also puts its staleness in doubt. */
bool mb_spans_refresh(MbDatabase *db, MbEdit *edit, GError **error);
bool mb_spans_replay(MbDatabase *db, MbEdit *edit, GError **error);

/* Fills in the coverage as far as the entries tell it: its spans, has_history and has_success. */
bool mb_spans_read(MbDatabase *db, MbSeries series, MbCoverage *coverage, GError **error);
