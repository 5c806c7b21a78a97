/* Reads `sources` and `models` in dbt's property files. */
#include "files.h"

#include "mbplan/base/text.h"

/* What dbt allows beside an entry's settings. None of it bears on batches. */
static const char *const ignored_properties[] = {
    "name",     "columns",    "tests",       "data_tests",       "loader",
    "quoting",  "overrides",  "constraints", "deprecation_date", "latest_version",
    "external", "time_spine", NULL};

/* The name of an entry in the list called `list`. */
static char *entry_name(MbValue entry, const char *list, GError **error)
{
    MbValue name = mb_value_member(entry, "name");
    if (name.json == NULL) {
        mb_fail_at(error, entry.place, "this entry of `%s` has no name; start it with `- name:`",
                   list);
        return NULL;
    }
    return mb_value_text(name, "name", error);
}

/* Settings may stand in the entry itself, in its `meta`, or in its `config`, which is strongest.
 * `nested` is a key that the caller reads, or NULL. */
static bool add_entry(MbLayer *layer, MbValue entry, const char *nested, bool is_source,
                      const MbSettingContext *context, GError **error)
{
    MbWrittenIn where = MB_IN_DBT_CONFIG | (is_source ? MB_IN_SOURCE : 0);
    const char *const structure[] = {"config", "meta", nested, NULL};
    mb_value_foreach_key (entry, key) {
        MbValue value = mb_value_member(entry, key);
        if (g_strv_contains(ignored_properties, key) || g_strv_contains(structure, key)) {
            continue;
        }
        g_autofree char *nearest = mb_text_suggest(key, structure);
        if (nearest[0] != '\0' && mb_setting_find(key) == NULL) {
            return mb_fail_unknown(error, value.key_place, "key", key, structure);
        }
        if (!mb_layer_add(layer, key, value, where, context, error)) {
            return false;
        }
    }
    return mb_layer_add(layer, "meta", mb_value_member(entry, "meta"), where, context, error) &&
           mb_layer_add_all(layer, mb_value_member(entry, "config"), "config", where, context,
                            error);
}

static bool read_source(MbValue source, MbProject *project, GError **error)
{
    const MbSettingContext *context = &project->config->context;
    g_autofree char *name = entry_name(source, "sources", error);
    g_autoptr(GArray) shared = mb_layer_new();
    MbValue tables = mb_value_member(source, "tables");
    if (name == NULL || !mb_value_expect_list(tables, "tables", error) ||
        !mb_layer_add(shared, "schema", mb_value_member(source, "name"), MB_IN_SOURCE, context,
                      error) ||
        !add_entry(shared, source, "tables", true, context, error)) {
        return false;
    }
    for (size_t i = 0; i < json_array_size(tables.json); i++) {
        MbValue table = mb_value_item(tables, i);
        g_autofree char *table_name = entry_name(table, "tables", error);
        if (table_name == NULL) {
            return false;
        }
        g_autofree char *key = g_strconcat(name, ".", table_name, NULL);
        MbNode *node = mb_graph_add(project->graph, key, table_name, true, table.place, error);
        if (node == NULL) {
            return false;
        }
        mb_layer_stack(node->stated, shared, false);
        if (!add_entry(node->stated, table, NULL, true, context, error)) {
            return false;
        }
    }
    return true;
}

static bool read_model(MbValue entry, MbProject *project, GError **error)
{
    g_autofree char *name = entry_name(entry, "models", error);
    if (name == NULL) {
        return false;
    }
    MbNode *node = mb_graph_model(project->graph, name);
    if (node != NULL) {
        return add_entry(node->stated, entry, NULL, false, &project->config->context, error);
    }
    mb_warn_at(project->warnings, entry.place,
               "these properties have no effect, since there is no model '%s'; check the name, or "
               "list it under `models` in mbplan.yml",
               name);
    return true;
}

typedef bool EntryReader(MbValue entry, MbProject *project, GError **error);

static bool read_list(MbValue root, const char *key, EntryReader *read, MbProject *project,
                      GError **error)
{
    MbValue list = mb_value_member(root, key);
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        if (!read(mb_value_item(list, i), project, error)) {
            return false;
        }
    }
    return mb_value_expect_list(list, key, error);
}

bool mb_properties_read(MbProject *project, const char *file, GError **error)
{
    static const char *const sections[] = {
        "sources",    "models",        "version",         "anchors",   "seeds",      "snapshots",
        "macros",     "analyses",      "exposures",       "metrics",   "data_tests", "groups",
        "unit_tests", "saved_queries", "semantic_models", "functions", NULL};
    MbYaml *yaml = mb_folder_read_yaml(project->dir, file, error);
    if (yaml == NULL) {
        return false;
    }
    g_ptr_array_add(project->graph->documents, yaml);
    MbValue root = mb_yaml_root(yaml);
    mb_value_foreach_key (root, key) {
        if (!g_strv_contains(sections, key) && !g_str_has_prefix(key, "x-")) {
            return mb_fail_unknown(error, mb_value_member(root, key).key_place, "key", key,
                                   sections);
        }
    }
    return mb_value_expect_mapping(root, "the file", error) &&
           read_list(root, "sources", read_source, project, error) &&
           read_list(root, "models", read_model, project, error);
}
