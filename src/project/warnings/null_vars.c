/* Vars without a value, as in `region:`. A template prints one as None, which may end up in rows.
 * That is no error, since a project may rely on it. */
#include "mbplan/project/front_end.h"

#include "project/stages.h"

#include "mbplan/base/text.h"
#include "mbplan/project/code.h"

static bool has_null_var(const MbConfig *config)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (config->vars, name, value) {
        if (json_is_null(value)) {
            return true;
        }
    }
    return false;
}

void mb_node_add_null_var(MbNode *node, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(node->null_vars, name, g_str_equal, NULL)) {
        g_ptr_array_add(node->null_vars, g_strdup(name));
    }
}

void mb_node_find_null_vars(MbNode *node, const char *template, const MbConfig *config)
{
    if (template == NULL || !has_null_var(config)) {
        return;
    }
    g_autoptr(MbCode) code = mb_code_from_sql(template, config->context.scope.syntax);
    mb_foreach_ptr (const char, name, code->vars) {
        if (json_is_null(json_object_get(config->vars, name))) {
            mb_node_add_null_var(node, name);
        }
    }
}

static void find_in_hooks(MbNode *node, const char *setting, const MbConfig *config)
{
    const MbStated *hooks = mb_layer_find(node->stated, setting);
    for (size_t i = 0; hooks != NULL && i < mb_value_count(hooks->value); i++) {
        json_t *hook = mb_value_nth(hooks->value, i).json;
        json_t *text = json_is_object(hook) ? json_object_get(hook, "sql") : hook;
        mb_node_find_null_vars(node, json_string_value(text), config);
    }
}

/* Each var's name, to the names of the batched models that use it. */
static json_t *list_users(const MbProject *project)
{
    json_t *users = json_object();
    bool in_config = has_null_var(project->config);
    mb_foreach_ptr (MbNode, node, project->graph->nodes) {
        if (!node->is_batched) {
            continue;
        }
        if (in_config && node->sql != NULL && node->settings.model.dbt == NULL) {
            find_in_hooks(node, "pre_hook", project->config);
            find_in_hooks(node, "post_hook", project->config);
        }
        mb_foreach_ptr (const char, name, node->null_vars) {
            if (json_object_get(users, name) == NULL) {
                json_object_set_new(users, name, json_array());
            }
            json_array_append_new(json_object_get(users, name), json_string(node->key));
        }
    }
    return users;
}

static void add_notice(const MbProject *project, const char *name, const json_t *models,
                       const char *file)
{
    int64_t others = (int64_t)json_array_size(models) - 1;
    g_autofree char *text = g_strdup_printf(
        "the SQL of %s%s%s gets the word None for var '%s'; give the var a value in %s",
        json_string_value(json_array_get(models, 0)), others > 0 ? " and " : "",
        others > 0 ? mb_count(others, "other model", "other models").text : "", name, file);
    g_ptr_array_add(project->notices, mb_text_one_line(text));
}

static void warn_of(const MbProject *project, const char *name, MbPlace place)
{
    mb_warn_at(project->warnings, place, "var '%s' has no value", name);
}

/* Of its target's vars or else the file's, whichever decides it. */
static MbPlace place_of(const MbProject *project, const char *name)
{
    MbValue target =
        mb_value_member(mb_config_section(project->config, "targets"), project->target.name);
    MbValue var = mb_value_member(mb_value_member(target, "vars"), name);
    return var.json != NULL
               ? var.key_place
               : mb_value_member(mb_config_section(project->config, "vars"), name).key_place;
}

void mb_project_warn_of_null_vars(const MbProject *project, const char *project_file)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (project->config->vars, name, value) {
        if (json_is_null(value)) {
            warn_of(project, name, place_of(project, name));
        }
    }
    json_auto_t *users = list_users(project);
    json_object_foreach (users, name, value) {
        add_notice(project, name, value, project_file);
        if (project->dbt != NULL) {
            warn_of(project, name, (MbPlace){.file = project_file});
        }
    }
}
