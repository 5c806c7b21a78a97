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

static const EngineOddity oddities[] = {
    {"blob", "x'610062'", NULL, "x'610063'"},
    {"blob", "1", "1.0", "'1'"},
    {"integer", "9007199254740993", "'9007199254740993'", "9007199254740992"},
    {"text COLLATE RTRIM", "'a'", NULL, "'a '"},
    {"json", "'[1, true]'", "'[1.0,true]'", "'[1, 1]'"},
    {"json", "'not JSON'", NULL, "'not json'"},
    {"datetime", "'2025-03-01T10:00:00Z'", "'2025-03-01 11:00:00.000+01:00'",
     "'2025-03-01 10:00:00'"},
    {0},
};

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
            .oddities = oddities,
        },
};
