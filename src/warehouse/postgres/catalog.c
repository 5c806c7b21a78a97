/* What a table holds and what a query yields. Both spell types with format_type(), and both give a
 * domain's base type, so that the two can be compared. */
#include "session.h"

#include "mbplan/base/error.h"

/* Where a name may be, in order. Without a schema that is the search_path, which is read as text
 * since current_schemas() would hide a schema that the role may not use. */
static const char in_schema[] = "SELECT $2::text, 0";
static const char on_search_path[] =
    "SELECT schema, rank - 3 -- The two that may be implicit come before all that are listed.\n"
    "FROM unnest(current_schemas(true)) WITH ORDINALITY s (schema, rank)\n"
    "WHERE schema <> ALL (current_schemas(false))\n"
    "UNION ALL\n"
    "SELECT CASE schema WHEN '$user' THEN current_user\n"
    "       WHEN 'pg_temp' THEN pg_my_temp_schema()::regnamespace::name ELSE schema END, rank\n"
    "FROM regexp_matches(current_setting('search_path'),\n"
    "       '\"((?:[^\"]|\"\")*)\"|([^[:space:],]+)', 'g') WITH ORDINALITY m (part, rank),\n"
    "     coalesce(replace(part[1], '\"\"', '\"'), lower(part[2] COLLATE \"C\")) schema";

/* What follows one of those. It is given a database, a schema and a name, of which the first two
 * may be NULL.
 *
 * It reads the catalogs under one snapshot and takes no lock on any table, so that no DDL can break
 * it or make it miss. The information schema would hide a table that the role may not use. The
 * first place that holds the name or is barred decides. The casts to `name` cut a long one as the
 * parser does. */
static const char lookup_query[] =
    "found AS (\n"
    "  SELECT c.oid, c.relkind, n.nspname,\n"
    "    NOT has_schema_privilege(n.oid, 'USAGE') OR c.relkind IN ('r', 'p')\n"
    "    AND NOT has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE, REFERENCES')\n"
    "    AND NOT has_table_privilege(c.oid, 'DELETE, TRUNCATE, TRIGGER') AS barred\n"
    "  FROM path JOIN pg_catalog.pg_namespace n ON n.nspname = path.schema::name\n"
    "  LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = $3::text::name\n"
    "  WHERE c.oid IS NOT NULL OR NOT has_schema_privilege(n.oid, 'USAGE')\n"
    "  ORDER BY path.rank LIMIT 1\n"
    "), family (oid) AS (\n"
    "  SELECT oid FROM found\n"
    "  UNION\n"
    "  SELECT inhrelid FROM family JOIN pg_catalog.pg_inherits ON inhparent = family.oid\n"
    "), columns (number, name, type, modifier) AS (\n"
    "  SELECT attnum, attname, atttypid, atttypmod FROM pg_catalog.pg_attribute\n"
    "  WHERE attrelid = (SELECT oid FROM found) AND attnum > 0 AND NOT attisdropped\n"
    "  UNION ALL\n"
    "  SELECT number, name, typbasetype, typtypmod\n"
    "  FROM columns JOIN pg_catalog.pg_type t ON t.oid = type WHERE typtype = 'd'\n"
    ")\n"
    "SELECT CASE WHEN $1::text::name <> current_database()\n"
    "            THEN format('%I.%I.%I', $1, coalesce($2::text, 'public'), $3)\n"
    "            WHEN barred THEN format('%I.%I', nspname, $3) END,\n"
    "       relkind,\n"
    "       (SELECT NOT bool_or(relhastriggers OR relhasrules OR relrowsecurity OR c.relkind = "
    "'f'\n"
    "                           OR c.relkind = 'r' AND relhassubclass)\n"
    "        FROM pg_catalog.pg_class c WHERE c.oid = ANY (ARRAY(SELECT oid FROM family))),\n"
    "       name, format_type(type, modifier)\n"
    "FROM (SELECT) always LEFT JOIN found ON true\n"
    "LEFT JOIN columns ON (SELECT typtype FROM pg_catalog.pg_type t WHERE t.oid = type) <> 'd'\n"
    "ORDER BY number";

enum {
    FIELD_BARRED, /* The relation's name for SQL, if this session cannot reach it. */
    FIELD_KIND,
    FIELD_PLAIN,
    FIELD_COLUMN,
    FIELD_TYPE,
};

