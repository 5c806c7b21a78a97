/* A connection that opens when it is first needed, and opens anew after a transient failure. */
#pragma once

#include "mbplan/warehouse/connection.h"

typedef struct MbLink MbLink;

/* Keeps its own copy of `options`. `stop` may be NULL. */
MbLink *mb_link_new(const MbConnOptions *options, GCancellable *stop);

/* Another link to the same place, for another thread. */
MbLink *mb_link_copy(const MbLink *link);
void mb_link_free(MbLink *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbLink, mb_link_free)

/* Connects now, with one try, for a caller that wants to know. */
bool mb_link_connect(MbLink *link, GError **error);

/* Closes the connection until it is next needed. */
void mb_link_hang_up(MbLink *link);

typedef struct {
    int retries;     /* Further tries after a transient failure. */
    int64_t timeout; /* For each try, in microseconds; 0 for none. */
} MbPatience;

/* It must be safe to run again after a failure at any point, even after its commit. */
typedef bool (*MbWork)(MbConn *conn, void *context, GError **error);

/* Does `work`, and waits twice as long before each retry. */
bool mb_link_try(MbLink *link, MbPatience patience, MbWork work, void *context, GError **error);

/* mb_link_try() for the common kinds of work. */
bool mb_link_lookup(MbLink *link, MbPatience patience, const MbRelation *relation, MbLookup *lookup,
                    GError **error);
MbRows *mb_link_query(MbLink *link, MbPatience patience, const char *query, GError **error);
GArray *mb_link_describe(MbLink *link, MbPatience patience, const char *query, GError **error);

/* The result of the last of `statements`, which only read. */
MbRows *mb_link_query_all(MbLink *link, MbPatience patience, const GPtrArray *statements,
                          GError **error);

/* These two close the connection if they fail, which rolls back whatever they left open. A user's
 * script gets one try, since nothing says that it is safe to run twice. */
bool mb_link_run(MbLink *link, MbPatience patience, const GPtrArray *statements, GError **error);
bool mb_link_run_script(MbLink *link, int64_t timeout, const char *script, GError **error);

/* Runs statements that undo or tidy up, briefly, even once stopped. If they fail the connection is
 * closed, which ends whatever transaction it had. */
bool mb_link_tidy(MbLink *link, const GPtrArray *statements);

/* Shared by all of the link's connections. */
MbJobWatch *mb_link_jobs(MbLink *link);

/* Settles a job that another process left open. */
bool mb_link_settle(MbLink *link, MbPatience patience, const char *handle, GError **error);

/* Whether the last attempt to connect failed. */
bool mb_link_is_down(const MbLink *link);
