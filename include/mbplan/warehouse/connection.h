/* Connections. Drivers run SQL that dialects write, and know nothing of models.
 *
 * A connection belongs to one thread at a time. A failure is MB_ERROR_TRANSIENT if another try
 * on a new connection may work, MB_ERROR_CANCELLED if it was asked for, MB_ERROR_INPUT for bad
 * connection keys, and otherwise MB_ERROR_WAREHOUSE, always in the warehouse's own words. */
#pragma once

#include "mbplan/warehouse/options.h"
#include "mbplan/warehouse/registry.h"
#include "mbplan/warehouse/results.h"

typedef struct MbConn MbConn;

/* MB_ERROR_REFUSED for a type that has no driver. */
MbConn *mb_conn_open(const MbConnOptions *options, GError **error);
void mb_conn_close(MbConn *conn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbConn, mb_conn_close)

/* Bounds the calls that follow. Once `stop` is cancelled, from any thread, or the monotonic
 * clock passes `deadline`, the statement under way is cancelled on the server and fails:
 * as MB_ERROR_CANCELLED, or as MB_ERROR_WAREHOUSE saying that it timed out. NULL and 0 lift them;
 * until then every call fails, one that would roll back included. */
void mb_conn_limit(MbConn *conn, GCancellable *stop, int64_t deadline);

/* The session's zone for the calls that follow: a name that outlives them, or NULL for UTC. Only
 * the drivers of Snowflake and DuckDB take one. */
void mb_conn_set_zone(MbConn *conn, const char *zone);

/* Settles the watch's open job, if there is one. Every call below does this first. */
bool mb_conn_settle(MbConn *conn, GError **error);

/* Runs the strings of `statements` in order, in as few round trips as the engine allows, and
 * stops at the first error. Unless `rows` is NULL it receives the result of the last one. */
bool mb_conn_run(MbConn *conn, const GPtrArray *statements, MbRows **rows, GError **error);

/* Runs SQL that a user wrote, such as a hook, which may hold several statements. Some may have
 * taken effect when it fails, even with MB_ERROR_TRANSIENT. */
bool mb_conn_run_script(MbConn *conn, const char *script, GError **error);

/* The MbColumn that `query` would yield, without reading its rows. */
GArray *mb_conn_describe(MbConn *conn, const char *query, GError **error);

/* The bytes that `statement` would read. Only where mb_warehouse_estimates(). */
bool mb_conn_estimate(MbConn *conn, const char *statement, int64_t *bytes, GError **error);

/* Asks about this one relation, directly. Only the warehouse's definite answer gives
 * MB_FOUND_NOTHING; whatever leaves doubt is a failure, which means "unknown". */
bool mb_conn_lookup(MbConn *conn, const MbRelation *relation, MbLookup *lookup, GError **error);
