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
        },
};
