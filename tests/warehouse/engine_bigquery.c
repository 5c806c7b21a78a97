/* The server that tests/interop/test_bigquery.py starts. */
#include "harness.h"

static json_t *keys(void)
{
    const char *url = g_getenv("MBPLAN_TEST_BIGQUERY");
    ck_assert_msg(url != NULL, "MBPLAN_TEST_BIGQUERY names no server; use tests/run interop");
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:s, s:s}", "method", "oauth-secrets", "token",
                     "a-fixed-token", "api_endpoint", url, "token_uri", url, "project", "acme",
                     "dataset", "marts", "location", "europe-west2");
}

static void reset(void)
{
    g_autoptr(MbConn) conn = harness_connect();
    harness_run(conn, "DROP SCHEMA IF EXISTS acme.raw CASCADE; CREATE SCHEMA acme.raw;"
                      "DROP SCHEMA IF EXISTS acme.marts CASCADE; CREATE SCHEMA acme.marts");
}

static char *translate(const char *script)
{
    GString *text = g_string_new(script);
    g_string_replace(text, "\"", "`", 0);
    g_string_replace(text, " text", " string", 0);
    g_string_replace(text, " UNIQUE", "", 0);
    return g_string_free(text, FALSE);
}

static const EngineOddity oddities[] = {
    {"struct<a int64, b array<int64>>", "STRUCT(1 AS a, ARRAY<int64>[] AS b)",
     "STRUCT(1 AS a, CAST(NULL AS array<int64>) AS b)", "STRUCT(1 AS a, [0] AS b)"},
    {"array<string>", "['a, b']", NULL, "['a', 'b']"},
    {"json", "JSON 'null'", NULL, "CAST(NULL AS json)"},
    {"bytes", "FROM_HEX('ff')", NULL, "FROM_HEX('fe')"},
    {"interval", "INTERVAL 1 MONTH", NULL, "INTERVAL 30 DAY"},
    {0},
};

const Engine engine = {
    .type = "bigquery",
    .local_type = "datetime",
    .zoned_type = "timestamp",
    .reset = reset,
    .keys = keys,
    .endless_query = "SELECT count(*) FROM range(9000000000000000) AS r WHERE random() < 2",
    .translate = translate,
    .is_slow = true,
    .limits_names = true,
    .types =
        {
            .text = {.name = "string"},
            .blind_text = {.name = "string", .collation = "COLLATE 'und:ci'"},
            .json = {.name = "json", .literal = "JSON '{}'"},
            .array = {.name = "array<int64>", .literal = "ARRAY<int64>{}"},
            .instant = {.name = "timestamp"},
            .real = {.name = "float64"},
            .has_no_null_arrays = true,
            .oddities = oddities,
        },
};
