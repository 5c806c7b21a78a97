/* What the nodes of a manifest are called: by mbplan, and on dbt's command line. */
#include "manifest.h"

#include "mbplan/base/array.h"
#include "mbplan/base/json.h"
#include "mbplan/template/value.h"

#include <string.h>

static void clear_node(void *element)
{
    g_free(((MbManifestNode *)element)->key);
}

static char *plain_name(const char *id, const json_t *node)
{
    const char *name = mb_json_text(node, "name");
    const char *source = mb_json_text(node, "source_name");
    if (name == NULL || name[0] == '\0') {
        return g_strdup(id);
    }
    if (source != NULL) {
        return g_strconcat(source, ".", name, NULL);
    }
    g_autofree char *version = mb_value_spell((MbValue){.json = json_object_get(node, "version")});
    return version != NULL ? g_strconcat(name, ".v", version, NULL) : g_strdup(name);
}

static void add_node(GArray *nodes, const char *id, json_t *draft)
{
    if (json_is_object(draft) && !g_str_has_prefix(id, "test.")) {
        MbManifestNode node = {id, draft, plain_name(id, draft),
                               json_is_true(json_object_get(draft, "disabled"))};
        g_array_append_val(nodes, node);
    }
}

/* Disabled nodes count, so that a name is the same on every target. */
static GArray *list_nodes(const json_t *manifest)
{
    GArray *nodes = mb_array_new(sizeof(MbManifestNode), clear_node);
    json_t *models = json_object_get(manifest, "nodes");
    json_t *sources = json_object_get(manifest, "sources");
    const char *id = NULL;
    json_t *json = NULL;
    json_object_foreach (models, id, json) {
        add_node(nodes, id, json);
    }
    json_object_foreach (sources, id, json) {
        if (json_object_get(models, id) == NULL) {
            add_node(nodes, id, json);
        }
    }
    json_object_foreach (json_object_get(manifest, "disabled"), id, json) {
        if (json_object_get(models, id) == NULL && json_object_get(sources, id) == NULL) {
            add_node(nodes, id, json);
        }
    }
    return nodes;
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp(((const MbManifestNode *)a)->id, ((const MbManifestNode *)b)->id);
}

static void rename_node(MbManifestNode *node, char *key)
{
    g_free(node->key);
    node->key = key;
}

GArray *mb_manifest_name_nodes(const json_t *manifest)
{
    const char *project = mb_json_text(json_object_get(manifest, "metadata"), "project_name");
    GArray *nodes = list_nodes(manifest);
    g_array_sort(nodes, compare_ids);

    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    mb_foreach (const MbManifestNode, node, nodes) {
        if (!g_hash_table_add(seen, g_strdup(node->key))) {
            g_hash_table_add(shared, g_strdup(node->key));
        }
    }
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    mb_foreach (MbManifestNode, node, nodes) {
        const char *package = mb_json_text(node->draft, MB_DRAFT_PACKAGE);
        if (g_hash_table_contains(shared, node->key) && package != NULL &&
            g_strcmp0(package, project) != 0) {
            rename_node(node, g_strconcat(package, ".", node->key, NULL));
        }
        if (g_hash_table_contains(taken, node->key)) { /* As by a source named like a package. */
            rename_node(node, g_strdup(node->id));
        }
        g_hash_table_add(taken, node->key);
    }
    return nodes;
}

/* Gives "FQN,file:NAME". The fqn alone would also select a folder of the same name, and the file
 * alone other packages' models. dbt has no escapes, so `?` stands for each special character. */
char *mb_manifest_selector(const json_t *node)
{
    static const char special[] = " \t\n,:@+*[]/\\";
    g_autoptr(GString) fqn = g_string_new(NULL);
    size_t index = 0;
    json_t *part = NULL;
    json_array_foreach (json_object_get(node, "fqn"), index, part) {
        if (!json_is_string(part)) {
            return NULL;
        }
        g_string_append_printf(fqn, "%s%s", index > 0 ? "." : "", json_string_value(part));
    }
    const char *path = mb_json_text(node, "original_file_path");
    if (fqn->len == 0 || fqn->str[0] == '-' || path == NULL || path[0] == '\0') {
        return NULL;
    }
    g_autofree char *portable = g_strdelimit(g_strdup(path), "\\", '/');
    g_autofree char *file = g_path_get_basename(portable);
    /* Without a method, dbt takes what ends like a file's name for one. */
    bool looks_like_file = g_str_has_suffix(fqn->str, ".sql") ||
                           g_str_has_suffix(fqn->str, ".py") || g_str_has_suffix(fqn->str, ".csv");
    return g_strconcat(looks_like_file ? "fqn:" : "", g_strdelimit(fqn->str, special, '?'),
                       ",file:", g_strdelimit(file, special, '?'), NULL);
}
