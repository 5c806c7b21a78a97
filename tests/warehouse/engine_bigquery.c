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
        },
};
