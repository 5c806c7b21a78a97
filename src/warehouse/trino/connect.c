/* From dbt-trino's profile keys to what each request carries. Nothing is sent here. */
#include "session.h"

#include "mbplan/base/error.h"
#include "mbplan/base/secret.h"
#include "warehouse/keys.h"

#include <string.h>

enum {
    DEFAULT_STALL_SECONDS = 180,
    LONGEST_STALL_SECONDS = 7 * 24 * 3600,
};

static char *required_key(const MbConnOptions *options, const char *name, GError **error)
{
    char *value = mb_key_text(options, name, NULL);
    if (value == NULL) {
        mb_fail(error, MB_ERROR_INPUT, "this Trino target needs `%s`; add it", name);
    }
    return value;
}

/* `number` keeps its value if the key is absent. */
static bool read_number(const MbConnOptions *options, const char *name, int64_t most,
                        gint64 *number, GError **error)
{
    g_autofree char *text = mb_key_text(options, name, NULL);
    return json_object_get(options->keys, name) == NULL ||
           (text != NULL && g_ascii_string_to_signed(text, 10, 0, most, number, NULL)) ||
           mb_fail(error, MB_ERROR_INPUT,
                   "Trino's `%s` must be a whole number from 0 to %" G_GINT64_FORMAT, name, most);
}

static bool read_path(const MbConnOptions *options, const char *name, char **path, GError **error)
{
    g_autofree char *written = required_key(options, name, error);
    if (written == NULL) {
        return false;
    }
    *path = g_canonicalize_filename(written, options->dir);
    return g_file_test(*path, G_FILE_TEST_EXISTS) ||
           mb_fail(error, MB_ERROR_INPUT, "Trino's `%s` names %s, which is not there", name, *path);
}

/* As under dbt, credentials only ever travel over HTTPS. */
static bool read_origin(MbTrino *trino, const MbConnOptions *options, bool signs_in, GError **error)
{
    g_autofree char *host = required_key(options, "host", error);
    g_autofree char *scheme = mb_key_text(options, "http_scheme", NULL);
    if (host == NULL) {
        return false;
    }
    if (strpbrk(host, "/@?# ") != NULL || (strchr(host, ':') && !g_hostname_is_ip_address(host))) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "Trino's `host` must be a bare name; `http_scheme` and `port` say the rest");
    }
    bool secure = scheme != NULL && g_ascii_strcasecmp(scheme, "https") == 0;
    if (scheme != NULL && !secure && g_ascii_strcasecmp(scheme, "http") != 0) {
        return mb_fail(error, MB_ERROR_INPUT, "Trino's `http_scheme` is http or https, not '%s'",
                       scheme);
    }
    gint64 port = secure || signs_in ? 443 : 8080;
    if (!read_number(options, "port", G_MAXUINT16, &port, error)) {
        return false;
    }
    secure = secure || signs_in || (scheme == NULL && port == 443);
    trino->origin = g_uri_join(G_URI_FLAGS_NONE, secure ? "https" : "http", NULL, host, (int)port,
                               "", NULL, NULL);
    return !json_is_string(json_object_get(options->keys, "cert")) ||
           read_path(options, "cert", &trino->ca_file, error);
}

static void add_header(GStrvBuilder *headers, const char *name, const char *value)
{
    if (value != NULL) {
        g_autofree char *header = g_strconcat(name, ": ", value, NULL);
        g_strv_builder_add(headers, header);
    }
}

static bool add_token(const MbConnOptions *options, GStrvBuilder *headers, GError **error)
{
    g_autofree char *token = required_key(options, "jwt_token", error);
    if (token == NULL) {
        return false;
    }
    mb_secret_register(g_strstrip(token));
    g_autofree char *bearer = g_strconcat("Bearer ", token, NULL);
    add_header(headers, "Authorization", bearer);
    return true;
}

static bool read_credentials(MbTrino *trino, const MbConnOptions *options, const char *method,
                             GStrvBuilder *headers, GError **error)
{
    if (g_ascii_strcasecmp(method, "none") == 0) {
        g_autofree char *user = required_key(options, "user", error);
        return user != NULL;
    }
    if (g_ascii_strcasecmp(method, "ldap") == 0) {
        trino->user = required_key(options, "user", error);
        trino->password = trino->user != NULL ? required_key(options, "password", error) : NULL;
        return trino->password != NULL;
    }
    if (g_ascii_strcasecmp(method, "jwt") == 0) {
        return add_token(options, headers, error);
    }
    if (g_ascii_strcasecmp(method, "certificate") == 0) {
        return read_path(options, "client_certificate", &trino->client_certificate, error) &&
               read_path(options, "client_private_key", &trino->client_key, error);
    }
    return mb_fail(error, MB_ERROR_INPUT,
                   "mbplan cannot sign in to Trino with `method: %s`; use none, ldap, jwt or "
                   "certificate",
                   method);
}

