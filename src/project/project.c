#include "mbplan/project/project.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "mbplan/project/config.h"
#include "mbplan/project/graph/graph.h"

void mb_project_free(MbProject *project)
{
    if (project == NULL) {
        return;
    }
    g_free(project->dir);
    mb_target_clear(&project->target);
    mb_store_setting_clear(&project->store);
    g_strfreev(project->target_names);
    g_ptr_array_unref(project->models);
    g_ptr_array_unref(project->tables);
    g_ptr_array_unref(project->warnings);
    g_ptr_array_unref(project->notices);
    g_array_unref(project->unwatched);
    mb_graph_free(project->graph);
    g_clear_pointer(&project->config, mb_config_free);
    g_free(project->wrong_target);
    if (project->dbt != NULL) {
        project->free_dbt(project->dbt);
    }
    g_free(project);
}

bool mb_project_check_tables(const MbProject *project, GError **error)
{
    return project->wrong_target == NULL ||
           mb_fail(error, MB_ERROR_INPUT, "%s", project->wrong_target);
}

const MbModel *mb_project_model(const MbProject *project, const char *name, GError **error)
{
    const MbNode *node = mb_graph_find(project->graph, name);
    const MbModel *model = node != NULL && node->is_batched ? &node->settings.model : NULL;
    if (model != NULL || error == NULL) {
        return model;
    }
    if (node != NULL && node->left_out != NULL) {
        mb_fail(error, MB_ERROR_INPUT, "'%s' is left out: %s", name, node->left_out);
    } else if (node != NULL && !node->settings.enabled) {
        g_autofree char *where =
            mb_place_describe(mb_layer_find(node->stated, "enabled")->value.place);
        mb_fail(error, MB_ERROR_INPUT, "'%s' is disabled in %s; enable it there", name, where);
    } else if (node != NULL) {
        mb_fail(error, MB_ERROR_INPUT, "'%s' is not a microbatch model, so it has no batches",
                name);
    } else {
        g_autofree const char **names = mb_graph_keys(project->graph, false);
        g_autofree char *nearest = mb_text_suggest(name, names);
        mb_fail(error, MB_ERROR_INPUT, "unknown model '%s'%s", name,
                nearest[0] != '\0' ? nearest : "; `mbplan check` lists the models");
    }
    return NULL;
}

GPtrArray *mb_project_with_children(const MbProject *project, const GPtrArray *models,
                                    const GPtrArray *among)
{
    g_autofree bool *is_in = g_new0(bool, project->models->len);
    mb_foreach_ptr (const MbModel, model, models) {
        is_in[model->index] = true;
    }
    GPtrArray *all = g_ptr_array_new();
    mb_foreach_ptr (MbModel, model, among) {
        mb_foreach (const MbParent, parent, model->parents) {
            is_in[model->index] |= parent->by_window && is_in[parent->model->index];
        }
        if (is_in[model->index]) {
            g_ptr_array_add(all, model);
        }
    }
    return all;
}
