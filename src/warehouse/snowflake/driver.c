/* Snowflake, over its SQL API. */
#include "session.h"

#include "mbplan/base/error.h"
#include "warehouse/keys.h"

#include <string.h>

/* Without it a failed statement undoes only itself, and its transaction keeps the table locked. */
#define ABORT_ON_ERROR "ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE; "

/* The API takes these names exactly, whereas a profile has them as SQL would. */
static void add_name(json_t *context, const MbConnOptions *options, const char *key)
{
    g_autofree char *name = mb_key_text(options, key, NULL);
    if (name == NULL) {
        return;
    }
    size_t length = strlen(name);
    bool is_quoted = length > 2 && name[0] == '"' && name[length - 1] == '"';
    g_autofree char *stored =
        is_quoted ? g_strndup(name + 1, length - 2) : mb_snowflake_stored_name(name);
    json_object_set_new(context, key, json_string(stored));
}

static json_t *context_of(const MbConnOptions *options)
{
    g_autofree char *tag = mb_key_text(options, "query_tag", NULL);
    json_t *context =
        json_pack("{s:{s:s, s:s*}}", "parameters", "TIMEZONE", "UTC", "QUERY_TAG", tag);
    add_name(context, options, "database");
    add_name(context, options, "schema");
    add_name(context, options, "warehouse");
    add_name(context, options, "role");
    return context;
}

static void close_snowflake(MbConn *conn)
{
    MbSnowflake *flake = (MbSnowflake *)conn;
    g_clear_pointer(&flake->login, mb_snowflake_login_free);
    json_decref(flake->context);
    g_free(flake->database);
    g_free(flake->schema);
    g_free(flake);
}

static MbConn *open_snowflake(const MbConnOptions *options, GError **error)
{
    MbSnowflake *flake = g_new0(MbSnowflake, 1);
    flake->database = mb_key_text(options, "database", NULL);
    flake->schema = mb_key_text(options, "schema", NULL);
    flake->context = context_of(options);
    if (flake->database == NULL || flake->schema == NULL) {
        mb_fail(error, MB_ERROR_INPUT, "a snowflake target needs `database` and `schema`");
    } else {
        flake->login = mb_snowflake_login_new(options, error);
    }
    if (flake->login == NULL) {
        close_snowflake(&flake->conn);
        return NULL;
    }
    return &flake->conn;
}

static bool run(MbConn *conn, const char *const *statements, guint count, MbRows *rows,
                GError **error)
{
    g_autoptr(GString) sql = g_string_new(count > 1 ? ABORT_ON_ERROR : "");
    for (guint i = 0; i < count; i++) {
        /* On a line of its own, the semicolon cannot land in a comment. */
        g_string_append_printf(sql, "%s%s", i > 0 ? "\n;\n" : "", statements[i]);
    }
    g_auto(MbSnowflakeRequest) request = {
        .sql = sql->str,
        .count = count > 1 ? count + 1 : 1,
        .writes = count > 1 || rows == NULL,
        .rows = rows,
    };
    return mb_snowflake_execute((MbSnowflake *)conn, &request, error);
}

static bool run_script(MbConn *conn, const char *script, GError **error)
{
    g_autofree char *sql = g_strconcat(ABORT_ON_ERROR, script, NULL);
    g_auto(MbSnowflakeRequest) request = {.sql = sql, .writes = true};
    return mb_snowflake_execute((MbSnowflake *)conn, &request, error);
}

const MbDriver mb_driver_snowflake = {
    .type = "snowflake",
    .writes_in_parallel = true,
    .open = open_snowflake,
    .close = close_snowflake,
    .run = run,
    .run_script = run_script,
    .describe = mb_snowflake_describe,
    .lookup = mb_snowflake_lookup,
    .settle = mb_snowflake_settle,
};
