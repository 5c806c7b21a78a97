/* The file manifest.json, which any dbt command may be writing anew at this moment. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <sys/stat.h>

/* Fails unless it is a file within the limit. */
bool mb_manifest_look_at(const char *path, const char *shown_as, struct stat *status,
                         GError **error);

/* All of it. Waits for a manifest that is still being written. */
json_t *mb_manifest_read(const char *path, const char *shown_as, GError **error);
