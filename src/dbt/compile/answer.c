#include "mbplan/dbt/compile/answer.h"

#include "format.h"

#include <inttypes.h>

bool mb_answer_covers(const json_t *answer, const MbCompileWish *wish)
{
    const json_t *batches = mb_answer_member(answer, "query", "batches");
    const MbGrid *grid = &wish->model->grid;
    for (guint i = 0; batches != NULL && i < wish->windows->len; i++) {
        MbWindow window = mb_grid_widen(grid, wish->windows->at[i]);
        for (MbTime at = window.start; at < window.end; at = mb_grid_batch(grid, at).end) {
            g_autofree char *start = g_strdup_printf("%" PRId64, at / MB_SECOND);
            if (json_object_get(batches, start) == NULL) {
                return false;
            }
        }
    }
    return answer != NULL;
}

json_t *mb_answer_queries(const json_t *answer)
{
    json_t *queries = json_object();
    json_object_update(queries, (json_t *)mb_answer_member(answer, "query", "queries"));
    json_object_update(queries, (json_t *)mb_answer_member(answer, "hooks", "queries"));
    return queries;
}

bool mb_answer_is_fleeting(const json_t *answer)
{
    return json_is_true(mb_answer_member(answer, "query", "is_fleeting")) ||
           json_is_true(mb_answer_member(answer, "hooks", "is_fleeting"));
}
