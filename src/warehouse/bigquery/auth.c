/* Signing in to Google. Credentials come from the profile or from a file, never from a metadata
 * server. */
#include "session.h"

#include "mbplan/base/error.h"
#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"

#include <string.h>

#define GOOGLE_TOKEN_URI "https://oauth2.googleapis.com/token"
#define BIGQUERY_SCOPE "https://www.googleapis.com/auth/bigquery"

enum {
    ASSERTION_SECONDS = 3600,
    RENEW_EARLY_SECONDS = 60,
};

/* The parser's own message would quote the text. */
static bool parse_credentials(MbGoogleAuth *auth, const char *text, const char *source,
                              GError **error)
{
    json_error_t problem = {0};
    auth->credentials = json_loads(text, 0, &problem);
    return json_is_object(auth->credentials) ||
           mb_fail(error, MB_ERROR_INPUT,
                   "%s is not a JSON object (line %d); use the key file as Google issued it",
                   source, MAX(problem.line, 1));
}

static bool read_file(MbGoogleAuth *auth, const char *path, GError **error)
{
    g_autofree char *text = mb_text_read_file(path, path, error);
    return text != NULL && parse_credentials(auth, text, path, error);
}

static bool read_application_default(MbGoogleAuth *auth, GError **error)
{
    const char *named = g_getenv("GOOGLE_APPLICATION_CREDENTIALS");
    if (named != NULL && named[0] != '\0') {
        return read_file(auth, named, error);
    }
    const char *folder = g_getenv("CLOUDSDK_CONFIG");
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".config", "gcloud", NULL);
    g_autofree char *path = g_build_filename(folder != NULL ? folder : usual,
                                             "application_default_credentials.json", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        return mb_fail(
            error, MB_ERROR_INPUT,
            "there are no Google credentials in %s, and mbplan asks no metadata server; run "
            "`gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS",
            path);
    }
    return read_file(auth, path, error);
}

static bool read_credentials(MbConn *conn, MbGoogleAuth *auth, GError **error)
{
    const char *method = mb_rest_text(conn->keys, "method");
    if (method[0] == '\0' && json_object_get(conn->keys, "keyfile") != NULL) {
        method = "service-account";
    }
    if (method[0] == '\0' || g_str_equal(method, "oauth")) {
        return read_application_default(auth, error);
    }
    if (g_str_equal(method, "service-account")) {
        const char *name = mb_key_text(conn, "keyfile", NULL);
        return name != NULL ? read_file(auth, mb_key_path(conn, name), error)
                            : mb_fail(error, MB_ERROR_INPUT,
                                      "method service-account needs `keyfile`, a key's path");
    }
    if (g_str_equal(method, "service-account-json")) {
        const json_t *key = json_object_get(conn->keys, "keyfile_json");
        auth->credentials = json_is_object(key) ? json_deep_copy(key) : NULL;
        return auth->credentials != NULL ||
               parse_credentials(auth, mb_rest_text(conn->keys, "keyfile_json"), "`keyfile_json`",
                                 error);
    }
    if (g_str_equal(method, "oauth-secrets")) {
        auth->credentials = json_deep_copy(conn->keys);
        json_object_set_new(auth->credentials, "type", json_string("authorized_user"));
        return true;
    }
    return mb_fail(error, MB_ERROR_INPUT,
                   "mbplan cannot sign in to BigQuery by method '%s'; use oauth, oauth-secrets, "
                   "service-account or service-account-json",
                   method);
}

static bool has_field(const MbGoogleAuth *auth, const char *field, GError **error)
{
    return mb_rest_text(auth->credentials, field)[0] != '\0' ||
           mb_fail(error, MB_ERROR_INPUT, "the Google credentials have no `%s`; add it", field);
}

static bool check_credentials(MbConn *conn, MbGoogleAuth *auth, GError **error)
{
    const char *type = mb_rest_text(auth->credentials, "type");
    if (g_str_equal(type, "service_account")) {
        if (!has_field(auth, "client_email", error) || !has_field(auth, "private_key", error)) {
            return false;
        }
        /* A key that came through an environment variable often has its line ends spelled out. */
        g_autoptr(GString) pem = g_string_new(mb_rest_text(auth->credentials, "private_key"));
        g_string_replace(pem, "\\n", "\n", 0);
        auth->key = mb_signing_key_read(pem->str, NULL, error);
        return auth->key != NULL;
    }
    if (!g_str_equal(type, "authorized_user")) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "mbplan cannot use Google credentials of type '%s'; use a service account's "
                       "key, or method oauth-secrets with a `token`",
                       type);
    }
    if (has_field(auth, "token", NULL) && !has_field(auth, "refresh_token", NULL)) {
        auth->token = mb_key_token(conn, mb_rest_text(auth->credentials, "token"));
        auth->renew_at = INT64_MAX;
        return true;
    }
    return has_field(auth, "refresh_token", error) && has_field(auth, "client_id", error) &&
           has_field(auth, "client_secret", error);
}

