/* A model's real SQL, from `dbt compile`. Nothing here connects: verify/compiler.h decides when an
 * answer still holds. */
#pragma once

#include "mbplan/dbt/compile/answer.h"

#include <gio/gio.h>

/* Adds an answer for each wish to `answers`, by the model's unique_id. It fails only if dbt could
 * do nothing at all. */
bool mb_dbt_compile(const MbProject *project, const GArray *wishes, GCancellable *stop,
                    json_t *answers, GError **error);

/* The answers that were kept under `key`, or none. A failure to keep them costs only time. */
json_t *mb_compile_cache_read(const MbProject *project, const char *key);
void mb_compile_cache_write(const MbProject *project, const char *key, json_t *answers);
