/* The index of entries: each one's last record, found by its uid or by its window. */
#pragma once

#include "series.h"

/* Makes the record at `seq` the last of `entry`. The spans follow when the edit is refreshed. */
bool mb_index_put_entry(MbEdits *edits, MbSeries series, const MbEntry *entry, int64_t seq,
                        GError **error);

/* The entry with the uid and the start of `like`, as stored; or NULL in `found`. */
bool mb_index_find_entry(MbDatabase *db, int64_t series_id, const MbEntry *like, MbEntry **found,
                         GError **error);

/* The MbEntry that overlap `window`. A running one that is not in flight comes back as failed. */
GPtrArray *mb_index_entries(MbDatabase *db, MbSeries series, MbWindow window, GError **error);
