/* The table of drivers, and what is the same for all of them. */
#include "driver.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"

static const MbDriver *const drivers[] = {
    &mb_driver_bigquery,  &mb_driver_duckdb, &mb_driver_postgres,
    &mb_driver_snowflake, &mb_driver_sqlite, &mb_driver_trino,
};

static const MbDriver *find_driver(const char *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        if (g_strcmp0(drivers[i]->type, type) == 0) {
            return drivers[i];
        }
    }
    return NULL;
}

bool mb_warehouse_has_driver(const char *type)
{
    return find_driver(type) != NULL;
}

bool mb_warehouse_writes_in_parallel(const char *type)
{
    const MbDriver *driver = find_driver(type);
    return driver != NULL && driver->writes_in_parallel;
}

bool mb_warehouse_estimates(const char *type)
{
    const MbDriver *driver = find_driver(type);
    return driver != NULL && driver->estimate != NULL;
}

MbConn *mb_conn_open(const MbConnOptions *options, GError **error)
{
    const MbDriver *driver = find_driver(options->type);
    if (options->type == NULL) {
        mb_fail(error, MB_ERROR_REFUSED,
                "there is no warehouse to connect to; add one under `targets` in mbplan.yml");
        return NULL;
    }
    if (driver == NULL) {
        mb_fail(error, MB_ERROR_REFUSED,
                "mbplan writes SQL for %s but does not connect to it; use `plan` or `backfill` "
                "with --format sql, and run that script in its client",
                options->type);
        return NULL;
    }
    MbConn *conn = driver->open(options, error);
    if (conn != NULL) {
        conn->driver = driver;
        conn->jobs = options->jobs != NULL ? options->jobs : &conn->own_jobs;
    }
    return conn;
}

void mb_conn_close(MbConn *conn)
{
    if (conn != NULL) {
        mb_conn_limit(conn, NULL, 0);
        g_free(conn->own_jobs.open);
        conn->driver->close(conn);
    }
}

void mb_conn_limit(MbConn *conn, GCancellable *stop, int64_t deadline)
{
    g_set_object(&conn->stop, stop);
    conn->deadline = deadline;
}

bool mb_conn_may_go_on(const MbConn *conn, GError **error)
{
    if (g_cancellable_is_cancelled(conn->stop)) {
        return mb_fail(error, MB_ERROR_CANCELLED, "cancelled");
    }
    if (conn->deadline != 0 && g_get_monotonic_time() >= conn->deadline) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "the statement timed out and was cancelled");
    }
    return true;
}

MbLimits mb_conn_begin_overtime(MbConn *conn, int seconds)
{
    MbLimits limits = {g_steal_pointer(&conn->stop), conn->deadline};
    conn->deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
    return limits;
}

void mb_conn_end_overtime(MbConn *conn, MbLimits limits)
{
    conn->stop = limits.stop;
    conn->deadline = limits.deadline;
}

bool mb_conn_job_begins(MbConn *conn, const char *handle, GError **error)
{
    MbJobWatch *jobs = conn->jobs;
    if (jobs->begins != NULL && !jobs->begins(handle, jobs->context, error)) {
        return false;
    }
    g_free(jobs->open);
    jobs->open = g_strdup(handle);
    return true;
}

void mb_conn_job_ended(MbConn *conn)
{
    g_autofree char *handle = g_steal_pointer(&conn->jobs->open);
    if (handle != NULL && conn->jobs->ended != NULL) {
        conn->jobs->ended(handle, conn->jobs->context);
    }
}

bool mb_conn_settle(MbConn *conn, GError **error)
{
    if (!mb_conn_may_go_on(conn, error)) {
        return false;
    }
    g_autofree char *handle = g_strdup(conn->jobs->open);
    if (handle != NULL && conn->driver->settle != NULL &&
        !conn->driver->settle(conn, handle, error)) {
        g_prefix_error(error, "an earlier job may still be writing, and cannot be settled: ");
        return false;
    }
    mb_conn_job_ended(conn);
    return true;
}

static bool run(MbConn *conn, const char *const *statements, guint count, MbRows **rows,
                GError **error)
{
    g_autoptr(MbRows) result = NULL;
    if (rows != NULL) {
        *rows = NULL;
        result = mb_rows_new();
    }
    if (count > 0 && !(mb_conn_settle(conn, error) &&
                       conn->driver->run(conn, statements, count, result, error))) {
        return false;
    }
    if (rows != NULL) {
        *rows = g_steal_pointer(&result);
    }
    return true;
}

bool mb_conn_run(MbConn *conn, const GPtrArray *statements, MbRows **rows, GError **error)
{
    return run(conn, (const char *const *)statements->pdata, statements->len, rows, error);
}

MbRows *mb_conn_query(MbConn *conn, const char *query, GError **error)
{
    MbRows *rows = NULL;
    run(conn, &query, 1, &rows, error);
    return rows;
}

bool mb_conn_run_script(MbConn *conn, const char *script, GError **error)
{
    return mb_conn_settle(conn, error) && conn->driver->run_script(conn, script, error);
}

GArray *mb_conn_describe(MbConn *conn, const char *query, GError **error)
{
    g_autoptr(GArray) columns = mb_columns_new();
    if (!mb_conn_settle(conn, error) || !conn->driver->describe(conn, query, columns, error)) {
        return NULL;
    }
    return g_steal_pointer(&columns);
}

bool mb_conn_estimate(MbConn *conn, const char *statement, int64_t *bytes, GError **error)
{
    return mb_conn_settle(conn, error) && conn->driver->estimate(conn, statement, bytes, error);
}

bool mb_conn_lookup(MbConn *conn, const MbRelation *relation, MbLookup *lookup, GError **error)
{
    g_autofree char *name = mb_relation_describe(relation);
    g_autoptr(GError) cause = NULL;
    *lookup = (MbLookup){0};
    if (!mb_conn_settle(conn, &cause) || !conn->driver->lookup(conn, relation, lookup, &cause)) {
        mb_log(MB_LOG_DEBUG, "lookup of %s: unknown: %s", name, cause->message);
        mb_lookup_clear(lookup);
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (lookup->found == MB_FOUND_NOTHING) {
        mb_log(MB_LOG_DEBUG, "lookup of %s: absent", name);
    } else {
        mb_log(MB_LOG_DEBUG, "lookup of %s: present (%s)", name, lookup->kind);
    }
    return true;
}

void mb_lookup_clear(MbLookup *lookup)
{
    g_clear_pointer(&lookup->kind, g_free);
    g_clear_pointer(&lookup->columns, g_array_unref);
    lookup->found = MB_FOUND_NOTHING;
}