static void add_setting(GStrvBuilder *headers, const char *header, const char *name,
                        const char *value)
{
    g_autofree char *escaped = g_uri_escape_string(value, NULL, FALSE);
    g_autofree char *setting = g_strconcat(name, "=", escaped, NULL);
    add_header(headers, header, setting);
}

static void add_property(GStrvBuilder *headers, const char *name, const char *value)
{
    add_setting(headers, "X-Trino-Session", name, value);
}

static void add_role(GStrvBuilder *headers, const char *catalog, const char *role)
{
    bool is_spelled =
        g_str_equal(role, "ALL") || g_str_equal(role, "NONE") || g_str_has_prefix(role, "ROLE{");
    g_autofree char *selected = is_spelled ? g_strdup(role) : g_strdup_printf("ROLE{%s}", role);
    add_setting(headers, "X-Trino-Role", catalog, selected);
}

static bool add_mapping(const MbConnOptions *options, const char *key, GStrvBuilder *headers,
                        void (*add)(GStrvBuilder *, const char *, const char *), GError **error)
{
    json_t *mapping = json_object_get(options->keys, key);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (mapping, name, value) {
        g_autofree char *text = mb_key_spell(value);
        add(headers, name, text);
    }
    return mapping == NULL || json_is_object(mapping) ||
           mb_fail(error, MB_ERROR_INPUT, "Trino's `%s` must map names to values", key);
}

static bool add_session(const MbConnOptions *options, GStrvBuilder *headers, GError **error)
{
    g_autofree char *user = mb_key_text(options, "impersonation_user", "user");
    g_autofree char *catalog = mb_key_text(options, "catalog", "database");
    g_autofree char *schema = mb_key_text(options, "schema", NULL);
    add_header(headers, "Content-Type", "text/plain; charset=utf-8");
    add_header(headers, "X-Trino-Source", "mbplan");
    add_header(headers, "X-Trino-User", user);
    add_header(headers, "X-Trino-Catalog", catalog);
    add_header(headers, "X-Trino-Schema", schema);
    /* In any other zone, no literal bounds both dates and timestamps rightly. */
    add_header(headers, "X-Trino-Time-Zone", "UTC");
    add_header(headers, "X-Trino-Client-Capabilities", "PARAMETRIC_DATETIME");

    json_t *tags = json_object_get(options->keys, "client_tags");
    g_autoptr(GString) list = g_string_new(json_string_value(tags));
    for (size_t i = 0; i < json_array_size(tags); i++) {
        g_autofree char *tag = mb_key_spell(json_array_get(tags, i));
        g_string_append_printf(list, "%s%s", i > 0 ? "," : "", tag);
    }
    add_header(headers, "X-Trino-Client-Tags", list->len > 0 ? list->str : NULL);
    return add_mapping(options, "session_properties", headers, add_property, error) &&
           add_mapping(options, "roles", headers, add_role, error) &&
           add_mapping(options, "http_headers", headers, add_header, error);
}

MbConn *mb_trino_open(const MbConnOptions *options, GError **error)
{
    MbTrino *trino = g_new0(MbTrino, 1);
    trino->http = mb_http_new();
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    g_autofree char *written = mb_key_text(options, "method", NULL);
    const char *method = written != NULL ? written : "none";
    gint64 stall_seconds = DEFAULT_STALL_SECONDS;
    if (!read_origin(trino, options, g_ascii_strcasecmp(method, "none") != 0, error) ||
        !read_credentials(trino, options, method, headers, error) ||
        !add_session(options, headers, error) ||
        !read_number(options, "stall_timeout", LONGEST_STALL_SECONDS, &stall_seconds, error)) {
        mb_trino_close(&trino->conn);
        return NULL;
    }
    trino->headers = g_strv_builder_end(headers);
    trino->stall_timeout = stall_seconds * G_TIME_SPAN_SECOND;
    return &trino->conn;
}

void mb_trino_close(MbConn *conn)
{
    MbTrino *trino = (MbTrino *)conn;
    mb_http_free(trino->http);
    g_free(trino->origin);
    g_strfreev(trino->headers);
    g_free(trino->user);
    g_free(trino->password);
    g_free(trino->ca_file);
    g_free(trino->client_certificate);
    g_free(trino->client_key);
    g_free(trino);
}
