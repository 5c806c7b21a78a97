/* Whether what dbt has compiled can stand in for dbt. */
#pragma once

#include "mbplan/project/project.h"

/* Why the answer's SQL cannot be relied on; and why its hooks cannot be run. Clauses, or NULL. */
char *mb_answer_refuse_query(const MbProject *project, const MbModel *model, const json_t *answer);
char *mb_answer_refuse_hooks(const MbProject *project, const MbModel *model, const json_t *answer);
