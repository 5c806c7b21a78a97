#include "driver.h"

#include "mbplan/base/error.h"

const char *mb_conn_keep(MbConn *conn, char *text)
{
    g_ptr_array_add(conn->kept, text);
    return text;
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
    mb_conn_job_ended(conn);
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

bool mb_driver_run(MbConn *conn, const char *const *statements, guint count, MbRows *rows,
                   GError **error)
{
    if (conn->driver->run_all != NULL) {
        return conn->driver->run_all(conn, statements, count, rows, error);
    }
    for (guint i = 0; i < count; i++) {
        if (!conn->driver->run_one(conn, statements[i], i + 1 == count ? rows : NULL, error)) {
            return false;
        }
    }
    return true;
}

MbRows *mb_driver_query(MbConn *conn, const char *query, GError **error)
{
    g_autoptr(MbRows) rows = mb_rows_new();
    bool answered = mb_conn_may_go_on(conn, error) && mb_driver_run(conn, &query, 1, rows, error);
    return answered ? g_steal_pointer(&rows) : NULL;
}

bool mb_driver_query_columns(MbConn *conn, const char *query, GArray *columns, GError **error)
{
    g_autoptr(MbRows) rows = mb_driver_query(conn, query, error);
    for (guint row = 0; rows != NULL && row < rows->height; row++) {
        mb_columns_add(columns, mb_rows_text(rows, row, 0), mb_rows_text(rows, row, 1));
    }
    return rows != NULL;
}

bool mb_fail_left_open(GError **error)
{
    return mb_fail(error, MB_ERROR_WAREHOUSE,
                   "it left a transaction open, which was rolled back; add COMMIT");
}
