/* The columns last seen in each table, stored as a JSON list. */
#include "internal.h"
#include "ledger/records/fields.h"

#include "mbplan/base/relation.h"

#include <stdlib.h>

json_t *mb_columns_to_json(const GArray *columns)
{
    json_t *list = json_array();
    for (guint i = 0; i < columns->len; i++) {
        const MbColumn *column = &g_array_index(columns, MbColumn, i);
        json_t *object = json_object();
        mb_line_put_text(object, "name", column->name);
        mb_line_put_text(object, "type", column->type);
        json_array_append_new(list, object);
    }
    return list;
}

GArray *mb_columns_from_json(const json_t *list)
{
    g_autoptr(GArray) columns = mb_columns_new();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = NULL;
        const char *type = NULL;
        if (json_unpack(json_array_get(list, i), "{s:s, s:s}", "name", &name, "type", &type) != 0) {
            return NULL;
        }
        mb_columns_add(columns, name, type);
    }
    return json_is_array(list) ? g_steal_pointer(&columns) : NULL;
}

GArray *mb_columns_from_stored(MbLedger *ledger, const char *text, GError **error)
{
    json_auto_t *list = json_loads(text, 0, NULL);
    GArray *columns = mb_columns_from_json(list);
    if (columns == NULL) {
        mb_ledger_damaged(ledger, "a table's columns cannot be read", error);
    }
    return columns;
}

static bool write_columns(MbLedger *ledger, const char *sql, const char *target,
                          const char *table_key, const GArray *columns, MbTime seen_at,
                          GError **error)
{
    json_auto_t *list = mb_columns_to_json(columns);
    char *text = json_dumps(list, JSON_COMPACT);
    bool ok = mb_ledger_check_writing(ledger, error) &&
              mb_query_run(ledger, sql,
                           MB_PARAMS(mb_param_text(target), mb_param_text(table_key),
                                     mb_param_int(seen_at), mb_param_text(text)),
                           error);
    free(text);
    return ok;
}

bool mb_ledger_remember_columns(MbLedger *ledger, const char *target, const char *table_key,
                                const GArray *columns, MbTime now, GError **error)
{
    return write_columns(ledger, "columns_remember.sql", target, table_key, columns, now, error);
}

bool mb_columns_merge(MbLedger *ledger, const char *target, const char *table_key,
                      const GArray *columns, MbTime seen_at, bool *added, GError **error)
{
    bool ok =
        write_columns(ledger, "columns_merge.sql", target, table_key, columns, seen_at, error);
    *added = ok && sqlite3_changes(ledger->db) > 0;
    return ok;
}

static void free_columns(void *columns)
{
    g_array_unref(columns);
}

GHashTable *mb_ledger_columns(MbLedger *ledger, const char *target, GError **error)
{
    g_autoptr(GHashTable) tables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_columns);
    g_auto(MbQuery) query =
        mb_query(ledger, "SELECT table_key, columns FROM remembered_columns WHERE target = ?1",
                 MB_PARAMS(mb_param_text(target)));
    while (mb_query_next(&query)) {
        GArray *columns = mb_columns_from_stored(ledger, mb_query_text(&query, 1), error);
        if (columns == NULL) {
            return NULL;
        }
        g_hash_table_insert(tables, g_strdup(mb_query_text(&query, 0)), columns);
    }
    return mb_query_ok(&query, error) ? g_steal_pointer(&tables) : NULL;
}
