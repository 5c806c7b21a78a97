/* What a driver implements, and what all drivers share. connection.h states the contract, and one
 * conformance suite tests every driver against it. */
#pragma once

#include "mbplan/base/http.h"
#include "mbplan/dialect/quoting.h"
#include "mbplan/warehouse/options.h"
#include "mbplan/warehouse/results.h"

typedef struct MbConn MbConn;

typedef struct MbDriver {
    const char *type; /* Also the name of its dialect. */
    bool writes_in_parallel;

    /* The driver's own struct starts with an MbConn, and reaches open() with the rest zeroed.
     * close() releases that rest, and is called after a failed open() too. */
    size_t size;
    bool (*open)(MbConn *conn, GError **error);
    void (*close)(MbConn *conn);

    /* A driver has one of these two: the first if the engine takes many statements in one round
     * trip. They add the result of the last statement to `rows`, unless that is NULL. */
    bool (*run_all)(MbConn *conn, const char *const *statements, guint count, MbRows *rows,
                    GError **error);
    bool (*run_one)(MbConn *conn, const char *statement, MbRows *rows, GError **error);

    bool (*run_script)(MbConn *conn, const char *script, GError **error);
    bool (*describe)(MbConn *conn, const char *query, GArray *columns, GError **error);
    bool (*lookup)(MbConn *conn, const MbRelation *relation, MbLookup *lookup, GError **error);

    /* Succeeds once the job can no longer change anything: it has ended, been cancelled, or never
     * began. NULL where work ends with the process. */
    bool (*settle)(MbConn *conn, const char *handle, GError **error);

    /* Gives the session a handle by which settle() can end it, unless it leaves that NULL. NULL
     * where there is no session on a server. */
    bool (*name_session)(MbConn *conn, char **handle, GError **error);

    /* See mb_warehouse_defer_flush(). Both may be NULL. */
    bool (*defer_flush)(MbConn *conn, bool *is_deferred, GError **error);
    bool (*flush)(MbConn *conn, GError **error);

    /* NULL where the engine has no dry run. */
    bool (*estimate)(MbConn *conn, const char *statement, int64_t *bytes, GError **error);
} MbDriver;

struct MbConn {
    const MbDriver *driver;
    const MbDialect *dialect;

    /* From MbConnOptions. The last two are its `stop` and `hurry`, and last only through open(). */
    json_t *keys;
    const char *dir;
    bool read_only;
    GCancellable *open_stop, *open_hurry;

    GPtrArray *kept; /* See mb_conn_keep(). */
    MbHttp *http;    /* NULL until the first request. */
    GCancellable *stop;
    int64_t deadline;
    const char *zone; /* See mb_conn_set_zone(). */
    MbJobWatch *jobs;
    MbJobWatch own_jobs;
    bool is_named; /* name_session() has been asked, and has given `session`. */
    char *session;
};

/* Returns `text`, which is freed with the connection. */
const char *mb_conn_keep(MbConn *conn, char *text);

/* False, with the error that mb_conn_limit() promises, once the work under way has to stop. */
bool mb_conn_may_go_on(const MbConn *conn, GError **error);

typedef struct {
    GCancellable *stop;
    int64_t deadline;
} MbLimits;

/* Cancelling a job is the one thing that goes on once the work has to stop. The first lifts the
 * limits for some `seconds` and returns them; the second puts them back. */
MbLimits mb_conn_begin_overtime(MbConn *conn, int seconds);
void mb_conn_end_overtime(MbConn *conn, MbLimits limits);

/* Call the first before a job that may write can take effect, with a handle that holds no secret,
 * and the second once it is seen to be over. A job that is left open gets settled. Calling the
 * first again gives the job a new handle, which is noted before the old one is dropped. */
bool mb_conn_job_begins(MbConn *conn, const char *handle, GError **error);
void mb_conn_job_ended(MbConn *conn);

/* A driver's own statements. Unlike mb_conn_run(), these settle no job. */
bool mb_driver_run(MbConn *conn, const char *const *statements, guint count, MbRows *rows,
                   GError **error);
MbRows *mb_driver_query(MbConn *conn, const char *query, GError **error);

/* Adds a column for each (name, type) that `query` yields. */
bool mb_driver_query_columns(MbConn *conn, const char *query, GArray *columns, GError **error);

/* The error for a script that left a transaction open, once that has been rolled back. */
bool mb_fail_left_open(GError **error);

/* keys.c reads the target's connection keys. Returned strings last as long as the connection. */

/* The value of `name`, or else of `synonym`, which may be NULL. */
const json_t *mb_key_value(const MbConn *conn, const char *name, const char *synonym);

/* The same as text, even if it was written as a number; NULL if it is absent or empty. */
const char *mb_key_text(MbConn *conn, const char *name, const char *synonym);

/* Any value, such as a setting that is passed on: text as it is, and the rest as JSON. */
const char *mb_key_spell(MbConn *conn, const json_t *value);

/* A token without the white space around it, registered as a secret. */
const char *mb_key_token(MbConn *conn, const char *written);

/* The file that `written` names, from the project's folder or, after "~/", from the home folder. */
const char *mb_key_path(MbConn *conn, const char *written);
