/* What a driver implements. warehouse.h states the contract, and one conformance suite holds every
 * driver to it. */
#pragma once

#include "mbplan/warehouse/connection.h"

typedef struct {
    const char *type;
    bool writes_in_parallel;

    /* Returns a struct that starts with a zeroed MbConn. */
    MbConn *(*open)(const MbConnOptions *options, GError **error);
    void (*close)(MbConn *conn);

    /* Adds the result of the last statement to `rows`, unless that is NULL. */
    bool (*run)(MbConn *conn, const char *const *statements, guint count, MbRows *rows,
                GError **error);
    bool (*run_script)(MbConn *conn, const char *script, GError **error);
    bool (*describe)(MbConn *conn, const char *query, GArray *columns, GError **error);
    bool (*lookup)(MbConn *conn, const MbRelation *relation, MbLookup *lookup, GError **error);

    /* Succeeds once the job can no longer change anything: it has ended, been cancelled, or never
     * began. NULL where work ends with the connection. */
    bool (*settle)(MbConn *conn, const char *handle, GError **error);

    /* NULL where the engine has no dry run. */
    bool (*estimate)(MbConn *conn, const char *statement, int64_t *bytes, GError **error);
} MbDriver;

struct MbConn {
    const MbDriver *driver;
    GCancellable *stop;
    int64_t deadline;
    MbJobWatch *jobs; /* Like `driver`, set once open() has returned. */
    MbJobWatch own_jobs;
};

/* False, with the error that warehouse.h promises, once the work under way has to stop. */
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
 * and the second once it is seen to be over. A job that is left open gets settled. */
bool mb_conn_job_begins(MbConn *conn, const char *handle, GError **error);
void mb_conn_job_ended(MbConn *conn);

extern const MbDriver mb_driver_bigquery;
extern const MbDriver mb_driver_duckdb;
extern const MbDriver mb_driver_postgres;
extern const MbDriver mb_driver_snowflake;
extern const MbDriver mb_driver_sqlite;
extern const MbDriver mb_driver_trino;
