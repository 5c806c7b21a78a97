#include "mbplan/dialect/adapter.h"

#include "traits.h"

extern const MbDialect mb_dialect_bigquery, mb_dialect_databricks, mb_dialect_duckdb,
    mb_dialect_postgres, mb_dialect_snowflake, mb_dialect_trino;

/* dbt has no portable way from a hash to a number, so there are no checksums. */
static const MbCounting portable_counting = {
    .seconds.other = MB_SQL_MARK_SECONDS_OF "{}" MB_SQL_MARK_END,
    .latest_millis.other = "floor(1000.0 * " MB_SQL_MARK_SECONDS_OF "max({})" MB_SQL_MARK_END ")",
    .divide = "floor(({}) / {by}.0)",
    .no_number = "CAST(NULL AS integer)",
    .groups_by_expression = true,
};

/* The adapter's names of types may not be SQL, so nothing is cast. */
static const MbComparing portable_comparing = {
    .stored = (const MbTypeRule[]){{"", "{}"}, {0}},
    .any_as_text = "CAST({} AS varchar)",
    .doubles = "^(double|float)",
    .singles = "^real$",
};

static const MbDialect portable = {
    .name = "dbt",
    .quote = MB_SQL_MARK_QUOTE[0],
    .quotes_as_dbt = true,
    .literal = {.other = "CAST('{}' AS " MB_SQL_MARK_TIMESTAMP ")"},
    .counting = &portable_counting,
    .comparing = &portable_comparing,
};

/* A domain goes by the type that it rests on. */
static const char postgres_columns[] =
    "WITH RECURSIVE columns (number, name, type, modifier) AS (\n"
    "  SELECT attnum, attname, atttypid, atttypmod FROM pg_catalog.pg_attribute\n"
    "  WHERE attrelid = {}::regclass AND attnum > 0 AND NOT attisdropped\n"
    "  UNION ALL\n"
    "  SELECT number, name, typbasetype, typtypmod\n"
    "  FROM columns JOIN pg_catalog.pg_type t ON t.oid = type WHERE typtype = 'd')\n"
    "SELECT name, format_type(type, modifier)\n"
    "FROM columns JOIN pg_catalog.pg_type t ON t.oid = type WHERE typtype <> 'd' ORDER BY number";

static const MbAdapter adapters[] = {
    {"athena", .dialect = &mb_dialect_trino}, /* Its sessions are always in UTC. */
    {"bigquery", .dialect = &mb_dialect_bigquery},
    {"databricks", &mb_dialect_databricks, .session = "SET TIME ZONE 'UTC'"},
    {"duckdb", &mb_dialect_duckdb, "SET TimeZone = 'UTC'", .for_models = "SELECT 1",
     .columns_of_query = "DESCRIBE {}"},
    {"postgres", &mb_dialect_postgres, .columns_of_table = postgres_columns},
    {"redshift", &portable, "SET timezone TO 'UTC'", .has_marks = true},
    {"snowflake", &mb_dialect_snowflake, .session = "ALTER SESSION SET TIMEZONE = 'UTC'",
     .for_models = "ALTER SESSION UNSET TIMEZONE"},
    {"spark", &mb_dialect_databricks, .session = "SET TIME ZONE 'UTC'"},
    {"trino", &mb_dialect_trino, .session = "SET TIME ZONE 'UTC'"},
};

MbAdapter mb_adapter_find(const char *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(adapters); i++) {
        if (g_strcmp0(type, adapters[i].type) == 0) {
            return adapters[i];
        }
    }
    return (MbAdapter){type, &portable, .has_marks = true};
}
