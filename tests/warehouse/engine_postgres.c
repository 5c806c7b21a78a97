/* The cluster that tests/run starts. Each Check program has a database of its own there, which is
 * emptied for each test. */
#include "engine_postgres.h"

#include <errno.h>

static json_t *keys_for(const char *database)
{
    const char *host = g_getenv("MBPLAN_TEST_PGHOST");
    const char *port = g_getenv("MBPLAN_TEST_PGPORT");
    ck_assert_msg(host != NULL && port != NULL,
                  "MBPLAN_TEST_PGHOST and MBPLAN_TEST_PGPORT name no server; use tests/run");
    return json_pack("{s:s, s:s, s:s, s:s}", "host", host, "port", port, "user", "postgres",
                     "dbname", database);
}

static json_t *keys(void)
{
    return keys_for(program_invocation_short_name);
}

MbConn *postgres_open(const char *changes, bool read_only, GError **error)
{
    g_autofree char *text = g_strdelimit(g_strdup(changes), "'", '"');
    g_autofree char *dir = mb_scratch_path(".");
    json_auto_t *merged = keys();
    ck_assert_int_eq(json_object_update_new(merged, json_loads(text, 0, NULL)), 0);
    MbConnOptions options = {
        .type = "postgres", .keys = merged, .dir = dir, .read_only = read_only};
    return mb_conn_open(&options, error);
}

MbConn *postgres_connect(const char *changes)
{
    g_autoptr(GError) error = NULL;
    MbConn *conn = postgres_open(changes, false, &error);
    assert_ok(error);
    return conn;
}

void postgres_create_role(MbConn *conn, const char *name, const char *options)
{
    g_autofree char *script =
        g_strdup_printf("DROP ROLE IF EXISTS \"%s\"; CREATE ROLE \"%s\" %s", name, name, options);
    harness_run(conn, script);
}

bool postgres_run(MbConn *conn, const char *statements, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(statements, "|", -1);
    GPtrArray list = {(void **)parts, g_strv_length(parts)};
    return mb_conn_run(conn, &list, NULL, error);
}

void postgres_await(MbConn *conn, const char *query, const char *expected)
{
    for (int tries = 0; tries < 6000; tries++) {
        g_autofree char *answer = harness_query(conn, query);
        if (g_str_equal(answer, expected)) {
            return;
        }
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
    ck_abort_msg("%s never gave %s", query, expected);
}

static void reset(void)
{
    g_autoptr(MbConn) admin = postgres_connect("{'dbname': 'postgres'}");
    const char *name = program_invocation_short_name;
    g_autofree char *drop = g_strdup_printf("DROP DATABASE IF EXISTS %s WITH (FORCE)", name);
    g_autofree char *create = g_strdup_printf("CREATE DATABASE %s", name);
    harness_run(admin, drop);
    harness_run(admin, create);
    g_autoptr(MbConn) conn = harness_connect();
    harness_run(conn, "CREATE SCHEMA raw");
}

static const EngineOddity oddities[] = {
    {"json", "'[\"\\u0000\"]'::json", NULL, "'[\"\\u0001\"]'::json"},
    {"json[]", "ARRAY['{\"a\":1}'::json]", "ARRAY['{ \"a\": 1.0 }'::json]",
     "ARRAY['{\"a\":\"1\"}'::json]"},
    {"jsonb", "'[1.0]'::jsonb", "'[1.00]'::jsonb", "'[1.01]'::jsonb"},
    {"numeric[]", "ARRAY[1.0]", "ARRAY[1.00]", "ARRAY[1.0, NULL]"},
    {"xml", "'<a/>'::xml", NULL, "'<b/>'::xml"},
    {"point", "point(1, 2)", NULL, "point(1, 2.0000001)"},
    {"box", "box '(0,0),(1,4)'", "box '(1,4),(0,0)'", "box '(0,0),(2,2)'"},
    {"interval", "interval '1 month'", "interval '1 mon'", "interval '30 days'"},
    {"citext", "'a'::citext", NULL, "'A'::citext"},
    {"document", "'{\"a\":1}'::document", "'{ \"a\": 1 }'::document", "'{}'::document"},
    {"mood", "'sad'::mood", NULL, "'glad'::mood"},
    {"pair", "(1, NULL)::pair", NULL, "(1, '')::pair"},
    {"character(3)", "'a'::text", "'a  '::text", "'b'::text"},
    {"varchar(3)[]", "ARRAY['a']", NULL, "ARRAY['A']"},
    {0},
};

const Engine engine = {
    .type = "postgres",
    .local_type = "timestamp",
    .zoned_type = "timestamptz",
    .reset = reset,
    .keys = keys,
    .endless_query = "SELECT 1 FROM pg_sleep(3600)",
    .types =
        {
            .text = {.name = "text"},
            .blind_text = {.name = "text", .collation = "COLLATE blind"},
            .json = {.name = "json"},
            .array = {.name = "integer[]", .literal = "translate('{}', '][', '}{')::integer[]"},
            .instant = {.name = "timestamptz"},
            .real = {.name = "double precision"},
            .definitions =
                "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', "
                "deterministic = false); CREATE EXTENSION citext;"
                "CREATE DOMAIN document AS json; CREATE TYPE mood AS ENUM ('sad', 'glad');"
                "CREATE TYPE pair AS (n integer, word text);",
            .oddities = oddities,
        },
};
