/* Requests to BigQuery's REST API, and what their errors mean. The reason decides, not the status:
 * a rate limit and a missing privilege are both 403. */
#include "session.h"

#include "mbplan/base/error.h"

#include <string.h>

static const char *const passing_reasons[] = {
    "rateLimitExceeded",    "backendError",    "internalError",    "badGateway",
    "jobRateLimitExceeded", "jobBackendError", "jobInternalError", NULL};

/* Writers that got in each other's way. These share their reasons with mistakes in SQL. */
static const char *const conflicts[] = {"due to concurrent update",
                                        "Too many DML statements outstanding"};

void mb_bigquery_reply_clear(MbBigQueryReply *reply)
{
    mb_rest_reply_clear(&reply->rest);
    reply->in_doubt = false;
}

bool mb_bigquery_fail(const char *reason, const char *message, GError **error)
{
    bool passes = g_strv_contains(passing_reasons, reason);
    for (size_t i = 0; i < G_N_ELEMENTS(conflicts); i++) {
        passes |= strstr(message, conflicts[i]) != NULL;
    }
    const char *advice = g_str_equal(reason, "bytesBilledLimitExceeded")
                             ? "; read less in a batch, or raise maximum_bytes_billed"
                             : "";
    return mb_fail(error, passes ? MB_ERROR_TRANSIENT : MB_ERROR_WAREHOUSE, "%s%s",
                   message[0] != '\0' ? message : reason, advice);
}

static const char *reason_of(const MbRestReply *reply)
{
    const json_t *errors = json_object_get(json_object_get(reply->json, "error"), "errors");
    return mb_rest_text(json_array_get(errors, 0), "reason");
}

static const char *message_of(const MbRestReply *reply)
{
    return mb_rest_text(json_object_get(reply->json, "error"), "message");
}

const char *mb_bigquery_refusal(const MbBigQueryReply *reply, int status, const char *reason)
{
    bool matches =
        reply->rest.http.status == status && g_str_equal(reason_of(&reply->rest), reason);
    return matches ? message_of(&reply->rest) : NULL;
}

static bool send_once(MbBigQuery *bq, MbHttpRequest request, MbBigQueryReply *reply, GError **error)
{
    MbRestReply *rest = &reply->rest;
    mb_rest_reply_clear(rest);
    if (!mb_google_sign_in(bq, error)) {
        return false;
    }
    g_autofree char *bearer = g_strconcat("Authorization: Bearer ", bq->auth.token, NULL);
    g_autofree char *quota = bq->quota_project != NULL
                                 ? mb_rest_escape("X-Goog-User-Project: %s", bq->quota_project)
                                 : NULL;
    request.headers = (const char *const[]){bearer, "Content-Type: application/json", quota, NULL};
    if (!mb_rest_send(&bq->base, bq->http, request, rest, error)) {
        reply->in_doubt |= rest->http.was_sent;
        return false;
    }
    int status = rest->http.status;
    if (status / 100 == 2 && rest->json != NULL && json_object_get(rest->json, "error") == NULL) {
        return true;
    }
    reply->in_doubt |= status / 100 != 4;
    if (status == 429 || reason_of(rest)[0] == '\0') {
        return mb_rest_fail(rest, "BigQuery", error);
    }
    return mb_bigquery_fail(reason_of(rest), message_of(rest), error);
}

static bool call(MbBigQuery *bq, const char *path, const json_t *body,
                 MbRestPersistence persistence, MbBigQueryReply *reply, GError **error)
{
    g_autofree char *url = g_strconcat(bq->endpoint, "/bigquery/v2/projects/", path, NULL);
    g_autofree char *text = body != NULL ? json_dumps(body, JSON_COMPACT) : NULL;
    bool renewed = false;
    mb_bigquery_reply_clear(reply);
    for (MbRestTries tries = {.persistence = persistence};;) {
        g_autoptr(GError) failure = NULL;
        if (send_once(bq, (MbHttpRequest){.to.url = url, .body = text}, reply, &failure)) {
            return true;
        }
        if (reply->rest.http.status == 401 && !renewed && mb_google_auth_expire(&bq->auth)) {
            renewed = true;
            continue;
        }
        if (failure->code != MB_ERROR_TRANSIENT || !mb_rest_try_again(&tries)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (!mb_rest_wait(&bq->base, tries.failed, reply->rest.http.retry_after, error)) {
            return false;
        }
    }
}

bool mb_bigquery_call(MbBigQuery *bq, const char *path, const json_t *body, MbBigQueryReply *reply,
                      GError **error)
{
    return call(bq, path, body, MB_REST_BRIEFLY, reply, error);
}

bool mb_bigquery_poll(MbBigQuery *bq, const char *path, MbBigQueryReply *reply, GError **error)
{
    return call(bq, path, NULL, MB_REST_THROUGH_OUTAGE, reply, error);
}
