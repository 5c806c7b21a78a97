/* A connection that opens when it is first needed, and opens anew after a transient failure. */
#pragma once

#include "mbplan/warehouse/connection.h"

typedef struct MbWarehouse MbWarehouse;

/* Keeps its own copy of `options`. `stop` may be NULL. */
MbWarehouse *mb_warehouse_new(const MbConnOptions *options, GCancellable *stop);

/* The same warehouse with a connection of its own, for another thread. */
MbWarehouse *mb_warehouse_copy(const MbWarehouse *warehouse);
void mb_warehouse_free(MbWarehouse *warehouse);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbWarehouse, mb_warehouse_free)

/* Connects now, with one try, for a caller that wants to know. */
bool mb_warehouse_connect(MbWarehouse *warehouse, GError **error);

/* mb_conn_set_zone() for the work that follows. */
void mb_warehouse_set_zone(MbWarehouse *warehouse, const char *zone);

/* Closes the connection until it is next needed. */
void mb_warehouse_hang_up(MbWarehouse *warehouse);

typedef struct {
    int retries;      /* Further tries after a transient failure. */
    int64_t each_try; /* In microseconds; 0 for no limit. */
} MbTimeout;

/* It must be safe to run again after a failure at any point, even after its commit. */
typedef bool (*MbWork)(MbConn *conn, void *context, GError **error);

/* Does `work`, and waits twice as long before each retry. */
bool mb_warehouse_try(MbWarehouse *warehouse, MbTimeout timeout, MbWork work, void *context,
                      GError **error);

/* mb_warehouse_try() for the common kinds of work. */
bool mb_warehouse_lookup(MbWarehouse *warehouse, MbTimeout timeout, const MbRelation *relation,
                         MbLookup *lookup, GError **error);
MbRows *mb_warehouse_query(MbWarehouse *warehouse, MbTimeout timeout, const char *query,
                           GError **error);
GArray *mb_warehouse_describe(MbWarehouse *warehouse, MbTimeout timeout, const char *query,
                              GError **error);

/* The result of the last of `statements`, which only read. */
MbRows *mb_warehouse_query_all(MbWarehouse *warehouse, MbTimeout timeout,
                               const GPtrArray *statements, GError **error);

/* The bytes that `statements` would read. Only where mb_warehouse_estimates(). */
bool mb_warehouse_estimate(MbWarehouse *warehouse, MbTimeout timeout, const GPtrArray *statements,
                           int64_t *bytes, GError **error);

/* These two close the connection if they fail, which rolls back whatever they left open. A user's
 * script gets one try, since nothing says that it is safe to run twice. */
bool mb_warehouse_run(MbWarehouse *warehouse, MbTimeout timeout, const GPtrArray *statements,
                      GError **error);
bool mb_warehouse_run_script(MbWarehouse *warehouse, int64_t timeout, const char *script,
                             GError **error);

/* Runs statements that undo or tidy up, briefly, even once stopped. If they fail the connection is
 * closed, which ends whatever transaction it had. */
bool mb_warehouse_tidy(MbWarehouse *warehouse, const GPtrArray *statements);

/* Whether its commits can be made without waiting for the disk, as the next function asks. */
bool mb_warehouse_can_defer_flush(const MbWarehouse *warehouse);

/* From now on a commit may return before it is on disk, so that a crash of the server could undo
 * it. mb_warehouse_flush() ends that, even once stopped. If it succeeds, all those commits are as
 * safe as any other. If it fails, any of them may have been lost. */
void mb_warehouse_defer_flush(MbWarehouse *warehouse);
bool mb_warehouse_flush(MbWarehouse *warehouse, GError **error);

/* Flushes what a lost connection, or a run that died, may have left unflushed. Without that, a
 * rebuild could find its old rows deleted already, write nothing, and so not wait for the disk. */
bool mb_warehouse_flush_earlier(MbWarehouse *warehouse, MbTimeout timeout, GError **error);

/* It lasts from one connection to the next. */
MbJobWatch *mb_warehouse_jobs(MbWarehouse *warehouse);

/* Settles a job that another process left open. */
bool mb_warehouse_settle(MbWarehouse *warehouse, MbTimeout timeout, const char *handle,
                         GError **error);

/* Whether the last attempt to connect failed. */
bool mb_warehouse_is_down(const MbWarehouse *warehouse);
