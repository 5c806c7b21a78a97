/* One query, from its POST to its last page.
 *
 * A POST only reserves an id: the query starts when its first page is asked for. So a POST whose
 * reply was lost can be sent again, since nobody knows how to start the first. A page can be asked
 * for twice too. Once started, a query goes on without its client, and can commit. */
#include "session.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <string.h>

enum {
    CANCEL_SECONDS = 5,
    SETTLE_ROUNDS = 20,
    HTTP_UNAUTHORIZED = 401,
    HTTP_GONE = 410,
};

/* Errors that are the cluster's passing trouble, and not the query's fault. */
static const char *const passing_errors[] = {
    "ABANDONED_QUERY",          "ABANDONED_TASK",
    "CLUSTER_OUT_OF_MEMORY",    "NO_NODES_AVAILABLE",
    "PAGE_TRANSPORT_ERROR",     "PAGE_TRANSPORT_TIMEOUT",
    "QUERY_QUEUE_FULL",         "REMOTE_HOST_GONE",
    "REMOTE_TASK_ERROR",        "REMOTE_TASK_MISMATCH",
    "SERVER_SHUTTING_DOWN",     "SERVER_STARTING_UP",
    "TOO_MANY_REQUESTS_FAILED", "GENERIC_INSUFFICIENT_RESOURCES",
    "HIVE_METASTORE_ERROR",     NULL};

static MbHttpRequest request_for(const MbTrino *trino, const char *url)
{
    MbHttpRequest request = {.to = trino->login, .headers = (const char *const *)trino->headers};
    request.to.url = url;
    return request;
}

static bool exchange(MbTrino *trino, MbHttpRequest request, MbRestPersistence persistence,
                     MbRestReply *reply, GError **error)
{
    if (!mb_rest_repeat(&trino->conn, request, persistence, reply, error)) {
        g_prefix_error(error, "Trino at %s: ", trino->origin);
        return false;
    }
    return reply->http.status != HTTP_UNAUTHORIZED ||
           mb_fail(error, MB_ERROR_WAREHOUSE,
                   "Trino at %s refused the sign-in (HTTP 401); check `method` and its credentials",
                   trino->origin);
}

/* With `sql` this submits a query, and without it follows one. The reply must look like a page: any
 * other JSON has no nextUri, and so would pass for the end of a query with no rows. */
static bool fetch_page(MbTrino *trino, const char *url, const char *sql, MbRestReply *page,
                       GError **error)
{
    MbHttpRequest request = request_for(trino, url);
    request.body = sql;
    if (!exchange(trino, request, sql != NULL ? MB_REST_BRIEFLY : MB_REST_THROUGH_OUTAGE, page,
                  error)) {
        return false;
    }
    return (page->http.status == 200 && mb_rest_text(page->json, "id")[0] != '\0' &&
            json_is_object(json_object_get(page->json, "stats"))) ||
           mb_rest_fail(page, "Trino", error);
}

/* Only the path of nextUri is used, so credentials go to no host but the profile's. */
static char *next_url(const MbTrino *trino, const json_t *page, GError **error)
{
    g_autoptr(GUri) next = g_uri_parse(mb_rest_text(page, "nextUri"), G_URI_FLAGS_ENCODED, NULL);
    if (next == NULL || g_uri_get_path(next)[0] != '/') {
        mb_fail(error, MB_ERROR_WAREHOUSE, "Trino's link to the next page is not a URL");
        return NULL;
    }
    const char *parameters = g_uri_get_query(next);
    return g_strconcat(trino->origin, g_uri_get_path(next), parameters != NULL ? "?" : "",
                       parameters, NULL);
}

static bool collect(MbTrinoQuery *query, const json_t *page, GError **error)
{
    const json_t *columns = json_object_get(page, "columns");
    const json_t *data = json_object_get(page, "data");
    size_t width = json_array_size(columns);
    if (query->columns != NULL && query->columns->len == 0) {
        for (size_t i = 0; i < width; i++) {
            const json_t *column = json_array_get(columns, i);
            mb_columns_add(query->columns, mb_rest_text(column, "name"),
                           mb_rest_text(column, "type"));
        }
    }
    MbRows *rows = query->rows;
    if (rows == NULL) {
        return true;
    }
    rows->width = rows->width > 0 ? rows->width : (guint)width;
    bool readable = data == NULL || json_is_array(data);
    for (size_t i = 0; readable && i < json_array_size(data); i++) {
        readable = mb_rest_add_row(rows, json_array_get(data, i), NULL);
    }
    return readable || mb_fail(error, MB_ERROR_WAREHOUSE, "Trino sent rows in an unknown form");
}

/* When a worker dies, the coordinator goes on calling its queries RUNNING for minutes. What tells
 * is that their figures freeze. In a queue, or while planning, they have yet to move.
 * `last` keeps the previous figures, and `since` the time at which they last moved. */
static bool check_progress(const MbTrino *trino, const json_t *page, GString *last, int64_t *since,
                           GError **error)
{
    static const char *const signs[] = {"completedSplits", "processedRows", "processedBytes",
                                        "cpuTimeMillis", "wallTimeMillis"};
    const json_t *stats = json_object_get(page, "stats");
    g_autoptr(GString) figures = g_string_new(mb_rest_text(stats, "state"));
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        g_string_append_printf(figures, " %" JSON_INTEGER_FORMAT,
                               json_integer_value(json_object_get(stats, signs[i])));
    }
    if (!g_string_equal(figures, last) || json_object_get(page, "data") != NULL ||
        json_is_true(json_object_get(stats, "queued")) ||
        g_str_has_prefix(figures->str, "PLANNING")) {
        *since = g_get_monotonic_time();
    }
    g_string_assign(last, figures->str);
    return trino->stall_timeout == 0 || g_get_monotonic_time() - *since < trino->stall_timeout ||
           mb_fail(error, MB_ERROR_TRANSIENT,
                   "Trino query %s made no progress for %s, as when a worker dies, and was "
                   "cancelled; if it is only slow, raise the target's stall_timeout",
                   mb_rest_text(page, "id"), mb_duration(trino->stall_timeout).text);
}

