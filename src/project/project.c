#include "mbplan/project/project.h"

#include "mbplan/load/project.h"

#include "mbplan/dbt/project/drafts.h"
#include "mbplan/dbt/project/setup.h"
#include "mbplan/project/graph.h"
#include "project/standalone/models.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <string.h>

static bool holds(const char *dir, const char *file)
{
    g_autofree char *path = g_build_filename(dir, file, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool fail_no_project(const char *dir, const char *reach, GError **error)
{
    if (!g_file_test(dir, G_FILE_TEST_IS_DIR)) {
        return mb_fail(error, MB_ERROR_INPUT, "there is no folder %s; check --project-dir", dir);
    }
    return mb_fail(error, MB_ERROR_INPUT, "there is no " MB_CONFIG_FILE " in %s%s; %s", dir, reach,
                   holds(dir, "mbplan.yaml")
                       ? "rename mbplan.yaml to " MB_CONFIG_FILE
                       : "pass --project-dir, or start a project with `mbplan init`");
}

char *mb_project_locate(const char *start, GError **error)
{
    g_autofree char *first = g_canonicalize_filename(start, NULL);
    g_autofree char *dir = g_strdup(first);
    while (g_file_test(dir, G_FILE_TEST_IS_DIR)) {
        if (holds(dir, MB_CONFIG_FILE) || holds(dir, MB_DBT_PROJECT_FILE)) {
            return g_steal_pointer(&dir);
        }
        g_autofree char *child = dir;
        dir = g_path_get_dirname(child);
        if (strcmp(dir, child) == 0) {
            break;
        }
    }
    fail_no_project(first, " or above it", error);
    return NULL;
}

static void list_nodes(MbProject *project)
{
    const GPtrArray *nodes = project->graph->nodes;
    for (guint i = 0; i < nodes->len; i++) {
        MbNode *node = nodes->pdata[i];
        MbModel *model = &node->settings.model;
        g_ptr_array_add(project->tables, &model->table);
        if (node->is_batched) {
            g_ptr_array_add(project->models, model);
            g_hash_table_insert(project->models_by_name, model->name, model);
        }
        if (node->is_batched && project->dbt != NULL && model->dbt != NULL) {
            g_hash_table_insert(project->dbt->models_by_id, model->dbt->unique_id, model);
        }
    }
}

MbProject *mb_project_open(const char *dir, const MbProjectOptions *options, MbTime now,
                           GError **error)
{
    g_autoptr(MbProject) project = g_new(MbProject, 1);
    *project = (MbProject){
        .dir = g_canonicalize_filename(dir, NULL),
        .models = g_ptr_array_new(),
        .tables = g_ptr_array_new(),
        .models_by_name = g_hash_table_new(g_str_hash, g_str_equal),
    };
    bool beside_dbt = holds(project->dir, MB_DBT_PROJECT_FILE);
    if (!beside_dbt && !holds(project->dir, MB_CONFIG_FILE)) {
        fail_no_project(project->dir, "", error);
        return NULL;
    }
    MbConfig *config = project->config =
        mb_config_read(project->dir, options, beside_dbt, now, error);
    if (config == NULL) {
        return NULL;
    }
    MbDraftSet *drafts = beside_dbt ? mb_dbt_drafts_read(config, error)
                                    : mb_standalone_read(project->dir, config, error);
    project->graph = drafts != NULL ? mb_graph_build(drafts, config, error) : NULL;
    if (project->graph == NULL) {
        return NULL;
    }
    project->target = config->target;
    project->target_names = config->target_names;
    project->warnings = config->context.warnings;
    project->notices = config->notices;
    project->dbt = beside_dbt ? &config->dbt->project : NULL;
    list_nodes(project);
    return g_steal_pointer(&project);
}

void mb_project_free(MbProject *project)
{
    if (project == NULL) {
        return;
    }
    g_free(project->dir);
    g_ptr_array_unref(project->models);
    g_ptr_array_unref(project->tables);
    g_hash_table_unref(project->models_by_name);
    mb_graph_free(project->graph);
    mb_config_free(project->config);
    g_free(project);
}

bool mb_project_check_tables(const MbProject *project, GError **error)
{
    const MbDbtSetup *setup = project->config->dbt;
    return setup == NULL || setup->wrong_target == NULL ||
           mb_fail(error, MB_ERROR_INPUT, "%s", setup->wrong_target);
}

const MbModel *mb_project_model(const MbProject *project, const char *name, GError **error)
{
    const MbNode *node = mb_graph_find(project->graph, name);
    const MbModel *model =
        node != NULL ? g_hash_table_lookup(project->models_by_name, node->draft->key) : NULL;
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
        g_autofree const char **names = mb_draft_set_keys(project->graph->drafts, false);
        g_autofree char *nearest = mb_text_suggest(name, names);
        mb_fail(error, MB_ERROR_INPUT, "unknown model '%s'%s", name,
                nearest[0] != '\0' ? nearest : "; `mbplan check` lists the models");
    }
    return NULL;
}
