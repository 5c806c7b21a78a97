/* Finds the files under models/, and reads the models. */
#include "files.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_NAMES_COMPARED = 16 /* Each comparison looks at every model. */
};

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot != NULL && g_ascii_strcasecmp(dot + 1, extension) == 0;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool find_files(const char *dir, GPtrArray *sql_files, GPtrArray *yaml_files, GError **error)
{
    /* Symbolic links may lead to one folder twice, or in a circle. */
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(found, g_strdup("models"));
    bool ok = true;
    for (guint i = 0; ok && i < found->len; i++) {
        const char *relative = found->pdata[i];
        g_autofree char *path = g_build_filename(dir, relative, NULL);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            char *identity =
                g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
            ok =
                !g_hash_table_add(visited, identity) || mb_folder_list(dir, relative, found, error);
        } else if (has_extension(relative, "sql")) {
            g_ptr_array_add(sql_files, g_strdup(relative));
        } else if (has_extension(relative, "yml") || has_extension(relative, "yaml")) {
            g_ptr_array_add(yaml_files, g_strdup(relative));
        }
    }
    g_ptr_array_sort(sql_files, compare_paths);
    g_ptr_array_sort(yaml_files, compare_paths);
    return ok;
}

/* In composed Unicode, as people type it. macOS may store a file's name decomposed. */
static char *model_name(const char *file, GError **error)
{
    if (!g_utf8_validate(file, -1, NULL)) {
        g_autofree char *shown = mb_text_one_line(file);
        mb_fail(error, MB_ERROR_INPUT, "%s: the file's name is not UTF-8; rename it", shown);
        return NULL;
    }
    const char *base = strrchr(file, '/') + 1;
    gssize length = strrchr(base, '.') - base;
    return g_str_is_ascii(base) ? g_strndup(base, (gsize)length)
                                : g_utf8_normalize(base, length, G_NORMALIZE_NFC);
}

static bool read_model_file(MbProject *project, const char *file, GError **error)
{
    g_autofree char *name = model_name(file, error);
    g_autofree char *path = g_build_filename(project->dir, file, NULL);
    g_autofree char *text = name != NULL ? mb_text_read_file(path, file, error) : NULL;
    MbNode *node =
        text != NULL ? mb_graph_add(project->graph, name, name, false, (MbPlace){file, 1, 0}, error)
                     : NULL;
    if (node == NULL) {
        return false;
    }
    if (text[strspn(text, " \t\r\n")] == '\0') {
        return mb_fail(error, MB_ERROR_INPUT, "%s is empty; restore the model, or delete the file",
                       file);
    }
    mb_node_find_null_vars(node, text, project->config);
    node->sql =
        mb_jinja_parse_model(text, node->place.file, &project->config->context.scope, error);
    for (guint i = 0; node->sql != NULL && i < node->sql->slots->len; i++) {
        const MbSlot *slot = &g_array_index(node->sql->slots, MbSlot, i);
        if (slot->key != NULL) {
            bool is_filtered = slot->kind == MB_PART_INPUT;
            MbUse use = {!slot->in_comment && is_filtered, !slot->in_comment && !is_filtered};
            MbDependency named = {slot->key, slot->is_source, is_filtered, slot->place, use};
            g_array_append_val(node->dependencies, named);
        }
    }
    return node->sql != NULL;
}

/* Whether an entry of `models` lacks every setting that defines a model. Such an entry was likely
 * meant for a model file, and its name misspelt. */
static bool only_adjusts(const MbLayer *layer)
{
    return mb_layer_find(layer, "begin") == NULL && mb_layer_find(layer, "batch_size") == NULL &&
           mb_layer_find(layer, "command") == NULL && mb_layer_find(layer, "depends_on") == NULL;
}

static bool add_models_without_sql(MbGraph *graph, const MbConfig *config, GError **error)
{
    g_autofree const char **with_sql = mb_graph_keys(graph, false);
    MbValue models = mb_config_section(config, "models");
    int compared = 0;
    mb_value_foreach_key (models, name) {
        MbPlace place = mb_value_member(models, name).key_place;
        if (mb_graph_model(graph, name) != NULL) {
            continue;
        }
        if (mb_graph_add(graph, name, name, false, place, error) == NULL) {
            return false;
        }
        if (only_adjusts(g_hash_table_lookup(config->of_project.models, name)) &&
            compared++ < MOST_NAMES_COMPARED) {
            g_autofree char *nearest = mb_text_suggest(name, with_sql);
            if (nearest[0] != '\0') {
                mb_warn_at(config->context.warnings, place,
                           "'%s' has no model file, so it is only tracked%s", name, nearest);
            }
        }
    }
    return true;
}

/* This comes last, because config() outranks a model's properties. */
static bool add_config_calls(MbNode *node, const MbSettingContext *context, GError **error)
{
    for (guint i = 0; node->sql != NULL && i < node->sql->config->len; i++) {
        const MbArgument *argument = &g_array_index(node->sql->config, MbArgument, i);
        if (!mb_layer_add(node->stated, argument->keyword, argument->value, MB_IN_DBT_CONFIG,
                          context, error)) {
            return false;
        }
    }
    return true;
}

bool mb_standalone_read_nodes(MbProject *project, GError **error)
{
    MbGraph *graph = project->graph;
    g_autoptr(GPtrArray) sql_files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) yaml_files = g_ptr_array_new_with_free_func(g_free);
    bool ok = find_files(project->dir, sql_files, yaml_files, error);
    for (guint i = 0; ok && i < sql_files->len; i++) {
        ok = read_model_file(project, sql_files->pdata[i], error);
    }
    ok = ok && add_models_without_sql(graph, project->config, error);
    for (guint i = 0; ok && i < yaml_files->len; i++) {
        ok = mb_properties_read(project, yaml_files->pdata[i], error);
    }
    for (guint i = 0; ok && i < graph->all_nodes->len; i++) {
        ok = add_config_calls(graph->all_nodes->pdata[i], &project->config->context, error);
    }
    return ok;
}