static char *scopes_of(const MbConn *conn)
{
    const json_t *listed = json_object_get(conn->keys, "scopes");
    GString *scopes = g_string_new(json_string_value(listed));
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *scope = json_string_value(json_array_get(listed, i));
        g_string_append_printf(scopes, "%s%s", i > 0 ? " " : "", scope != NULL ? scope : "");
    }
    if (scopes->len == 0) {
        g_string_assign(scopes, BIGQUERY_SCOPE);
    }
    return g_string_free(scopes, FALSE);
}

bool mb_google_auth_read(MbBigQuery *bq, GError **error)
{
    MbConn *conn = &bq->conn;
    MbGoogleAuth *auth = &bq->auth;
    if (mb_rest_text(conn->keys, "impersonate_service_account")[0] != '\0') {
        return mb_fail(error, MB_ERROR_INPUT,
                       "mbplan does not impersonate service accounts; use that account's key, or "
                       "method oauth-secrets with a `token` from `gcloud auth print-access-token`");
    }
    if (!read_credentials(conn, auth, error)) {
        return false;
    }
    static const char *const secrets[] = {"private_key", "refresh_token", "client_secret"};
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++) {
        if (has_field(auth, secrets[i], NULL)) {
            const char *secret = mb_rest_text(auth->credentials, secrets[i]);
            g_autofree char *as_sent = mb_rest_escape("%s", secret);
            mb_secret_register(secret);
            mb_secret_register(as_sent);
        }
    }
    const char *uri = mb_rest_text(conn->keys, "token_uri");
    uri = uri[0] != '\0' ? uri : mb_rest_text(auth->credentials, "token_uri");
    auth->token_uri = uri[0] != '\0' ? uri : GOOGLE_TOKEN_URI;
    auth->scopes = mb_conn_keep(conn, scopes_of(conn));
    return check_credentials(conn, auth, error);
}

static char *grant_form(const MbGoogleAuth *auth, GError **error)
{
    const json_t *credentials = auth->credentials;
    if (auth->key == NULL) {
        return mb_rest_escape(
            "grant_type=refresh_token&client_id=%s&client_secret=%s&refresh_token=%s",
            mb_rest_text(credentials, "client_id"), mb_rest_text(credentials, "client_secret"),
            mb_rest_text(credentials, "refresh_token"));
    }
    json_auto_t *claims =
        json_pack("{s:s, s:s, s:s}", "iss", mb_rest_text(credentials, "client_email"), "scope",
                  auth->scopes, "aud", GOOGLE_TOKEN_URI);
    g_autofree char *assertion = mb_jwt_sign(auth->key, claims, ASSERTION_SECONDS, error);
    return assertion != NULL
               ? mb_rest_escape("grant_type=%s&assertion=%s",
                                "urn:ietf:params:oauth:grant-type:jwt-bearer", assertion)
               : NULL;
}

static bool fail_sign_in(const MbRestReply *reply, GError **error)
{
    const char *code = mb_rest_text(reply->json, "error");
    if (reply->http.status / 100 == 2) {
        /* Its body may hold a token, so it is not quoted. */
        return mb_fail(error, MB_ERROR_TRANSIENT, "Google's sign-in gave no access token");
    }
    if (code[0] == '\0' || reply->http.status == 429 || reply->http.status >= 500) {
        return mb_rest_fail(reply, "Google's sign-in", error);
    }
    return mb_fail(error, MB_ERROR_WAREHOUSE,
                   "Google refused the credentials (%s: %s); log in again or use a current key",
                   code, mb_rest_text(reply->json, "error_description"));
}

static bool renew(MbBigQuery *bq, GError **error)
{
    MbGoogleAuth *auth = &bq->auth;
    g_autofree char *form = grant_form(auth, error);
    g_auto(MbRestReply) reply = {0};
    if (form == NULL ||
        !mb_rest_post_form(&bq->conn, (MbEndpoint){.url = auth->token_uri}, form, &reply, error)) {
        return false;
    }
    const char *token = mb_rest_text(reply.json, "access_token");
    if (reply.http.status != 200 || token[0] == '\0') {
        return fail_sign_in(&reply, error);
    }
    mb_secret_register(token);
    auth->token = mb_conn_keep(&bq->conn, g_strdup(token));
    int64_t seconds = json_integer_value(json_object_get(reply.json, "expires_in"));
    seconds = seconds > 0 ? MIN(seconds, ASSERTION_SECONDS) : ASSERTION_SECONDS;
    auth->renew_at = g_get_real_time() + (seconds - RENEW_EARLY_SECONDS) * G_TIME_SPAN_SECOND;
    return true;
}

bool mb_google_sign_in(MbBigQuery *bq, GError **error)
{
    if (g_get_real_time() >= bq->auth.renew_at && !renew(bq, error)) {
        return false;
    }
    return strpbrk(bq->auth.token, "\r\n") == NULL ||
           mb_fail(error, MB_ERROR_INPUT, "the access token has a line break in it; remove that");
}
