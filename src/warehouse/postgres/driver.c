/* The PostgreSQL driver: a session, and the statements that run in it. */
#include "session.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"

enum {
    ROLLBACK_SECONDS = 10,
    OLDEST_VERSION = 14, /* The first with date_bin(), and to notice a client that has died. */
};

/* dbt puts the role into SET ROLE as it is written, so its profiles may count on folding, or bring
 * their own quotes. */
static const char set_role[] =
    "SELECT set_config('role', coalesce((\n"
    "  SELECT rolname::text FROM pg_catalog.pg_roles\n"
    "  WHERE $1::text IN (rolname, '\"' || rolname || '\"') OR rolname = lower($1)\n"
    "  ORDER BY rolname <> $1 LIMIT 1), $1), false)";

static const char set_search_path[] = "SELECT set_config('search_path', $1, false)";

/* The next three are skipped behind a pooler, which would hand them on to its other clients. A
 * pooler is known by the process id that it announces, $1, which is not the server's. */
static const char set_read_only[] =
    "SELECT set_config('default_transaction_read_only', 'on', false)"
    " WHERE pg_backend_pid() = $1";

/* For the ledger store, whose writers queue for one row. At a stricter level they would fail. */
static const char set_read_committed[] =
    "SELECT set_config('default_transaction_isolation', 'read committed', false)"
    " WHERE pg_backend_pid() = $1";

/* Without it the statement of a killed client runs to its end, and holds its locks until then. */
static const char set_client_check[] =
    "SELECT set_config('client_connection_check_interval', '250ms', false)"
    " WHERE pg_backend_pid() = $1 AND current_setting('client_connection_check_interval') = '0'";

static bool run_all(MbConn *conn, const char *const *sql, guint count, MbRows *rows, GError **error)
{
    g_autofree MbPgStatement *statements = g_new0(MbPgStatement, count);
    for (guint i = 0; i < count; i++) {
        statements[i].sql = sql[i];
    }
    g_autoptr(PGresult) result = mb_pg_run((MbPgConn *)conn, statements, count, error);
    if (result == NULL || rows == NULL) {
        return result != NULL;
    }
    rows->inserted = ((MbPgConn *)conn)->inserted;
    rows->width = (guint)PQnfields(result);
    rows->height = (guint)PQntuples(result);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < PQnfields(result); column++) {
            bool is_null = PQgetisnull(result, row, column);
            g_ptr_array_add(rows->cells,
                            is_null ? NULL : g_strdup(PQgetvalue(result, row, column)));
        }
    }
    return true;
}

/* A transaction that a script leaves open would keep its locks, and take in the next batch. */
static bool run_script(MbConn *conn, const char *script, GError **error)
{
    MbPgConn *self = (MbPgConn *)conn;
    bool was_idle = PQtransactionStatus(self->pg) == PQTRANS_IDLE;
    bool succeeded = mb_pg_run_script(self, script, error);
    if (!was_idle || PQtransactionStatus(self->pg) == PQTRANS_IDLE) {
        return succeeded;
    }
    /* Under a limit of its own, since the caller's may be what ended the script. */
    MbLimits limits = mb_conn_begin_overtime(conn, ROLLBACK_SECONDS);
    if (!mb_pg_run_script(self, "ROLLBACK", NULL)) {
        g_clear_pointer(&self->pg, PQfinish);
    }
    mb_conn_end_overtime(conn, limits);
    return succeeded && mb_fail_left_open(error);
}

/* Does nothing without a `value`. */
static bool apply_setting(MbPgConn *self, const char *sql, const char *value, GError **error)
{
    if (value == NULL || *value == '\0') {
        return true;
    }
    MbPgStatement statement = {.sql = sql, .parameter_count = 1, .parameters = {value}};
    g_autoptr(PGresult) result = mb_pg_run(self, &statement, 1, error);
    return result != NULL;
}

static bool apply_key(MbPgConn *self, const char *key, const char *sql, GError **error)
{
    const json_t *value = json_object_get(self->base.keys, key);
    if (value != NULL && !json_is_null(value) && !json_is_string(value)) {
        return mb_fail(error, MB_ERROR_INPUT, "%s must be one piece of text; put it in quotes",
                       key);
    }
    if (!apply_setting(self, sql, json_string_value(value), error)) {
        g_prefix_error(error, "cannot set the %s: ", key);
        return false;
    }
    return true;
}

/* A server refuses this setting if its operating system cannot do the check. That is no error. */
static bool ask_for_client_checks(MbPgConn *self, const char *process, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (apply_setting(self, set_client_check, process, &refusal)) {
        return true;
    }
    if (self->pg == NULL) {
        return mb_fail_with(error, &refusal);
    }
    mb_log(MB_LOG_DEBUG, "the server will not watch this connection: %s", refusal->message);
    return true;
}

/* Settings are sent as statements, because poolers refuse them in the start-up packet. */
static bool set_up_session(MbPgConn *self, GError **error)
{
    int version = PQserverVersion(self->pg) / 10000;
    if (version < OLDEST_VERSION) {
        return mb_fail(error, MB_ERROR_REFUSED,
                       "the server is PostgreSQL %d; mbplan needs %d or later", version,
                       OLDEST_VERSION);
    }
    g_autofree char *process = g_strdup_printf("%d", PQbackendPID(self->pg));
    bool takes_turns = json_is_true(json_object_get(self->base.keys, "is_ledger_store"));
    return apply_key(self, "role", set_role, error) &&
           apply_key(self, "search_path", set_search_path, error) &&
           (!self->base.read_only || apply_setting(self, set_read_only, process, error)) &&
           (!takes_turns || apply_setting(self, set_read_committed, process, error)) &&
           ask_for_client_checks(self, process, error);
}

static void close_connection(MbConn *conn)
{
    PQfinish(((MbPgConn *)conn)->pg); /* The server rolls back a transaction that is still open. */
}

static bool open_connection(MbConn *conn, GError **error)
{
    MbPgConn *self = (MbPgConn *)conn;
    int64_t timeout = 0;
    self->pg = mb_pg_connect(conn, &timeout, error);
    conn->stop = conn->open_stop;
    conn->deadline = timeout > 0 ? g_get_monotonic_time() + timeout : 0;
    bool opened = self->pg != NULL && set_up_session(self, error);
    conn->stop = NULL;
    conn->deadline = 0;
    return opened;
}

const MbDriver mb_driver_postgres = {
    .type = "postgres",
    .writes_in_parallel = true,
    .size = sizeof(MbPgConn),
    .open = open_connection,
    .close = close_connection,
    .run_all = run_all,
    .run_script = run_script,
    .describe = mb_pg_describe,
    .lookup = mb_pg_look_up,
    .settle = mb_pg_settle,
    .name_session = mb_pg_name_session,
    .defer_flush = mb_pg_defer_flush,
    .flush = mb_pg_flush,
};
