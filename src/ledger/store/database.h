/* SQL on the ledger. A statement is prepared once and kept, under the address of its text, so
 * `sql` must be a constant: either the statement or the name of a file in sql/. */
#pragma once

#include "mbplan/ledger/ledger.h"

#include <sqlite3.h>

typedef struct {
    int type; /* SQLITE_INTEGER, SQLITE_TEXT or SQLITE_NULL; 0 ends a list. */
    int64_t number;
    const char *text;
} MbParam;

static inline MbParam mb_param_int(int64_t number)
{
    return (MbParam){.type = SQLITE_INTEGER, .number = number};
}

/* MB_UNKNOWN is stored as NULL. */
static inline MbParam mb_param_count(int64_t number)
{
    return (MbParam){.type = number < 0 ? SQLITE_NULL : SQLITE_INTEGER, .number = number};
}

/* The text must outlive the query. */
static inline MbParam mb_param_text(const char *text)
{
    return (MbParam){.type = text == NULL ? SQLITE_NULL : SQLITE_TEXT, .text = text};
}

#define MB_PARAMS(...) ((const MbParam[]){__VA_ARGS__, {0}})

/* A failure at any step ends the rows, and mb_query_ok() reports it:
 *
 *     g_auto(MbQuery) query = mb_query(ledger, "SELECT ...", MB_PARAMS(mb_param_int(id)));
 *     while (mb_query_next(&query)) { ... }
 *     return mb_query_ok(&query, error);
 */
typedef struct {
    MbLedger *ledger;
    sqlite3_stmt *statement;
    int code;
} MbQuery;

/* `params` may be NULL. */
MbQuery mb_query(MbLedger *ledger, const char *sql, const MbParam *params);
bool mb_query_next(MbQuery *query);
bool mb_query_ok(const MbQuery *query, GError **error);
void mb_query_clear(MbQuery *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbQuery, mb_query_clear)

int64_t mb_query_int(const MbQuery *query, int column);
int64_t mb_query_int_or(const MbQuery *query, int column, int64_t if_null);

/* NULL for NULL. It lasts until the next row. */
const char *mb_query_text(const MbQuery *query, int column);

/* Runs a statement that returns no rows. */
bool mb_query_run(MbLedger *ledger, const char *sql, const MbParam *params, GError **error);

/* Reads one number. With no row, or NULL, `value` stays as it was. */
bool mb_query_number(MbLedger *ledger, const char *sql, const MbParam *params, int64_t *value,
                     GError **error);

/* The text of a file in sql/, which lives as long as the process. */
const char *mb_query_file(const char *name);
