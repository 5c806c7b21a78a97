/* What a warehouse answers: the rows of a query, and what a lookup found. */
#pragma once

#include "mbplan/base/relation.h"

#include <stdint.h>

/* A result as text, row by row. */
typedef struct {
    guint width;
    guint height;
    GPtrArray *cells;
    int64_t inserted; /* By the INSERTs of the same call, from a driver that sets is_plain. */
} MbRows;

MbRows *mb_rows_new(void);

/* NULL for SQL's NULL. */
const char *mb_rows_text(const MbRows *rows, guint row, guint column);

/* Fails unless the cell is there and is a whole number. */
bool mb_rows_integer(const MbRows *rows, guint row, guint column, int64_t *value, GError **error);

void mb_rows_free(MbRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRows, mb_rows_free)

typedef enum {
    MB_FOUND_NOTHING,
    MB_FOUND_TABLE,
    MB_FOUND_OTHER, /* A view, an index or the like. */
} MbFound;

typedef struct {
    MbFound found;
    char *kind;      /* The engine's word: "table", "view", ... NULL when nothing was found. */
    GArray *columns; /* MbColumn, for whatever has columns; else NULL. */

    /* Known to have nothing that could falsify an INSERT's count or keep rows from a DELETE: no
     * trigger, rule, row security, inheritance or foreign table, in any partition. */
    bool is_plain;
} MbLookup;

/* Sets `found` and `kind` from the catalog's word, such as "BASE TABLE" or "VIEW". */
void mb_lookup_set_kind(MbLookup *lookup, const char *word);

void mb_lookup_clear(MbLookup *lookup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbLookup, mb_lookup_clear)
