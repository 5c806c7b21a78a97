/* The parts of an open ledger. Its tables are described in sql/schema.sql. */
#pragma once

#include "ledger/index/index.h"
#include "ledger/store/store.h"

#include "mbplan/ledger/ledger.h"

struct MbLedger {
    MbDatabase *db;
    MbStore *store; /* The local one, in `db`: the index points at its records. */
    MbEdits *edits;
    GHashTable *locked; /* The names of the series whose locks it has. */
    int64_t inserted;
};

/* One string for both names, as the key of a hash table. */
static inline char *mb_series_name(MbSeries series)
{
    return g_strconcat(series.target, "\x1F", series.model, NULL);
}

/* The one way in which anything enters the ledger: into the log, and from there into the index. */
static inline bool mb_ledger_append(MbLedger *ledger, const MbRecord *record, int64_t *seq,
                                    GError **error)
{
    return ledger->store->append(ledger->store, record, seq, error) &&
           mb_index_add(ledger->edits, record, *seq, error);
}