/* One brief try, even after the deadline. A job stays open until it is seen to be over. */
static void cancel(MbTrino *trino, const char *url)
{
    g_auto(MbHttpReply) reply = {0};
    MbHttpRequest request = request_for(trino, url);
    request.method = "DELETE";
    request.to.timeout = CANCEL_SECONDS * G_TIME_SPAN_SECOND;
    mb_http_send(trino->conn.http, &request, &reply, NULL);
}

/* Leaves the last page in `page`. The server answers once it has news, or after a second. */
static bool follow(MbTrino *trino, MbTrinoQuery *query, MbRestReply *page, GError **error)
{
    g_autoptr(GString) figures = g_string_new(NULL);
    int64_t since = 0;
    g_autofree char *url = NULL;
    bool ok = collect(query, page->json, error);
    while (ok && json_object_get(page->json, "nextUri") != NULL) {
        g_free(url);
        url = next_url(trino, page->json, error);
        ok = url != NULL && check_progress(trino, page->json, figures, &since, error) &&
             fetch_page(trino, url, NULL, page, error) && collect(query, page->json, error);
    }
    if (!ok && url != NULL) {
        cancel(trino, url);
    }
    return ok;
}

bool mb_trino_failed_with(const MbTrinoQuery *query, const char *name)
{
    return strcmp(mb_rest_text(query->failure, "errorName"), name) == 0;
}

/* ICEBERG_COMMIT_ERROR also covers a commit whose outcome is unknown, so the cause decides. */
bool mb_trino_conflicted(const MbTrinoQuery *query)
{
    const json_t *cause = json_object_get(query->failure, "failureInfo");
    for (; cause != NULL; cause = json_object_get(cause, "cause")) {
        const char *type = mb_rest_text(cause, "type");
        if (g_str_has_suffix(type, ".CommitFailedException") ||
            g_str_has_suffix(type, ".TransactionConflictException") ||
            (g_str_has_suffix(type, ".ValidationException") &&
             mb_trino_failed_with(query, "ICEBERG_COMMIT_ERROR"))) {
            return true;
        }
    }
    return mb_trino_failed_with(query, "TRANSACTION_CONFLICT");
}

static bool fail_with_reason(const MbTrinoQuery *query, const char *id, GError **error)
{
    const char *name = mb_rest_text(query->failure, "errorName");
    const char *message = mb_rest_text(query->failure, "message");
    const char *reason = mb_rest_text(
        json_object_get(json_object_get(query->failure, "failureInfo"), "cause"), "message");
    bool adds = strstr(message, reason) == NULL;
    bool may_pass = g_strv_contains(passing_errors, name) || mb_trino_conflicted(query) ||
                    mb_trino_failed_with(query, "ICEBERG_COMMIT_ERROR");
    return mb_fail(error, may_pass ? MB_ERROR_TRANSIENT : MB_ERROR_WAREHOUSE,
                   "%s%s%s (%s, query %s)", message, adds ? ": " : "", adds ? reason : "", name,
                   id);
}

void mb_trino_query_clear(MbTrinoQuery *query)
{
    json_decref(g_steal_pointer(&query->failure));
}

bool mb_trino_query(MbTrino *trino, MbTrinoQuery *query, GError **error)
{
    g_autofree char *url = g_strconcat(trino->origin, "/v1/statement", NULL);
    g_auto(MbRestReply) page = {0};
    if (!fetch_page(trino, url, query->sql, &page, error) ||
        (query->writes &&
         !mb_conn_job_begins(&trino->conn, mb_rest_text(page.json, "id"), error)) ||
        !follow(trino, query, &page, error)) {
        return false;
    }
    if (query->writes) {
        mb_conn_job_ended(&trino->conn);
    }
    query->failure = json_incref(json_object_get(page.json, "error"));
    return query->failure == NULL || fail_with_reason(query, mb_rest_text(page.json, "id"), error);
}

/* A query that the coordinator does not know never started, ended long ago, or died with it. */
bool mb_trino_settle(MbConn *conn, const char *id, GError **error)
{
    MbTrino *trino = (MbTrino *)conn;
    g_autofree char *escaped = g_uri_escape_string(id, NULL, FALSE);
    g_autofree char *url = g_strconcat(trino->origin, "/v1/query/", escaped, NULL);
    g_auto(MbRestReply) reply = {0};
    for (int round = 0; round < SETTLE_ROUNDS; round++) {
        if (!exchange(trino, request_for(trino, url), MB_REST_BRIEFLY, &reply, error)) {
            return false;
        }
        const char *state = mb_rest_text(reply.json, "state");
        if (reply.http.status == HTTP_GONE || g_str_equal(state, "FINISHED") ||
            g_str_equal(state, "FAILED")) {
            return true;
        }
        if (state[0] == '\0') {
            return mb_rest_fail(&reply, "Trino", error);
        }
        cancel(trino, url);
        if (!mb_rest_wait(conn, round, 0, error)) {
            return false;
        }
    }
    return mb_fail(error, MB_ERROR_TRANSIENT, "Trino query %s does not stop; kill it there", id);
}
