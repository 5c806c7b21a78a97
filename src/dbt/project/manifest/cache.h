/* A manifest's digest, read from the file or, if that is large and unchanged, from the user's
 * cache folder. Nothing depends on the cache: whatever is wrong with it costs only time. */
#pragma once

#include <glib.h>
#include <jansson.h>

json_t *mb_manifest_load(const char *path, const char *shown_as, GError **error);
