/* The table of dialects. Each is defined by one file in engines/. */
#include "traits.h"

#include "mbplan/base/error.h"

extern const MbDialect mb_dialect_bigquery, mb_dialect_databricks, mb_dialect_duckdb,
    mb_dialect_postgres, mb_dialect_redshift, mb_dialect_snowflake, mb_dialect_sqlite,
    mb_dialect_trino;

static const MbDialect *const dialects[] = {
    &mb_dialect_sqlite,    &mb_dialect_postgres, &mb_dialect_duckdb,     &mb_dialect_redshift,
    &mb_dialect_snowflake, &mb_dialect_bigquery, &mb_dialect_databricks, &mb_dialect_trino,
};

const char **mb_dialect_names(void)
{
    const char **names = g_new0(const char *, G_N_ELEMENTS(dialects) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++) {
        names[i] = dialects[i]->name;
    }
    return names;
}

const MbDialect *mb_dialect_find(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++) {
        if (g_ascii_strcasecmp(dialects[i]->name, name) == 0) {
            return dialects[i];
        }
    }
    g_autofree const char **names = mb_dialect_names();
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    mb_fail(error, MB_ERROR_INPUT, "unknown dialect '%s'; use one of %s", name, list);
    return NULL;
}

const char *mb_dialect_name(const MbDialect *dialect)
{
    return dialect->name;
}
