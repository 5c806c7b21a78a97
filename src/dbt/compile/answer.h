/* What dbt has made of a model, as JSON. The cache keeps it as it is.
 *
 *   node     what the manifest said of the model as it was compiled: see mb_dbt_identity()
 *   query    {texts, batches, is_stamped} and the common members
 *   hooks    {pre_hooks, post_hooks} and the common members
 *
 * `texts` has one SQL text that holds for every window. Or else `batches` leads from the start of
 * each batch that was asked for, in seconds, to the index of its own. In these and in the hooks,
 * two marks stand for the window's times. `is_stamped` says that another run would give other text.
 *
 * The common members are
 *
 *   refusal          a clause, in place of the texts
 *   queries          from each query that a macro sent to the rows that it got, as text
 *   is_fleeting      it went by something that cannot be checked again, such as the clock
 *   looks_at_itself  a macro looked the model's own table up, other than is_incremental()
 *   lacks_table      any macro did, and it was not there */
#pragma once

#include "mbplan/dbt/compile/compile.h"

#include <jansson.h>

#define MB_START_MARK "\x01"
#define MB_END_MARK "\x02"

/* The two ways to compile. Each has dbt write into the temporary `folder`, and adds to `answers`
 * by unique_id, all but the `node`. `wishes` are MbCompileWish. */

/* Through share/compiler/dbt_mbplan.py. If dbt does not run that, no answer is added. */
bool mb_compile_with_module(const MbProject *project, const GArray *wishes, const char *folder,
                            GCancellable *stop, json_t *answers, GError **error);

/* By dbt's flags alone, which can be relied on for fewer models. */
bool mb_compile_by_flags(const MbProject *project, const GArray *wishes, const char *folder,
                         GCancellable *stop, json_t *answers, GError **error);

/* Why the answer's SQL cannot be relied on; and why its hooks cannot be run. Clauses, or NULL. */
char *mb_answer_refuse_query(const MbProject *project, const MbModel *model, const json_t *answer);
char *mb_answer_refuse_hooks(const MbProject *project, const MbModel *model, const json_t *answer);
