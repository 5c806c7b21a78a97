/* What the files of the BigQuery driver share. */
#pragma once

#include "warehouse/jwt.h"
#include "warehouse/rest.h"

/* Where access tokens come from. With neither a key nor a refresh token, `token` is all there is.
 */
typedef struct {
    json_t *credentials; /* In the shape of Google's key files. */
    MbSigningKey *key;
    char *token_uri, *scopes;
    char *token;
    int64_t renew_at; /* On the wall clock, which also counts the time that a machine slept. */
} MbGoogleAuth;

typedef struct {
    MbConn base;
    MbHttp *http;
    MbGoogleAuth auth;
    char *endpoint;
    char *project, *dataset; /* Where a table is unless its name says otherwise. */
    char *job_project, *quota_project;
    char *location; /* NULL while it is unknown. */
    char *priority;
    int64_t most_bytes, job_seconds; /* 0: no limit. */
} MbBigQuery;

/* bigquery_auth.c */

/* Reads the credentials that the profile names, and contacts nobody. */
bool mb_google_auth_read(MbGoogleAuth *auth, const MbConnOptions *options, GError **error);
void mb_google_auth_clear(MbGoogleAuth *auth);

/* Makes `auth.token` a current one. */
bool mb_google_sign_in(MbBigQuery *bq, GError **error);

/* Forgets a token that was turned down. False if there is no way to get another. */
bool mb_google_auth_expire(MbGoogleAuth *auth);

/* bigquery_api.c */

typedef struct {
    MbRestReply rest;
    bool in_doubt; /* Some try may have taken effect, whatever the last reply says. */
} MbBigQueryReply;

void mb_bigquery_reply_clear(MbBigQueryReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbBigQueryReply, mb_bigquery_reply_clear)

/* Sends a request that is safe to repeat, a POST if it has a body, to `path` under /projects. It
 * waits out rate limits and outages for a while. True only for a 2xx with a JSON object; after a
 * failure `reply` holds the last one. */
bool mb_bigquery_call(MbBigQuery *bq, const char *path, const json_t *body, MbBigQueryReply *reply,
                      GError **error);

/* The same for a GET about a job that has started, which waits out a longer outage. */
bool mb_bigquery_poll(MbBigQuery *bq, const char *path, MbBigQueryReply *reply, GError **error);

/* The message of a reply that has this status and reason; else NULL. */
const char *mb_bigquery_refusal(const MbBigQueryReply *reply, int status, const char *reason);

/* The error for one of BigQuery's reasons and its message. */
bool mb_bigquery_fail(const char *reason, const char *message, GError **error);

/* bigquery_job.c */

/* Runs one statement or a script as a job, to its end. `rows` may be NULL. */
bool mb_bigquery_run_job(MbBigQuery *bq, const char *sql, bool may_write, MbRows *rows,
                         GError **error);

/* The query statistics that `sql` would have. */
json_t *mb_bigquery_dry_run(MbBigQuery *bq, const char *sql, GError **error);

bool mb_bigquery_settle(MbConn *conn, const char *handle, GError **error);

/* BigQuery writes 64-bit numbers as text. False if there is none under `key`. */
bool mb_bigquery_count(const json_t *object, const char *key, int64_t *count);
