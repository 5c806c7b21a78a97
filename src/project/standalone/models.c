/* Finds the files under models/, and reads the models. */
#include "files.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define MODELS_FOLDER "models"

enum {
    MOST_NAMES_COMPARED = 16 /* Each comparison looks at every model. */
};

/* A search of the models folder. Paths are relative to the project. */
typedef struct {
    const char *dir;
    GQueue folders;
    GHashTable *visited; /* Links may lead to one folder twice, or in a circle. */
    GPtrArray *sql_files;
    GPtrArray *yaml_files;
} Search;

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot != NULL && g_ascii_strcasecmp(dot + 1, extension) == 0;
}

static void note_entry(Search *search, const char *relative)
{
    g_autofree char *path = g_build_filename(search->dir, relative, NULL);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        char *identity =
            g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
        if (g_hash_table_add(search->visited, identity)) {
            g_queue_push_tail(&search->folders, g_strdup(relative));
        }
    } else if (has_extension(relative, "sql")) {
        g_ptr_array_add(search->sql_files, g_strdup(relative));
    } else if (has_extension(relative, "yml") || has_extension(relative, "yaml")) {
        g_ptr_array_add(search->yaml_files, g_strdup(relative));
    }
}

static bool search_folder(Search *search, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(search->dir, folder, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) entries = g_dir_open(path, 0, &cause);
    if (entries == NULL) {
        return mb_fail(error, MB_ERROR_INPUT, "cannot read %s: %s", folder, cause->message);
    }
    for (const char *name = NULL; (name = g_dir_read_name(entries)) != NULL;) {
        if (strchr(".#~", name[0]) == NULL) { /* Hidden, or an editor's. */
            g_autofree char *relative = g_build_filename(folder, name, NULL);
            note_entry(search, relative);
        }
    }
    return true;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool find_files(const char *dir, GPtrArray *sql_files, GPtrArray *yaml_files, GError **error)
{
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Search search = {dir, G_QUEUE_INIT, visited, sql_files, yaml_files};
    note_entry(&search, MODELS_FOLDER);
    bool ok = true;
    while (ok && search.folders.length > 0) {
        g_autofree char *folder = g_queue_pop_head(&search.folders);
        ok = search_folder(&search, folder, error);
    }
    g_queue_clear_full(&search.folders, g_free);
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
    return g_utf8_normalize(base, strrchr(base, '.') - base, G_NORMALIZE_NFC);
}

static bool read_model_file(MbGraph *graph, const char *dir, const char *file,
                            const MbSettingContext *context, GError **error)
{
    g_autofree char *name = model_name(file, error);
    g_autofree char *path = g_build_filename(dir, file, NULL);
    g_autofree char *text = name != NULL ? mb_text_read_file(path, file, error) : NULL;
    MbNode *node =
        text != NULL ? mb_graph_add(graph, name, name, false, (MbPlace){file, 1, 0}, error) : NULL;
    if (node == NULL) {
        return false;
    }
    if (text[strspn(text, " \t\r\n")] == '\0') {
        return mb_fail(error, MB_ERROR_INPUT, "%s is empty; restore the model, or delete the file",
                       file);
    }
    node->sql = mb_jinja_parse_model(text, node->place.file, &context->scope, error);
    for (guint i = 0; node->sql != NULL && i < node->sql->slots->len; i++) {
        const MbSlot *slot = &g_array_index(node->sql->slots, MbSlot, i);
        if (slot->key != NULL) {
            MbDependency named = {slot->key, slot->is_source, slot->kind == MB_PART_INPUT,
                                  slot->place};
            g_array_append_val(node->dependencies, named);
        }
    }
    return node->sql != NULL;
}

/* Whether an entry of `models` lacks every setting that defines a model. Such an entry was likely
 * meant for a model file, and its name misspelt. */
static bool only_adjusts(const MbLayer *layer)
{
    static const char *const defining[] = {"begin", "batch_size", "command", "depends_on"};
    for (size_t i = 0; i < G_N_ELEMENTS(defining); i++) {
        if (mb_layer_find(layer, defining[i]) != NULL) {
            return false;
        }
    }
    return true;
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

static bool read_property_file(MbGraph *graph, const char *dir, const char *file,
                               const MbSettingContext *context, GError **error)
{
    g_autofree char *path = g_build_filename(dir, file, NULL);
    MbYaml *yaml = mb_yaml_read(path, file, error);
    if (yaml == NULL) {
        return false;
    }
    g_ptr_array_add(graph->documents, yaml);
    return mb_properties_read(mb_yaml_root(yaml), graph, context, error);
}

/* This comes last, because config() outranks a model's properties. */
static bool add_config_calls(MbNode *node, const MbSettingContext *context, GError **error)
{
    for (guint i = 0; node->sql != NULL && i < node->sql->config->len; i++) {
        const MbArgument *argument = &g_array_index(node->sql->config, MbArgument, i);
        if (!mb_layer_add(node->stated, argument->keyword, argument->value, MB_IN_MODEL, context,
                          error)) {
            return false;
        }
    }
    return true;
}

bool mb_standalone_read_nodes(MbProject *project, GError **error)
{
    const char *dir = project->dir;
    const MbConfig *config = project->config;
    const MbSettingContext *context = &config->context;
    MbGraph *graph = project->graph;
    g_autoptr(GPtrArray) sql_files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) yaml_files = g_ptr_array_new_with_free_func(g_free);
    bool ok = find_files(dir, sql_files, yaml_files, error);
    for (guint i = 0; ok && i < sql_files->len; i++) {
        ok = read_model_file(graph, dir, sql_files->pdata[i], context, error);
    }
    ok = ok && add_models_without_sql(graph, config, error);
    for (guint i = 0; ok && i < yaml_files->len; i++) {
        ok = read_property_file(graph, dir, yaml_files->pdata[i], context, error);
    }
    for (guint i = 0; ok && i < graph->all_nodes->len; i++) {
        ok = add_config_calls(graph->all_nodes->pdata[i], context, error);
    }
    return ok;
}
