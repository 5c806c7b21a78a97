/* A model's real SQL, from `dbt compile`. Nothing here connects: verify/compiler.h decides when an
 * answer still holds. */
#pragma once

#include "mbplan/project/project.h"
#include "mbplan/time/windows.h"

#include <gio/gio.h>

typedef struct {
    const MbModel *model;
    const MbWindows *windows; /* Its batches that will be needed. They matter for some models. */
} MbCompileWish;

/* Adds an answer for each wish to `answers`, by the model's unique_id. It fails only if dbt could
 * do nothing at all. */
bool mb_dbt_compile(const MbProject *project, const GArray *wishes, GCancellable *stop,
                    json_t *answers, GError **error);

/* Whether the answer, which may be NULL, has all that is wished for, or a refusal. */
bool mb_answer_covers(const json_t *answer, const MbCompileWish *wish);

/* The queries that macros sent, each with its rows. The caller releases it. */
json_t *mb_answer_queries(const json_t *answer);

/* Whether it went by something that cannot be checked again. */
bool mb_answer_is_fleeting(const json_t *answer);

/* Gives the model the SQL and the hooks of the answer, or else the reasons not to use them. No
 * other thread may be using that model. */
void mb_answer_apply(const MbProject *project, const MbModel *model, const json_t *answer);

/* The answers that were kept under `key`, or none. A failure to keep them costs only time. */
json_t *mb_compile_cache_read(const MbProject *project, const char *key);
void mb_compile_cache_write(const MbProject *project, const char *key, json_t *answers);
