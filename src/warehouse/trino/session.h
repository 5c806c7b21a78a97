/* Trino, over its HTTP protocol. connect.c reads the profile, query.c follows one query to its end,
 * and write.c retries the writes that a table format turns down. */
#pragma once

#include "warehouse/rest.h"

typedef struct {
    MbConn conn;
    const char *origin; /* "https://host:port", the only place that requests go. */
    MbEndpoint login;   /* All but the URL. */
    GStrv headers;
    int64_t stall_timeout; /* In microseconds; 0 for none. */
} MbTrino;

bool mb_trino_open(MbConn *conn, GError **error);

typedef struct {
    const char *sql;
    bool writes;     /* It is noted as a job. */
    MbRows *rows;    /* Receives the result, unless it is NULL. */
    GArray *columns; /* Likewise. */

    json_t *failure; /* Trino's account of why it failed, if there is one. */
} MbTrinoQuery;

void mb_trino_query_clear(MbTrinoQuery *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbTrinoQuery, mb_trino_query_clear)

bool mb_trino_query(MbTrino *trino, MbTrinoQuery *query, GError **error);

/* Whether Trino failed the query with the error of this name. */
bool mb_trino_failed_with(const MbTrinoQuery *query, const char *name);

/* Whether it lost a race to commit, and so certainly wrote nothing. */
bool mb_trino_conflicted(const MbTrinoQuery *query);

bool mb_trino_settle(MbConn *conn, const char *id, GError **error);

/* Runs a statement of the dialect's that is not a plain query. */
bool mb_trino_write(MbTrino *trino, const char *sql, MbRows *rows, GError **error);
