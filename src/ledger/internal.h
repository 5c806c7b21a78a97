/* What the files of the ledger share. The tables are described in sql/schema.sql. */
#pragma once

#include "ledger/store/database.h"

#include "mbplan/base/error.h"

#include <jansson.h>

struct MbLedger {
    char *path;      /* As given, for messages. */
    char *lock_path; /* NULL for an empty ledger that has no file. */
    char *uri;
    MbLedgerMode mode;
    sqlite3 *db;
    sqlite3 *witness; /* Opened on demand, to see past the snapshot that `db` is in. */
    bool refused;     /* The file is damaged or not ours, so closing must not write to it. */
    GHashTable *statements;

    int lock_file; /* -1 until the first hold. */
    GHashTable *holds;

    /* These last for one transaction: another process may write before the next. */
    GHashTable *edits;  /* MbSeries to MbEdit. */
    GHashTable *clocks; /* Target to MbTime. */
    int64_t last_id;    /* Of the entries. Read with the first edit. */
    int64_t inserted;
};

/* A series that the current transaction writes to. */
typedef struct {
    MbSeries series; /* Owns its strings. */
    int64_t id;
    MbTime *clock;   /* The target's, shared with its other edits. */
    MbWindow dirty;  /* Where the spans lag behind the entries. */
    int64_t reaches; /* The sum of those known to be stored, each a power of two. */
    bool has_success;
} MbEdit;

/* ---- file.c ---- */

/* These two set `error` and return false: for the last failure of `db`, and for bad content. */
bool mb_ledger_failed(MbLedger *ledger, sqlite3 *db, GError **error);
bool mb_ledger_damaged(MbLedger *ledger, const char *symptom, GError **error);

/* Another connection to the same file, or NULL. */
sqlite3 *mb_ledger_connect(MbLedger *ledger, GError **error);

/* ---- transaction.c ---- */

/* Fails outside a transaction that can write. SQLite ends one by itself when the disk is full. */
bool mb_ledger_check_writing(MbLedger *ledger, GError **error);

/* Keeps several reads consistent: it opens a transaction unless one is open, and ends it when it
 * goes out of scope. */
typedef struct {
    MbLedger *opened_on;
} MbSnapshot;

bool mb_snapshot_take(MbSnapshot *snapshot, MbLedger *ledger, GError **error);
void mb_snapshot_clear(MbSnapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbSnapshot, mb_snapshot_clear)

/* ---- series.c ---- */

GHashTable *mb_edits_new(void);

/* Adds the series if it is new. The edit belongs to the transaction. */
MbEdit *mb_edit_open(MbLedger *ledger, MbSeries series, GError **error);

/* Stores what the edits have put off: spans, clocks and the last id. */
bool mb_edits_flush(MbLedger *ledger, GError **error);

/* `id` is 0 for a series that the ledger does not know. */
bool mb_series_find(MbLedger *ledger, MbSeries series, int64_t *id, GError **error);

/* Takes over another ledger's first-build flag if it is newer. */
bool mb_series_merge_first_build(MbLedger *ledger, MbSeries series, bool unfinished, MbTime at,
                                 bool *added, GError **error);

/* ---- entries.c ---- */

enum {
    MB_ENTRY_COLUMNS = 22 /* How many `entries` has. */
};

/* The entry, as stored, in a row that starts with the columns of `entries`. */
MbEntry *mb_entries_read_row(const MbQuery *query, GError **error);

/* Those that overlap `window`, each judged as below. */
GPtrArray *mb_entries_load(MbLedger *ledger, int64_t series_id, MbWindow window, bool holder_alive,
                           GError **error);

/* Makes a running entry failed, in memory, unless it is in flight and its holder is alive. */
bool mb_entries_judge(MbLedger *ledger, int64_t series_id, bool holder_alive, MbEntry *entry,
                      GError **error);

/* ---- spans.c ---- */

/* Replays the edit's dirty window into the spans. */
bool mb_spans_refresh(MbLedger *ledger, MbEdit *edit, GError **error);

/* ---- staleness.c ---- */

/* Notes that the edit's dirty window has been written to. */
bool mb_staleness_unsettle(MbLedger *ledger, const MbEdit *edit, GError **error);

/* ---- notices.c ---- */

bool mb_notices_load(MbLedger *ledger, int64_t series_id, MbCoverage *coverage, GError **error);

/* ---- hold.c ---- */

/* Did the entries that the current snapshot has in flight have a live process when it was taken? */
bool mb_holder_alive(MbLedger *ledger, MbSeries series, int64_t series_id, bool *alive,
                     GError **error);

/* ---- columns.c ---- */

/* An array of MbColumn, or NULL if `list` is not a list of names and types. */
GArray *mb_columns_from_json(const json_t *list);

/* The same for the text that the ledger stores, which is damaged if it is not such a list. */
GArray *mb_columns_from_stored(MbLedger *ledger, const char *text, GError **error);
json_t *mb_columns_to_json(const GArray *columns);

/* Takes over another ledger's sighting of a table if it is newer. */
bool mb_columns_merge(MbLedger *ledger, const char *target, const char *table_key,
                      const GArray *columns, MbTime seen_at, bool *added, GError **error);

/* Adds to `known` what `told`, another account of the same attempt, has. False if that is nothing.
 */
bool mb_entry_merge(MbEntry *known, const MbEntry *told);
