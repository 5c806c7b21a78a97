#include "harness.h"

static void reset(void)
{
    g_autoptr(MbConn) conn = harness_connect();
    harness_run(conn, "CREATE SCHEMA raw");
}

static json_t *keys(void)
{
    return json_pack("{s:s, s:{s:i}}", "path", "main.duckdb", "config_options", "threads", 1);
}

static const EngineOddity oddities[] = {
    {"map(varchar, integer)", "MAP {'a': 1, 'b': 2}", "MAP {'b': 2, 'a': 1}",
     "MAP {'a': 2, 'b': 1}"},
    {"struct(a integer, b varchar)", "{'a': 1, 'b': NULL}", NULL, "{'a': 1, 'b': 'NULL'}"},
    {"varchar[]", "['a, b']", NULL, "['a', 'b']"},
    {"integer[][]", "[[], [1]]", NULL, "[NULL, [1]]"},
    {"float[2]", "[1, 2]", NULL, "[2, 1]"},
    {"interval", "INTERVAL 1 MONTH", NULL, "INTERVAL 30 DAY"},
    {"enum('sad', 'glad')", "'sad'", NULL, "'glad'"},
    {"json", "'[1, null]'", "'[1.0,null]'", "'[\"1\", null]'"},
    {"blob", "'\\xff'::blob", NULL, "'\\xfe'::blob"},
    {"hugeint", "18446744073709551617", NULL, "18446744073709551616"},
    {0},
};

const Engine engine = {
    .type = "duckdb",
    .local_type = "timestamp",
    .zoned_type = "timestamptz",
    .reset = reset,
    .keys = keys,
    .endless_query = "SELECT count(*)::integer FROM range(1000000000000) AS n(i) WHERE hash(i) = 7",
    .types =
        {
            .text = {.name = "varchar"},
            .blind_text = {.name = "varchar", .collation = "COLLATE NOCASE"},
            .json = {.name = "json"},
            .array = {.name = "integer[]"},
            .instant = {.name = "timestamptz"},
            .real = {.name = "double"},
            .oddities = oddities,
        },
};
