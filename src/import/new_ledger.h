/* A first import builds its ledger aside and moves it into place at the end. Its input can be read
 * only once, and a bad line must not leave even an empty ledger behind. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A new, hidden folder on the file system that `path` will be on. */
char *mb_staging_create(const char *path, GError **error);

/* Moves the closed file `staged` to `path`, unless something is there by now. */
bool mb_staging_publish(const char *staged, const char *path, GError **error);

/* Removes the folder and the files in it. */
void mb_staging_remove(const char *folder);
