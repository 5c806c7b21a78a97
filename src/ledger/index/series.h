/* Series, and what a transaction keeps in memory about those that it writes to. Spans and clocks
 * are stored once, at its end, which is what makes a large import fast. */
#pragma once

#include "ledger/store/database.h"

#include "mbplan/state/entry.h"

/* `id` is 0 for a series that the ledger does not know. */
bool mb_series_find(MbDatabase *db, MbSeries series, int64_t *id, GError **error);

/* A series that the current transaction writes to. */
typedef struct {
    MbSeries series; /* Owns its strings. */
    int64_t id;
    MbTime *clock;   /* The target's, shared with its other edits. */
    MbWindow dirty;  /* Where the spans lag behind the entries. */
    int64_t reaches; /* The sum of those known to be stored, each a power of two. */
    bool has_success;
} MbEdit;

/* Its content lasts for one transaction: another process may write before the next. */
typedef struct {
    MbDatabase *db;
    GPtrArray *all;        /* MbEdit, in the order of opening. */
    GHashTable *by_series; /* MbSeries to MbEdit. */
    GHashTable *clocks;    /* Target to MbTime. */
    int64_t last_id;       /* Of the entries. It is read with the first edit. */
} MbEdits;

MbEdits *mb_edits_new(MbDatabase *db);
void mb_edits_forget(MbEdits *edits);
void mb_edits_free(MbEdits *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbEdits, mb_edits_free)

/* Adds the series if it is new. The edit belongs to `edits`. */
MbEdit *mb_edit_open(MbEdits *edits, MbSeries series, GError **error);

/* Stores the clocks and the last id. */
bool mb_edits_store_counters(const MbEdits *edits, GError **error);
