/* The two ways to compile. Each has dbt write into the temporary `folder`, and adds to `answers`
 * by unique_id, all but the `node`. `wishes` are MbCompileWish. */
#pragma once

#include "mbplan/dbt/compile/answer.h"

#include <gio/gio.h>

/* Through share/compiler/dbt_mbplan.py. If dbt does not run that, no answer is added. */
bool mb_compile_with_module(const MbProject *project, const GArray *wishes, const char *folder,
                            GCancellable *stop, json_t *answers, GError **error);

/* By dbt's flags alone, which can be relied on for fewer models. */
bool mb_compile_by_flags(const MbProject *project, const GArray *wishes, const char *folder,
                         GCancellable *stop, json_t *answers, GError **error);
