/* What dbt has compiled of one model. src/dbt/compile/format.h has its form. */
#pragma once

#include "mbplan/project/project.h"
#include "mbplan/time/windows.h"

typedef struct {
    const MbModel *model;
    const MbWindows *windows; /* Its batches that will be needed. They matter for some models. */
} MbCompileWish;

/* Whether the answer, which may be NULL, has all that is wished for, or a refusal. */
bool mb_answer_covers(const json_t *answer, const MbCompileWish *wish);

/* The queries that macros sent, each with its rows. The caller releases it. */
json_t *mb_answer_queries(const json_t *answer);

/* Whether it went by something that cannot be checked again. */
bool mb_answer_is_fleeting(const json_t *answer);

/* Gives the model the SQL and the hooks of the answer, or else the reasons not to use them. No
 * other thread may be using that model. */
void mb_answer_apply(const MbProject *project, const MbModel *model, const json_t *answer);
