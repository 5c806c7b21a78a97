/* From dbt-trino's profile keys to what each request carries. Nothing is sent here. */
#include "session.h"

#include "mbplan/base/error.h"

#include <string.h>

enum {
    DEFAULT_STALL_SECONDS = 180,
    LONGEST_STALL_SECONDS = 7 * 24 * 3600,
};

static const char *required_key(MbConn *conn, const char *name, GError **error)
{
    const char *value = mb_key_text(conn, name, NULL);
    if (value == NULL) {
        mb_fail(error, MB_ERROR_INPUT, "this Trino target needs `%s`; add it", name);
    }
    return value;
}

/* `number` keeps its value if the key is absent. */
static bool read_number(MbConn *conn, const char *name, int64_t most, gint64 *number,
                        GError **error)
{
    const char *text = mb_key_text(conn, name, NULL);
    return json_object_get(conn->keys, name) == NULL ||
           (text != NULL && g_ascii_string_to_signed(text, 10, 0, most, number, NULL)) ||
           mb_fail(error, MB_ERROR_INPUT,
                   "Trino's `%s` must be a whole number from 0 to %" G_GINT64_FORMAT, name, most);
}

static bool read_path(MbConn *conn, const char *name, const char **path, GError **error)
{
    const char *written = required_key(conn, name, error);
    if (written == NULL) {
        return false;
    }
    *path = mb_conn_keep(conn, g_canonicalize_filename(written, conn->dir));
    return g_file_test(*path, G_FILE_TEST_EXISTS) ||
           mb_fail(error, MB_ERROR_INPUT, "Trino's `%s` names %s, which is not there", name, *path);
}

/* As under dbt, credentials only ever travel over HTTPS. */
static bool read_origin(MbTrino *trino, bool signs_in, GError **error)
{
    MbConn *conn = &trino->conn;
    const char *host = required_key(conn, "host", error);
    const char *scheme = mb_key_text(conn, "http_scheme", NULL);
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
    if (!read_number(conn, "port", G_MAXUINT16, &port, error)) {
        return false;
    }
    secure = secure || signs_in || (scheme == NULL && port == 443);
    trino->origin = mb_conn_keep(conn, g_uri_join(G_URI_FLAGS_NONE, secure ? "https" : "http", NULL,
                                                  host, (int)port, "", NULL, NULL));
    return !json_is_string(json_object_get(conn->keys, "cert")) ||
           read_path(conn, "cert", &trino->login.ca_file, error);
}

static void add_header(GStrvBuilder *headers, const char *name, const char *value)
{
    if (value != NULL) {
        g_autofree char *header = g_strconcat(name, ": ", value, NULL);
        g_strv_builder_add(headers, header);
    }
}

static bool read_credentials(MbTrino *trino, const char *method, GStrvBuilder *headers,
                             GError **error)
{
    MbConn *conn = &trino->conn;
    if (g_ascii_strcasecmp(method, "none") == 0) {
        return required_key(conn, "user", error) != NULL;
    }
    if (g_ascii_strcasecmp(method, "ldap") == 0) {
        trino->login.user = required_key(conn, "user", error);
        trino->login.password =
            trino->login.user != NULL ? required_key(conn, "password", error) : NULL;
        return trino->login.password != NULL;
    }
    if (g_ascii_strcasecmp(method, "jwt") == 0) {
        const char *token = required_key(conn, "jwt_token", error);
        g_autofree char *bearer =
            token != NULL ? g_strconcat("Bearer ", mb_key_token(conn, token), NULL) : NULL;
        add_header(headers, "Authorization", bearer);
        return token != NULL;
    }
    if (g_ascii_strcasecmp(method, "certificate") == 0) {
        return read_path(conn, "client_certificate", &trino->login.client_certificate, error) &&
               read_path(conn, "client_private_key", &trino->login.client_key, error);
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

static bool add_mapping(MbConn *conn, const char *key, GStrvBuilder *headers,
                        void (*add)(GStrvBuilder *, const char *, const char *), GError **error)
{
    json_t *mapping = json_object_get(conn->keys, key);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (mapping, name, value) {
        add(headers, name, mb_key_spell(conn, value));
    }
    return mapping == NULL || json_is_object(mapping) ||
           mb_fail(error, MB_ERROR_INPUT, "Trino's `%s` must map names to values", key);
}

static bool add_session(MbConn *conn, GStrvBuilder *headers, GError **error)
{
    add_header(headers, "Content-Type", "text/plain; charset=utf-8");
    add_header(headers, "X-Trino-Source", "mbplan");
    add_header(headers, "X-Trino-User", mb_key_text(conn, "impersonation_user", "user"));
    add_header(headers, "X-Trino-Catalog", mb_key_text(conn, "catalog", "database"));
    add_header(headers, "X-Trino-Schema", mb_key_text(conn, "schema", NULL));
    /* Only in UTC is one literal a correct bound for both date and timestamp columns. */
    add_header(headers, "X-Trino-Time-Zone", "UTC");
    add_header(headers, "X-Trino-Client-Capabilities", "PARAMETRIC_DATETIME");

    json_t *tags = json_object_get(conn->keys, "client_tags");
    g_autoptr(GString) list = g_string_new(json_string_value(tags));
    for (size_t i = 0; i < json_array_size(tags); i++) {
        const char *tag = mb_key_spell(conn, json_array_get(tags, i));
        g_string_append_printf(list, "%s%s", i > 0 ? "," : "", tag);
    }
    add_header(headers, "X-Trino-Client-Tags", list->len > 0 ? list->str : NULL);
    return add_mapping(conn, "session_properties", headers, add_property, error) &&
           add_mapping(conn, "roles", headers, add_role, error) &&
           add_mapping(conn, "http_headers", headers, add_header, error);
}

bool mb_trino_open(MbConn *conn, GError **error)
{
    MbTrino *trino = (MbTrino *)conn;
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    const char *written = mb_key_text(conn, "method", NULL);
    const char *method = written != NULL ? written : "none";
    gint64 stall_seconds = DEFAULT_STALL_SECONDS;
    if (!read_origin(trino, g_ascii_strcasecmp(method, "none") != 0, error) ||
        !read_credentials(trino, method, headers, error) || !add_session(conn, headers, error) ||
        !read_number(conn, "stall_timeout", LONGEST_STALL_SECONDS, &stall_seconds, error)) {
        return false;
    }
    trino->headers = g_strv_builder_end(headers);
    trino->stall_timeout = stall_seconds * G_TIME_SPAN_SECOND;
    return true;
}
