/* What the drivers that speak JSON over HTTP have in common. */
#pragma once

#include "driver.h"

/* A member of a JSON object; "" if it is absent or is not text. */
const char *mb_rest_text(const json_t *object, const char *key);

/* Fills each "%s" of `pattern` with an argument, escaped for a URL or a form. */
char *mb_rest_escape(const char *pattern, ...) G_GNUC_PRINTF(1, 2);

/* Adds the array `cells` as a row, or returns false if it has the wrong width. Where each cell is
 * an object, `key` names the member with its value; otherwise it is NULL. */
bool mb_rest_add_row(MbRows *rows, const json_t *cells, const char *key);

typedef struct {
    MbHttpReply http;
    json_t *json; /* The body, if it is a whole JSON object; else NULL. */
} MbRestReply;

void mb_rest_reply_clear(MbRestReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbRestReply, mb_rest_reply_clear)

/* One exchange, within the connection's stop and deadline, and with the errors that connection.h
 * promises. Any status code is a success. It clears `reply` first. */
bool mb_rest_send(MbConn *conn, MbHttpRequest request, MbRestReply *reply, GError **error);

/* How long a request that is safe to send twice is sent again while the service is out. */
typedef enum {
    MB_REST_BRIEFLY, /* A few times. Nothing is lost by failing, and the caller may try again. */
    MB_REST_THROUGH_OUTAGE, /* For two minutes. To give up on a statement that is under way means
                               paying for it twice. */
} MbRestPersistence;

/* The tries at one request. Start it as zeros, but for `persistence`. */
typedef struct {
    MbRestPersistence persistence;
    int failed;
    int64_t first_failed_at; /* On the monotonic clock. */
} MbRestTries;

/* Counts a try that failed for a passing reason, and says whether to make another. */
bool mb_rest_try_again(MbRestTries *tries);

/* mb_rest_send(), again and again after a broken exchange, a 2xx that is not JSON, a 429 or a 5xx.
 * The last reply is returned whatever it is. */
bool mb_rest_repeat(MbConn *conn, MbHttpRequest request, MbRestPersistence persistence,
                    MbRestReply *reply, GError **error);

/* mb_rest_repeat(), briefly, for the form that asks for an OAuth token. */
bool mb_rest_post_form(MbConn *conn, MbEndpoint to, const char *form, MbRestReply *reply,
                       GError **error);

/* Waits before try or poll number `round`, from 0: longer each time, and at least `retry_after`.
 * Fails as mb_conn_may_go_on() does. */
bool mb_rest_wait(MbConn *conn, int round, int64_t retry_after, GError **error);

/* The error for a reply that the protocol does not explain, such as a proxy's page. */
bool mb_rest_fail(const MbRestReply *reply, const char *service, GError **error);
