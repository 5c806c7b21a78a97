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
 *   looks_up         a macro asked the warehouse something that `queries` does not show
 *   looks_at_itself  a macro looked the model's own table up, other than is_incremental()
 *   lacks_table      any macro did, and it was not there, or nothing shows that it was */
#pragma once

#include <jansson.h>

#define MB_START_MARK "\x01"
#define MB_END_MARK "\x02"

static inline const json_t *mb_answer_member(const json_t *answer, const char *part,
                                             const char *key)
{
    return json_object_get(json_object_get(answer, part), key);
}
