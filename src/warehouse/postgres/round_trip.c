/* One round trip, during which nothing blocks for longer than a tick.
 *
 * Once the work has to stop, the server is asked to cancel it and is given a little time to answer.
 * Work that succeeded in spite of that is a success, since it may have committed. The connection
 * is kept only if the server has answered in full and no cancel request is still on its way, for a
 * late one would hit the next statement. */
#include "session.h"

#include "mbplan/base/error.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>

enum {
    TICK_MS = 20,
    CANCEL_AGAIN_MS = 500, /* The server ignores a request that falls between two statements. */
    GIVE_UP_MS = 3000,
};

typedef struct {
    MbPgConn *conn;
    const MbPgStatement *statements; /* NULL for a script. */
    guint count, answered;

    PGresult *last;        /* The latest good result. */
    PGresult *failed;      /* The first bad one. */
    const char *objection; /* Our own, to a result that the server thinks good. */
    bool is_complete;

    int64_t give_up_at; /* 0 until the work has to stop. */
    int64_t cancel_at;
    bool is_cancelling;
    pthread_t canceller;
} Exchange;

static int64_t from_now(int milliseconds)
{
    return g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
}

/* PQcancel() has no timeout, so it gets a thread that can be left behind. */
static void *send_cancel(void *request)
{
    char ignored[256];
    PQcancel(request, ignored, sizeof ignored);
    PQfreeCancel(request);
    return NULL;
}

static bool cancel_is_pending(Exchange *exchange)
{
    if (exchange->is_cancelling && pthread_tryjoin_np(exchange->canceller, NULL) == 0) {
        exchange->is_cancelling = false;
    }
    return exchange->is_cancelling;
}

/* False if the request had to be left behind. */
static bool settle_cancel(Exchange *exchange)
{
    while (cancel_is_pending(exchange)) {
        if (g_get_monotonic_time() >= exchange->give_up_at) {
            pthread_detach(exchange->canceller);
            return false;
        }
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
    return true;
}

/* Once the work has to stop, keeps asking the server to cancel. False when it is time to give up.
 */
static bool enforce_limits(Exchange *exchange)
{
    if (mb_conn_may_go_on(&exchange->conn->base, NULL)) {
        return true;
    }
    if (exchange->give_up_at == 0) {
        exchange->give_up_at = from_now(GIVE_UP_MS);
    }
    int64_t now = g_get_monotonic_time();
    if (now >= exchange->give_up_at) {
        return false;
    }
    if (now >= exchange->cancel_at && !cancel_is_pending(exchange)) {
        PGcancel *request = PQgetCancel(exchange->conn->pg);
        exchange->cancel_at = from_now(CANCEL_AGAIN_MS);
        exchange->is_cancelling =
            pthread_create(&exchange->canceller, NULL, send_cancel, request) == 0;
        if (!exchange->is_cancelling) {
            PQfreeCancel(request);
        }
    }
    return true;
}

/* True once PQgetResult() will not block. */
static bool await_result(Exchange *exchange)
{
    PGconn *pg = exchange->conn->pg;
    int unsent = PQflush(pg);
    while (PQisBusy(pg)) {
        if (unsent < 0 || !enforce_limits(exchange)) {
            return false;
        }
        poll(&(struct pollfd){PQsocket(pg), unsent > 0 ? POLLIN | POLLOUT : POLLIN, 0}, 1, TICK_MS);
        if (!PQconsumeInput(pg)) {
            return false;
        }
        unsent = PQflush(pg);
    }
    return PQstatus(pg) == CONNECTION_OK;
}

/* To the server, a COMMIT of a failed transaction is no error; only its tag tells. */
static bool is_failed_commit(const Exchange *exchange, PGresult *result)
{
    return exchange->answered < exchange->count && strcmp(PQcmdStatus(result), "ROLLBACK") == 0 &&
           g_regex_match_simple("^\\s*(commit|end)\\b",
                                exchange->statements[exchange->answered].sql, G_REGEX_CASELESS, 0);
}

/* False if nothing more is to be read. */
static bool take_result(Exchange *exchange, PGresult *taken)
{
    g_autoptr(PGresult) result = taken;
    switch (PQresultStatus(result)) {
    case PGRES_PIPELINE_SYNC:
        exchange->is_complete = PQexitPipelineMode(exchange->conn->pg);
        return false;
    case PGRES_COPY_IN:
    case PGRES_COPY_OUT:
    case PGRES_COPY_BOTH:
        exchange->objection = "COPY cannot use STDIN or STDOUT here; name a file on the server";
        return false;
    case PGRES_COMMAND_OK:
    case PGRES_TUPLES_OK:
    case PGRES_EMPTY_QUERY:
        if (is_failed_commit(exchange, result)) {
            exchange->objection = "the transaction had failed, so its COMMIT rolled it back";
        }
        if (g_str_has_prefix(PQcmdStatus(result), "INSERT ")) {
            exchange->conn->inserted += g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
        }
        PQclear(exchange->last);
        exchange->last = g_steal_pointer(&result);
        break;
    default:
        if (exchange->failed == NULL) {
            exchange->failed = g_steal_pointer(&result);
        }
    }
    exchange->answered++;
    return true;
}

/* A NULL result marks the end of a script; in a pipeline it only marks the end of one statement. */
static void read_results(Exchange *exchange)
{
    while (await_result(exchange)) {
        PGresult *result = PQgetResult(exchange->conn->pg);
        if (result == NULL && exchange->statements == NULL) {
            exchange->is_complete = true;
            return;
        }
        if (result != NULL ? !take_result(exchange, result)
                           : PQtransactionStatus(exchange->conn->pg) != PQTRANS_ACTIVE) {
            return;
        }
    }
}

static bool check_outcome(const Exchange *exchange, GError **error)
{
    if (exchange->objection != NULL) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "%s", exchange->objection);
    }
    if (exchange->is_complete && exchange->failed == NULL) {
        return true;
    }
    g_autoptr(GError) limit = NULL;
    if (exchange->give_up_at != 0 && !mb_conn_may_go_on(&exchange->conn->base, &limit)) {
        return mb_fail(error, (MbErrorCode)limit->code, "%s%s", limit->message,
                       exchange->is_complete ? "" : ", but the server did not confirm it");
    }
    return exchange->is_complete ? mb_pg_fail_statement(exchange->failed, error)
                                 : mb_pg_fail_lost(exchange->conn->pg, exchange->failed, error);
}

