/* Commits that do not wait for the disk, and the one wait that makes them all safe. The server
 * writes its log in order, so a commit that is flushed takes all earlier ones with it.
 *
 * A crash of the server, which can lose such commits, ends every session. So it is enough that the
 * session that made them is still there to flush. Behind a pooler that proves nothing, and commits
 * wait as usual. So they do with a synchronous standby, since the flush cannot see what that has.
 */
#include "session.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"

/* It names the functions that the flush needs, so that it fails on a server without them. */
static const char defer[] =
    "SELECT before, set_config('synchronous_commit', 'off', false),\n"
    "       pg_current_wal_insert_lsn(), pg_current_wal_flush_lsn()\n"
    "FROM (SELECT current_setting('synchronous_commit') AS before OFFSET 0) setting\n"
    "WHERE pg_backend_pid() = $1 AND before <> 'off'\n"
    "  AND current_setting('synchronous_standby_names') = ''\n"
    "  AND has_function_privilege('lo_create(oid)', 'EXECUTE')";

static const char restore[] =
    "SELECT pg_current_wal_insert_lsn(), set_config('synchronous_commit', $1, false)";

/* A commit waits for the disk only if its transaction has written something. A large object is the
 * one thing that any role may write, and the rollback leaves none behind. */
static const MbPgStatement empty_commit[] = {
    {.sql = "BEGIN"},
    {.sql = "SAVEPOINT mbplan"},
    {.sql = "SELECT lo_create(0)"},
    {.sql = "ROLLBACK TO mbplan"},
    {.sql = "COMMIT"},
};

static PGresult *ask(MbPgConn *self, const char *sql, const char *value, GError **error)
{
    MbPgStatement statement = {.sql = sql, .parameter_count = 1, .parameters = {value}};
    return mb_pg_run(self, &statement, 1, error);
}

/* A server that refuses the statement simply cannot defer. Only a lost connection is an error. */
bool mb_pg_defer_flush(MbConn *conn, bool *is_deferred, GError **error)
{
    MbPgConn *self = (MbPgConn *)conn;
    *is_deferred = false;
    if (self->cannot_defer) {
        return true;
    }
    g_autofree char *process = g_strdup_printf("%d", PQbackendPID(self->pg));
    g_autoptr(GError) refusal = NULL;
    g_autoptr(PGresult) result = ask(self, defer, process, &refusal);
    if (result == NULL && refusal->code != MB_ERROR_WAREHOUSE) {
        return mb_fail_with(error, &refusal);
    }
    *is_deferred = result != NULL && PQntuples(result) == 1;
    self->cannot_defer = !*is_deferred;
    if (*is_deferred) {
        g_strlcpy(self->synchronous_commit, PQgetvalue(result, 0, 0),
                  sizeof self->synchronous_commit);
    } else if (result == NULL) {
        mb_log(MB_LOG_DEBUG, "each commit will wait for the disk: %s", refusal->message);
    }
    return true;
}

bool mb_pg_flush(MbConn *conn, GError **error)
{
    MbPgConn *self = (MbPgConn *)conn;
    g_autoptr(PGresult) written = ask(self, restore, self->synchronous_commit, error);
    g_autoptr(PGresult) committed =
        written != NULL ? mb_pg_run(self, empty_commit, G_N_ELEMENTS(empty_commit), error) : NULL;
    g_autoptr(PGresult) flushed =
        committed != NULL ? ask(self, "SELECT WHERE pg_current_wal_flush_lsn() >= $1::pg_lsn",
                                PQgetvalue(written, 0, 0), error)
                          : NULL;
    return flushed != NULL &&
           (PQntuples(flushed) == 1 ||
            mb_fail(error, MB_ERROR_WAREHOUSE, "the server has not flushed its log"));
}
