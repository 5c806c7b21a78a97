/* The store in the ledger's own file: the table `records`, and a lock file beside it. */
#pragma once

#include "database.h"
#include "store.h"

/* `db` must outlive it. Records are appended in the transaction that `db` has open. */
MbStore *mb_local_store_new(MbDatabase *db);

/* Reads a row of the view current_entries. The names in `series` last until the next row. */
MbEntry *mb_local_read_entry(const MbQuery *row, MbSeries *series, GError **error);
bool mb_local_is_in_flight(const MbQuery *row);
