/* Compiles through a Python module that dbt 1.x imports. request.json has, by unique_id,
 * {selector, names_batch, starts}: the last are those of the batches, in seconds. */
#include "ways.h"

#include "mbplan/base/array.h"
#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"
#include "mbplan/dbt/process/errand.h"
#include "mbplan/dbt/project/code_signs.h"

#define MODULE "dbt_mbplan.py"

static json_t *batch_starts(const MbCompileWish *wish)
{
    const MbGrid *grid = &wish->model->grid;
    json_t *starts = json_array();
    for (guint i = 0; !wish->model->dbt->is_classic && i < wish->windows->len; i++) {
        MbWindow window = mb_grid_widen(grid, wish->windows->at[i]);
        for (MbTime at = window.start;
             at < window.end && json_array_size(starts) < MB_MAX_COMPILED_BATCHES;
             at = mb_grid_batch(grid, at).end) {
            json_array_append_new(starts, json_integer(at / MB_SECOND));
        }
    }
    return starts;
}

static char *request_for(const MbProject *project, const GArray *wishes)
{
    json_auto_t *request = json_object();
    mb_foreach (const MbCompileWish, wish, wishes) {
        const MbDbtModel *dbt = wish->model->dbt;
        bool names_batch = mb_dbt_code_signs(project, wish->model).names_batch != NULL;
        json_object_set_new(request, dbt->unique_id,
                            json_pack("{ss sb so}", "selector", dbt->selector, "names_batch",
                                      names_batch, "starts", batch_starts(wish)));
    }
    return json_dumps(request, JSON_COMPACT);
}

/* The command itself selects nothing, and the module selects the models. So a dbt that cannot see
 * the module, as in a container, runs none of their macros. */
bool mb_compile_with_module(const MbProject *project, const GArray *wishes, const char *folder,
                            GCancellable *stop, json_t *answers, GError **error)
{
    static const char *const words[] = {"compile",   "--select", "tag:mbplan_selects_nothing",
                                        "--threads", "1",        NULL};
    g_autoptr(GBytes) module = g_resources_lookup_data("/mbplan/dbt/" MODULE, 0, NULL);
    g_autofree char *request = request_for(project, wishes);
    MbDbtErrand errand = {
        project,     words, .folder = folder, .vars = project->vars, .python_path = folder,
        .stop = stop};
    if (!mb_dbt_scratch_write(folder, MODULE, g_bytes_get_data(module, NULL), error) ||
        !mb_dbt_scratch_write(folder, "request.json", request, error) ||
        !mb_dbt_errand_run(&errand, error)) {
        return false;
    }
    g_autofree char *path = g_build_filename(folder, "answers.json", NULL);
    json_auto_t *written = json_load_file(path, 0, NULL);
    json_object_update(answers, written);
    return true;
}
