/* What the parts of the PostgreSQL driver share. */
#pragma once

#include "warehouse/driver.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef struct {
    MbConn base;
    PGconn *pg; /* Non-blocking. NULL once it is lost, or in a state that cannot be trusted. */
    int64_t inserted; /* What the server said of the INSERTs in the last round trip. */

    bool cannot_defer;           /* These two are for flush.c. */
    char synchronous_commit[16]; /* As it was before commits were deferred. */
} MbPgConn;

/* connect.c */

/* Also gives the connect_timeout in force, in microseconds; 0 for none. */
PGconn *mb_pg_connect(MbConn *conn, int64_t *timeout, GError **error);

/* round_trip.c: one round trip each, within the connection's limits. */

typedef struct {
    const char *sql;
    const char *parameters[3];
    int parameter_count;
    bool describe_only;
} MbPgStatement;

/* The result of the last statement. The server refuses a string that holds more than one. */
PGresult *mb_pg_run(MbPgConn *self, const MbPgStatement *statements, guint count, GError **error);
bool mb_pg_run_script(MbPgConn *self, const char *script, GError **error);

/* catalog.c */

bool mb_pg_describe(MbConn *conn, const char *query, GArray *columns, GError **error);
bool mb_pg_look_up(MbConn *conn, const MbRelation *relation, MbLookup *lookup, GError **error);

/* flush.c */

bool mb_pg_defer_flush(MbConn *conn, bool *is_deferred, GError **error);
bool mb_pg_flush(MbConn *conn, GError **error);

/* takeover.c */

bool mb_pg_name_session(MbConn *conn, char **handle, GError **error);
bool mb_pg_settle(MbConn *conn, const char *handle, GError **error);

/* error.c: each sets `error` and returns false. */

bool mb_pg_fail_statement(const PGresult *result, GError **error);

/* `last_words` is the error that came before the connection broke, or NULL. */
bool mb_pg_fail_lost(const PGconn *pg, const PGresult *last_words, GError **error);

/* `pg` must have had verbose errors while it connected. */
bool mb_pg_fail_to_connect(const PGconn *pg, GError **error);

/* A PQnoticeReceiver that writes to the debug log. */
void mb_pg_log_notice(void *unused, const PGresult *notice);
