/* The SQL API that tests/interop starts, which also provides the keys. */
#include "harness.h"

static json_t *keys(void)
{
    const char *text = g_getenv("MBPLAN_TEST_SNOWFLAKE");
    ck_assert_msg(text != NULL, "MBPLAN_TEST_SNOWFLAKE names no server; use tests/run interop");
    return json_loads(text, 0, NULL);
}

static void reset(void)
{
    g_autoptr(MbConn) conn = harness_connect();
    harness_run(conn, "DROP SCHEMA IF EXISTS raw; CREATE SCHEMA raw;"
                      "DROP SCHEMA IF EXISTS marts; CREATE SCHEMA marts");
}

static const EngineOddity oddities[] = {
    {"variant", "PARSE_JSON('1')", NULL, "PARSE_JSON('\"1\"')"},
    {"variant", "PARSE_JSON('null')", NULL, "NULL"},
    {"timestamp_ntz", "'2025-03-01 10:00:00.000001'::timestamp_ntz", NULL,
     "'2025-03-01 10:00:00.000002'::timestamp_ntz"},
    {"time", "'10:00:00.000001'::time", NULL, "'10:00:00.000002'::time"},
    {"binary", "TO_BINARY('ff')", NULL, "TO_BINARY('fe')"},
    {0},
};

const Engine engine = {
    .type = "snowflake",
    .local_type = "timestamp_ntz",
    .zoned_type = "timestamp_tz",
    .reset = reset,
    .keys = keys,
    .endless_query = "SELECT count(*) FROM slow.endless WHERE n % 7 = 3",
    .is_slow = true,
    .types =
        {
            .text = {.name = "varchar"},
            .blind_text = {.name = "varchar", .collation = "COLLATE 'en-ci'"},
            .json = {.name = "variant", .literal = "PARSE_JSON('{}')"},
            .array = {.name = "array", .literal = "PARSE_JSON('{}')::ARRAY"},
            .instant = {.name = "timestamp_tz"},
            .real = {.name = "float"},
            .oddities = oddities,
        },
};