static PGresult *finish(Exchange *exchange, bool was_sent, GError **error)
{
    exchange->conn->inserted = 0;
    if (was_sent) {
        read_results(exchange);
    }
    bool succeeded = check_outcome(exchange, error);
    if (!settle_cancel(exchange) || !exchange->is_complete) {
        g_clear_pointer(&exchange->conn->pg, PQfinish);
    }
    PQclear(exchange->failed);
    if (!succeeded) {
        g_clear_pointer(&exchange->last, PQclear);
    }
    return exchange->last;
}

static bool check_open(const MbPgConn *self, GError **error)
{
    return self->pg != NULL ||
           mb_fail(error, MB_ERROR_TRANSIENT, "the connection was closed after an earlier failure");
}

/* Statements stay unnamed, which every pooler can follow. */
static bool send_statement(PGconn *pg, const MbPgStatement *statement)
{
    if (statement->describe_only) {
        return PQsendPrepare(pg, "", statement->sql, 0, NULL) && PQsendDescribePrepared(pg, "");
    }
    return PQsendQueryParams(pg, statement->sql, statement->parameter_count, NULL,
                             statement->parameters, NULL, NULL, 0);
}

PGresult *mb_pg_run(MbPgConn *self, const MbPgStatement *statements, guint count, GError **error)
{
    if (!check_open(self, error)) {
        return NULL;
    }
    bool sent = PQenterPipelineMode(self->pg);
    for (guint i = 0; sent && i < count; i++) {
        sent = send_statement(self->pg, &statements[i]);
    }
    Exchange exchange = {.conn = self, .statements = statements, .count = count};
    return finish(&exchange, sent && PQpipelineSync(self->pg), error);
}

bool mb_pg_run_script(MbPgConn *self, const char *script, GError **error)
{
    if (!check_open(self, error)) {
        return false;
    }
    Exchange exchange = {.conn = self};
    g_autoptr(PGresult) last = finish(&exchange, PQsendQuery(self->pg, script), error);
    return last != NULL;
}
