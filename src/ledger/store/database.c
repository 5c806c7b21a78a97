#include "database.h"

#include "ledger/internal.h"

#include <gio/gio.h>

const char *mb_query_file(const char *name)
{
    g_autofree char *path = g_strconcat("/mbplan/sql/", name, NULL);
    g_autoptr(GBytes) bytes = g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    g_assert(bytes != NULL);

    /* An uncompressed resource lies in the program's image, with a NUL after it. */
    return g_bytes_get_data(bytes, NULL);
}

static int prepare(MbLedger *ledger, const char *sql, sqlite3_stmt **statement)
{
    *statement = g_hash_table_lookup(ledger->statements, sql);
    if (*statement != NULL) {
        return SQLITE_OK;
    }
    const char *text = g_str_has_suffix(sql, ".sql") ? mb_query_file(sql) : sql;
    int code = sqlite3_prepare_v3(ledger->db, text, -1, SQLITE_PREPARE_PERSISTENT, statement, NULL);
    if (code == SQLITE_OK) {
        g_hash_table_insert(ledger->statements, (char *)sql, *statement);
    }
    return code;
}

static int bind_param(sqlite3_stmt *statement, int position, const MbParam *param)
{
    switch (param->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, position, param->number);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, position, param->text, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, position);
    }
}

MbQuery mb_query(MbLedger *ledger, const char *sql, const MbParam *params)
{
    MbQuery query = {.ledger = ledger};
    query.code = prepare(ledger, sql, &query.statement);
    for (int i = 0; query.code == SQLITE_OK && params != NULL && params[i].type != 0; i++) {
        query.code = bind_param(query.statement, i + 1, &params[i]);
    }
    return query;
}

bool mb_query_next(MbQuery *query)
{
    if (query->code == SQLITE_OK || query->code == SQLITE_ROW) {
        query->code = sqlite3_step(query->statement);
    }
    return query->code == SQLITE_ROW;
}

bool mb_query_ok(const MbQuery *query, GError **error)
{
    return query->code == SQLITE_ROW || query->code == SQLITE_DONE ||
           mb_ledger_failed(query->ledger, query->ledger->db, error);
}

void mb_query_clear(MbQuery *query)
{
    sqlite3_reset(query->statement);
}

int64_t mb_query_int(const MbQuery *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

int64_t mb_query_int_or(const MbQuery *query, int column, int64_t if_null)
{
    bool is_null = sqlite3_column_type(query->statement, column) == SQLITE_NULL;
    return is_null ? if_null : mb_query_int(query, column);
}

const char *mb_query_text(const MbQuery *query, int column)
{
    return (const char *)sqlite3_column_text(query->statement, column);
}

bool mb_query_run(MbLedger *ledger, const char *sql, const MbParam *params, GError **error)
{
    g_auto(MbQuery) query = mb_query(ledger, sql, params);
    mb_query_next(&query);
    return mb_query_ok(&query, error);
}

bool mb_query_number(MbLedger *ledger, const char *sql, const MbParam *params, int64_t *value,
                     GError **error)
{
    g_auto(MbQuery) query = mb_query(ledger, sql, params);
    if (mb_query_next(&query)) {
        *value = mb_query_int_or(&query, 0, *value);
    }
    return mb_query_ok(&query, error);
}
