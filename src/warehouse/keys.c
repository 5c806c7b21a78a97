#include "driver.h"

#include "mbplan/base/secret.h"

const json_t *mb_key_value(const MbConn *conn, const char *name, const char *synonym)
{
    const json_t *value = json_object_get(conn->keys, name);
    return value == NULL && synonym != NULL ? json_object_get(conn->keys, synonym) : value;
}

const char *mb_key_text(MbConn *conn, const char *name, const char *synonym)
{
    const json_t *value = mb_key_value(conn, name, synonym);
    return json_is_integer(value) || json_string_length(value) > 0 ? mb_key_spell(conn, value)
                                                                   : NULL;
}

const char *mb_key_spell(MbConn *conn, const json_t *value)
{
    return json_is_string(value)
               ? json_string_value(value)
               : mb_conn_keep(conn, json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
}

const char *mb_key_token(MbConn *conn, const char *written)
{
    const char *token = mb_conn_keep(conn, g_strstrip(g_strdup(written)));
    mb_secret_register(token);
    return token;
}

const char *mb_key_path(MbConn *conn, const char *written)
{
    return mb_conn_keep(conn, g_str_has_prefix(written, "~/")
                                  ? g_build_filename(g_get_home_dir(), written + 2, NULL)
                                  : g_canonicalize_filename(written, conn->dir));
}
