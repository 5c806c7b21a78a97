/* The cluster that tests/interop/test_trino.py starts. */
#include "harness.h"

/* Each test has its own, because DROP SCHEMA fails on a table with a backslash or the like in its
 * name, which one test makes. */
static char schema[32];

static json_t *keys(void)
{
    const char *port = g_getenv("MBPLAN_TEST_TRINO_PORT");
    ck_assert_msg(port != NULL, "MBPLAN_TEST_TRINO_PORT names no server; use tests/run interop");
    return json_pack("{s:s, s:s, s:s, s:s, s:s}", "host", "127.0.0.1", "port", port, "user",
                     "tester", "catalog", "ice", "schema", schema);
}

static void reset(void)
{
    g_snprintf(schema, sizeof schema, "marts_%" G_GINT64_FORMAT, g_get_real_time());
    g_autoptr(MbConn) conn = harness_connect();
    g_autofree char *script = g_strdup_printf(
        "DROP SCHEMA IF EXISTS raw CASCADE; CREATE SCHEMA raw; CREATE SCHEMA %s", schema);
    harness_run(conn, script);
}

static char *translate(const char *script)
{
    g_autoptr(GString) text = g_string_new(script);
    g_string_replace(text, " timestamp", " timestamp(6)", 0);
    g_string_replace(text, "'2025-", "TIMESTAMP '2025-", 0);
    g_string_replace(text, " text", " varchar", 0);
    g_string_replace(text, " UNIQUE", "", 0);
    return g_strdup(text->str);
}

static const EngineOddity oddities[] = {
    {"row(a integer, b varchar)", "CAST(ROW(1, NULL) AS row(a integer, b varchar))", NULL,
     "CAST(ROW(1, 'null') AS row(a integer, b varchar))"},
    {"array(varchar)", "ARRAY['a, b']", NULL, "ARRAY['a', 'b']"},
    {"array(map(integer, integer))", "ARRAY[MAP(ARRAY[1, 2], ARRAY[3, NULL])]",
     "ARRAY[MAP(ARRAY[2, 1], ARRAY[NULL, 3])]", "ARRAY[MAP(ARRAY[1, 2], ARRAY[3, 0])]"},
    {"row(date date, moment timestamp(6) with time zone)",
     "ROW(DATE '2025-03-01', TIMESTAMP '2025-03-01 10:00:00 UTC')",
     "ROW(DATE '2025-03-01', TIMESTAMP '2025-03-01 11:00:00 +01:00')",
     "ROW(DATE '2025-03-01', TIMESTAMP '2025-03-01 11:00:00 UTC')"},
    {"array(varbinary)", "ARRAY[X'ff']", NULL, "ARRAY[X'fe']"},
    {"varbinary", "X'ff'", NULL, "X'fe'"},
    {"time(6)", "TIME '10:00:00.000001'", NULL, "TIME '10:00:00.000002'"},
    {"uuid", "UUID '00000000-0000-0000-0000-000000000001'", NULL,
     "UUID '00000000-0000-0000-0000-000000000002'"},
    {0},
};

const Engine engine = {
    .type = "trino",
    .local_type = "timestamp(6)",
    .zoned_type = "timestamp(6) with time zone",
    .reset = reset,
    .keys = keys,
    .endless_query = "SELECT CAST(count_if(a * b + c = 0) AS integer) "
                     "FROM UNNEST(sequence(1, 9999)) AS x(a), UNNEST(sequence(1, 9999)) AS y(b), "
                     "UNNEST(sequence(1, 9999)) AS z(c)",
    .translate = translate,
    .is_slow = true,
    .types =
        {
            .text = {.name = "varchar"},
            .blind_text = {.name = "varchar"},
            /* Iceberg has no type for JSON. */
            .json = {.name = "map(varchar, map(varchar, integer))",
                     .literal = "CAST(JSON '{}' AS {type})"},
            .array = {.name = "array(integer)", .literal = "CAST(JSON '{}' AS {type})"},
            .instant = {.name = "timestamp(6) with time zone"},
            .real = {.name = "double"},
            .oddities = oddities,
        },
};
