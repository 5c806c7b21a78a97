/* Connections. Drivers run SQL that dialects write, and know nothing of models.
 *
 * A connection belongs to one thread at a time. A failure is MB_ERROR_TRANSIENT if another try
 * on a new connection may work, MB_ERROR_CANCELLED if it was asked for, MB_ERROR_INPUT for bad
 * connection keys, and otherwise MB_ERROR_WAREHOUSE, always in the warehouse's own words. */
#pragma once

#include "mbplan/base/relation.h"
#include "mbplan/warehouse/options.h"

#include <gio/gio.h>
#include <jansson.h>
#include <stdint.h>

typedef struct MbConn MbConn;

typedef struct {
    const char *type;    /* The target's: "sqlite", ... */
    const json_t *keys;  /* dbt's profile keys for that type. */
    const char *dir;     /* Where relative paths start. */
    bool read_only;      /* The caller will only look, so no database file may be created. */
    MbJobWatch *jobs;    /* Must outlive the connection. NULL: it keeps its own. */
    GCancellable *stop;  /* Ends the wait for a server, as MB_ERROR_CANCELLED. May be NULL. */
    GCancellable *hurry; /* Cuts that wait down to seconds. May be NULL. */
} MbConnOptions;

/* MB_ERROR_REFUSED for a type that has no driver. */
MbConn *mb_conn_open(const MbConnOptions *options, GError **error);
void mb_conn_close(MbConn *conn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbConn, mb_conn_close)

/* Whether mbplan can connect to this type of target. It may be NULL. */
bool mb_warehouse_has_driver(const char *type);

/* Whether several connections can write at once to any gain. */
bool mb_warehouse_writes_in_parallel(const char *type);

/* Whether the engine can tell what a statement would read without running it. */
bool mb_warehouse_estimates(const char *type);

/* Bounds the calls that follow. Once `stop` is cancelled, from any thread, or the monotonic
 * clock passes `deadline`, the statement under way is cancelled on the server and fails:
 * as MB_ERROR_CANCELLED, or as MB_ERROR_WAREHOUSE saying that it timed out. NULL and 0 lift them;
 * until then every call fails, one that would roll back included. */
void mb_conn_limit(MbConn *conn, GCancellable *stop, int64_t deadline);

/* Settles the watch's open job, if there is one. Every call below does this first. */
bool mb_conn_settle(MbConn *conn, GError **error);

/* A result as text, row by row. */
typedef struct {
    guint width;
    guint height;
    GPtrArray *cells;
    int64_t inserted; /* By the INSERTs of the same call, from a driver that sets is_plain. */
} MbRows;

MbRows *mb_rows_new(void);

/* NULL for SQL's NULL. */
const char *mb_rows_text(const MbRows *rows, guint row, guint column);

/* Fails unless the cell is there and is a whole number. */
bool mb_rows_integer(const MbRows *rows, guint row, guint column, int64_t *value, GError **error);

void mb_rows_free(MbRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRows, mb_rows_free)

/* Runs the strings of `statements` in order, in as few round trips as the engine allows, and
 * stops at the first error. Unless `rows` is NULL it receives the result of the last one. */
bool mb_conn_run(MbConn *conn, const GPtrArray *statements, MbRows **rows, GError **error);

MbRows *mb_conn_query(MbConn *conn, const char *query, GError **error);

/* Runs SQL that a user wrote, such as a hook, which may hold several statements. Some may have
 * taken effect when it fails, even with MB_ERROR_TRANSIENT. */
bool mb_conn_run_script(MbConn *conn, const char *script, GError **error);

/* The MbColumn that `query` would yield, without reading its rows. */
GArray *mb_conn_describe(MbConn *conn, const char *query, GError **error);

/* The bytes that `statement` would read. Only where mb_warehouse_estimates(). */
bool mb_conn_estimate(MbConn *conn, const char *statement, int64_t *bytes, GError **error);

typedef enum {
    MB_FOUND_NOTHING,
    MB_FOUND_TABLE,
    MB_FOUND_OTHER, /* A view, an index or the like. */
} MbFound;

typedef struct {
    MbFound found;
    char *kind;      /* The engine's word: "table", "view", ... NULL when nothing was found. */
    GArray *columns; /* MbColumn, for whatever has columns; else NULL. */
    bool is_plain; /* Known to have no trigger or rule that could hide rows from an INSERT's count.
                    */
} MbLookup;

/* Asks about this one relation, directly. Only the warehouse's definite answer gives
 * MB_FOUND_NOTHING; whatever leaves doubt is a failure, which means "unknown". */
bool mb_conn_lookup(MbConn *conn, const MbRelation *relation, MbLookup *lookup, GError **error);
void mb_lookup_clear(MbLookup *lookup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbLookup, mb_lookup_clear)
