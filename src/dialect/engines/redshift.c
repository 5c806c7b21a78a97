/* Amazon Redshift. */
#include "dialect/write/write.h"

/* Under snapshot isolation, two writers of an empty window would both succeed. */
static char *lock(const MbWrite *write, MbWindow window)
{
    (void)window;
    return g_strconcat("LOCK ", write->table, NULL);
}

/* Its CREATE SCHEMA takes no database. */
static char *create_schema(const MbSqlModel *sql)
{
    g_autofree char *name = mb_sql_name(sql->dialect, sql->into->schema);
    return g_strconcat("CREATE SCHEMA IF NOT EXISTS ", name, NULL);
}

const MbDialect mb_dialect_redshift = {
    .name = "redshift",
    .quote = '"',
    .string_escape = MB_ESCAPE_DOUBLED_BOTH,
    .fold = MB_FOLD_LOWER,
    .literal = {.timestamp = "TIMESTAMP '{}'",
                .timestamptz = "TIMESTAMPTZ '{}+00:00'",
                .other = "'{}+00:00'"},
    .lacks_create_as_if_absent = true,
    .create_schema = create_schema,
    .replace_method = MB_REPLACE_LOCK_DELETE_INSERT,
    .begin = "BEGIN",
    .temp_prefix = "",
    .lock = lock,
    .raise = "CAST({message} AS integer)",
    .script_advice = "For Redshift: psql -v ON_ERROR_STOP=1 -f FILE. In a client that goes on "
                     "after an error, the failed batch still changes nothing.",
    .session = {"SET timezone TO 'UTC'"},
};