/* Sets what a pg_class.relkind tells. Only what can be selected from gets a list of columns. */
static void set_kind(MbLookup *lookup, unsigned char relkind)
{
    static const char *const words[G_MAXUINT8 + 1] = {
        ['r'] = "table",
        ['p'] = "partitioned table",
        ['v'] = "view",
        ['m'] = "materialized view",
        ['f'] = "foreign table",
        ['i'] = "index",
        ['I'] = "partitioned index",
        ['S'] = "sequence",
        ['c'] = "composite type",
    };
    bool is_table = relkind == 'r' || relkind == 'p';
    bool has_columns = is_table || relkind == 'v' || relkind == 'm' || relkind == 'f';
    lookup->kind = g_strdup(words[relkind] != NULL ? words[relkind] : "relation of another kind");
    lookup->found = is_table ? MB_FOUND_TABLE : MB_FOUND_OTHER;
    lookup->columns = has_columns ? mb_columns_new() : NULL;
}

/* Lets the server say in its own words what is in the way. */
static bool fail_barred(MbPgConn *self, const char *relation, GError **error)
{
    g_autofree char *probe = g_strdup_printf("SELECT FROM %s LIMIT 0", relation);
    g_autoptr(PGresult) result = mb_pg_run(self, &(MbPgStatement){.sql = probe}, 1, error);
    return result != NULL &&
           mb_fail(error, MB_ERROR_TRANSIENT, "the privileges on %s changed while it was looked up",
                   relation);
}

bool mb_pg_look_up(MbConn *conn, const MbRelation *relation, MbLookup *lookup, GError **error)
{
    MbPgConn *self = (MbPgConn *)conn;
    g_autofree char *query = g_strconcat("WITH RECURSIVE path (schema, rank) AS (\n",
                                         relation->schema != NULL ? in_schema : on_search_path,
                                         "\n), ", lookup_query, NULL);
    MbPgStatement question = {
        .sql = query,
        .parameter_count = 3,
        .parameters = {relation->database, relation->schema, relation->name},
    };
    g_autoptr(PGresult) answer = mb_pg_run(self, &question, 1, error);
    if (answer == NULL) {
        return false;
    }
    if (PQntuples(answer) == 0 || PQnfields(answer) <= FIELD_TYPE) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "the server's catalog gave no answer");
    }
    if (!PQgetisnull(answer, 0, FIELD_BARRED)) {
        return fail_barred(self, PQgetvalue(answer, 0, FIELD_BARRED), error);
    }
    if (PQgetisnull(answer, 0, FIELD_KIND)) {
        return true;
    }
    set_kind(lookup, (unsigned char)*PQgetvalue(answer, 0, FIELD_KIND));
    lookup->is_plain = *PQgetvalue(answer, 0, FIELD_PLAIN) == 't';
    for (int row = 0; lookup->columns != NULL && row < PQntuples(answer); row++) {
        if (!PQgetisnull(answer, row, FIELD_COLUMN)) {
            mb_columns_add(lookup->columns, PQgetvalue(answer, row, FIELD_COLUMN),
                           PQgetvalue(answer, row, FIELD_TYPE));
        }
    }
    return true;
}

bool mb_pg_describe(MbConn *conn, const char *query, GArray *columns, GError **error)
{
    MbPgConn *self = (MbPgConn *)conn;
    /* As a subquery, so that the names and types are those that a batch will see. */
    g_autofree char *wrapped = g_strconcat("SELECT * FROM (\n", query, "\n) AS batch", NULL);
    g_autoptr(PGresult) described =
        mb_pg_run(self, &(MbPgStatement){.sql = wrapped, .describe_only = true}, 1, error);
    if (described == NULL) {
        return false;
    }
    g_autoptr(GString) spell = g_string_new("SELECT");
    for (int i = 0; i < PQnfields(described); i++) {
        g_string_append_printf(spell, "%s format_type(%u, %d)", i > 0 ? "," : "",
                               PQftype(described, i), PQfmod(described, i));
    }
    g_autoptr(PGresult) types = mb_pg_run(self, &(MbPgStatement){.sql = spell->str}, 1, error);
    for (int i = 0; types != NULL && i < PQnfields(described); i++) {
        mb_columns_add(columns, PQfname(described, i), PQgetvalue(types, 0, i));
    }
    return types != NULL;
}
