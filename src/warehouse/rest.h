/* What the drivers that speak JSON over HTTP have in common. */
#pragma once

#include "driver.h"
#include "mbplan/base/http.h"

/* A member of a JSON object; "" if it is absent or is not text. */
const char *mb_rest_text(const json_t *object, const char *key);

/* Fills each "%s" of `pattern` with an argument, escaped for a URL or a form. */
char *mb_rest_escape(const char *pattern, ...) G_GNUC_PRINTF(1, 2);

typedef struct {
    MbHttpReply http;
    json_t *json; /* The body, if it is a whole JSON object; else NULL. */
} MbRestReply;

void mb_rest_reply_clear(MbRestReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbRestReply, mb_rest_reply_clear)

/* One exchange, within the connection's stop and deadline, and with the errors that warehouse.h
 * promises. Any status code is a success. It clears `reply` first. */
bool mb_rest_send(MbConn *conn, MbHttp *http, MbHttpRequest request, MbRestReply *reply,
                  GError **error);

/* The same for a request that is safe to send twice: it is sent again, a few times, after a broken
 * exchange, a 2xx that is not JSON, a 429 or a 5xx. The last reply is returned whatever it is. */
bool mb_rest_repeat(MbConn *conn, MbHttp *http, MbHttpRequest request, MbRestReply *reply,
                    GError **error);

/* Waits before try or poll number `round`, from 0: longer each time, and at least `retry_after`.
 * Fails as mb_conn_may_go_on() does. */
bool mb_rest_wait(MbConn *conn, int round, int64_t retry_after, GError **error);

/* The error for a reply that the protocol does not explain, such as a proxy's page. */
bool mb_rest_fail(const MbRestReply *reply, const char *service, GError **error);
