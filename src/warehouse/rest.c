#include "rest.h"

#include "mbplan/base/error.h"
#include "mbplan/base/json.h"
#include "mbplan/base/log.h"
#include "mbplan/base/pause.h"
#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"

enum {
    BRIEF_TRIES = 6,
    OUTAGE_SECONDS = 120, /* Trino abandons a query whose client is silent for five minutes. */
    FIRST_WAIT_MS = 25,
    LONGEST_WAIT_MS = 2000,
    LONGEST_RETRY_AFTER_SECONDS = 120,
    EXCHANGE_SECONDS = 120,
    QUOTED_CHARACTERS = 200,
};

const char *mb_rest_text(const json_t *object, const char *key)
{
    const char *text = mb_json_text(object, key);
    return text != NULL ? text : "";
}

char *mb_rest_escape(const char *pattern, ...)
{
    g_auto(GStrv) parts = g_strsplit(pattern, "%s", -1);
    GString *filled = g_string_new(parts[0]);
    va_list arguments;
    va_start(arguments, pattern);
    for (GStrv part = parts + 1; *part != NULL; part++) {
        g_string_append_uri_escaped(filled, va_arg(arguments, const char *), NULL, FALSE);
        g_string_append(filled, *part);
    }
    va_end(arguments);
    return g_string_free(filled, FALSE);
}

bool mb_rest_add_row(MbRows *rows, const json_t *cells, const char *key)
{
    if (json_array_size(cells) != rows->width) {
        return false;
    }
    for (guint i = 0; i < rows->width; i++) {
        const json_t *cell = json_array_get(cells, i);
        const json_t *value = key != NULL ? json_object_get(cell, key) : cell;
        bool is_text = value == NULL || json_is_string(value) || json_is_null(value);
        g_ptr_array_add(rows->cells, is_text ? g_strdup(json_string_value(value))
                                             : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT));
    }
    rows->height++;
    return true;
}

void mb_rest_reply_clear(MbRestReply *reply)
{
    mb_http_reply_clear(&reply->http);
    json_decref(reply->json);
    *reply = (MbRestReply){0};
}

bool mb_rest_send(MbConn *conn, MbHttpRequest request, MbRestReply *reply, GError **error)
{
    mb_rest_reply_clear(reply);
    if (!mb_conn_may_go_on(conn, error)) {
        return false;
    }
    conn->http = conn->http != NULL ? conn->http : mb_http_new();
    request.to.stop = conn->stop;
    request.to.timeout = EXCHANGE_SECONDS * G_TIME_SPAN_SECOND;
    if (conn->deadline != 0) {
        /* A little past it, so that the failure is seen to be the deadline's. */
        int64_t left = conn->deadline - g_get_monotonic_time() + 10 * G_TIME_SPAN_MILLISECOND;
        request.to.timeout = CLAMP(left, 1, request.to.timeout);
    }
    g_autoptr(GError) failure = NULL;
    if (!mb_http_send(conn->http, &request, &reply->http, &failure)) {
        MbErrorCode code =
            failure->code == MB_ERROR_SYSTEM ? MB_ERROR_WAREHOUSE : (MbErrorCode)failure->code;
        return mb_conn_may_go_on(conn, error) && mb_fail(error, code, "%s", failure->message);
    }
    json_auto_t *json =
        json_loadb(reply->http.body->str, reply->http.body->len, JSON_ALLOW_NUL, NULL);
    reply->json = json_is_object(json) ? json_incref(json) : NULL;
    return true;
}

static bool may_pass(const MbRestReply *reply)
{
    int status = reply->http.status;
    return status == 429 || status >= 500 ||
           (status / 100 == 2 && status != 204 && reply->json == NULL);
}

bool mb_rest_try_again(MbRestTries *tries)
{
    int64_t now = g_get_monotonic_time();
    if (tries->failed++ == 0) {
        tries->first_failed_at = now;
    }
    if (tries->failed < BRIEF_TRIES) {
        return true;
    }
    int64_t left = tries->first_failed_at + OUTAGE_SECONDS * G_TIME_SPAN_SECOND - now;
    if (tries->persistence == MB_REST_BRIEFLY || left <= 0) {
        return false;
    }
    if (tries->failed == BRIEF_TRIES) {
        mb_log(MB_LOG_NOTICE, "the warehouse gives no news of a statement; asking for another %s",
               mb_duration(left).text);
    }
    return true;
}

bool mb_rest_repeat(MbConn *conn, MbHttpRequest request, MbRestPersistence persistence,
                    MbRestReply *reply, GError **error)
{
    MbRestTries tries = {.persistence = persistence};
    for (;;) {
        g_autoptr(GError) failure = NULL;
        bool answered = mb_rest_send(conn, request, reply, &failure);
        bool is_out = answered ? may_pass(reply) : failure->code == MB_ERROR_TRANSIENT;
        if (!is_out || !mb_rest_try_again(&tries)) {
            return answered || mb_fail_with(error, &failure);
        }
        if (!mb_rest_wait(conn, tries.failed, reply->http.retry_after, error)) {
            return false;
        }
    }
}

bool mb_rest_post_form(MbConn *conn, MbEndpoint to, const char *form, MbRestReply *reply,
                       GError **error)
{
    static const char *const headers[] = {"Content-Type: application/x-www-form-urlencoded", NULL};
    MbHttpRequest request = {.to = to, .headers = headers, .body = form};
    return mb_rest_repeat(conn, request, MB_REST_BRIEFLY, reply, error);
}

bool mb_rest_wait(MbConn *conn, int round, int64_t retry_after, GError **error)
{
    int64_t wait = MIN(FIRST_WAIT_MS << MIN(round, 10), LONGEST_WAIT_MS) * G_TIME_SPAN_MILLISECOND;
    wait = MAX(wait, MIN(retry_after, LONGEST_RETRY_AFTER_SECONDS * G_TIME_SPAN_SECOND));
    if (conn->deadline != 0) {
        wait = MIN(wait, conn->deadline - g_get_monotonic_time());
    }
    mb_pause(wait, conn->stop);
    return mb_conn_may_go_on(conn, error);
}

bool mb_rest_fail(const MbRestReply *reply, const char *service, GError **error)
{
    /* A gateway may quote the request, and a token that is cut short would not be recognised. */
    g_autofree char *redacted =
        mb_secret_redact(reply->http.body != NULL ? reply->http.body->str : "");
    g_autofree char *body = mb_text_one_line(redacted);
    g_autofree char *start =
        g_utf8_substring(body, 0, MIN(g_utf8_strlen(body, -1), QUOTED_CHARACTERS));
    return mb_fail(error, may_pass(reply) ? MB_ERROR_TRANSIENT : MB_ERROR_WAREHOUSE,
                   "%s answered HTTP %d%s%s", service, reply->http.status,
                   start[0] != '\0' ? ": " : "", start);
}
