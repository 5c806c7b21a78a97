#include "harness.h"

static void reset(void)
{
    mb_scratch_write("raw.db", "");
}

static json_t *keys(void)
{
    return json_pack("{s:s, s:{s:s}, s:i}", "path", "main.db", "attach", "raw", "raw.db",
                     "busy_timeout", 200);
}

const Engine engine = {
    .type = "sqlite",
    .local_type = "timestamp",
    .zoned_type = "text",
    .reset = reset,
    .keys = keys,
    .endless_query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
                     "SELECT count(*) FROM n",
    .types =
        {
            .text = {.name = "text"},
            .blind_text = {.name = "text", .collation = "COLLATE NOCASE"},
            .json = {.name = "json"},
            .array = {.name = "json"},
            .instant = {.name = "timestamptz"},
            .real = {.name = "real"},
            .literal = "'{}'",
        },
};
