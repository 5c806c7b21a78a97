/* Creating a ledger all at once. A bad line must not leave even an empty ledger behind, and a pipe
 * cannot be checked first and read again. So a first import writes a temporary file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Writes a ledger at `path`, and closes it. */
typedef bool (*MbLedgerFiller)(const char *path, void *context, GError **error);

/* Has `fill` write a temporary ledger, and moves that to `path` if that is still free. */
bool mb_import_new_ledger(const char *path, MbLedgerFiller fill, void *context, GError **error);
