/* Finishes the drafts with what takes the whole manifest to tell: keys, parents and macros. */
#include "manifest.h"

#include "mbplan/base/array.h"
#include "mbplan/base/error.h"
#include "mbplan/base/json.h"

#include <string.h>

enum {
    OLDEST_SCHEMA = 12,
    FIRST_MINOR_WITH_MICROBATCH = 9,
    LONGEST_SHOWN = 80,
};

char *mb_manifest_excerpt(const char *text)
{
    return g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), LONGEST_SHOWN));
}

static bool is_too_old(const char *schema_number, const char *dbt_version)
{
    bool is_early = dbt_version != NULL && g_str_has_prefix(dbt_version, "1.") &&
                    g_ascii_strtoll(dbt_version + 2, NULL, 10) < FIRST_MINOR_WITH_MICROBATCH;
    return is_early || g_ascii_strtoll(schema_number, NULL, 10) < OLDEST_SCHEMA;
}

static bool check_origin(const json_t *manifest, const char *shown_as, GError **error)
{
    static const char marker[] = "/manifest/v";
    const json_t *metadata = json_object_get(manifest, "metadata");
    const char *schema = mb_json_text(metadata, "dbt_schema_version");
    const char *number = schema != NULL ? strstr(schema, marker) : NULL;
    if (number == NULL || !json_is_object(json_object_get(manifest, "nodes"))) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "%s is not a dbt manifest; run `dbt parse` to write it anew", shown_as);
    }
    const char *version = mb_json_text(metadata, "dbt_version");
    g_autofree char *shown = mb_manifest_excerpt(version != NULL ? version : "before 1.9");
    return !is_too_old(number + strlen(marker), version) ||
           mb_fail(error, MB_ERROR_INPUT,
                   "%s is too old: dbt %s wrote it, and microbatch came with 1.9; run `dbt "
                   "parse` with 1.9 or later",
                   shown_as, shown);
}

/* The indexes of the nodes that `ids` names, except for `own_id`. */
static json_t *indexes_of(const json_t *ids, const char *own_id, GHashTable *indexes)
{
    json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        void *position = NULL;
        if (id != NULL && strcmp(id, own_id) != 0 &&
            g_hash_table_lookup_extended(indexes, id, NULL, &position)) {
            json_array_append_new(found, json_integer(GPOINTER_TO_UINT(position)));
        }
    }
    return found;
}

/* Takes over `list`. */
static void set_unless_empty(json_t *into, const char *key, json_t *list)
{
    if (json_array_size(list) > 0) {
        json_object_set(into, key, list);
    }
    json_decref(list);
}

static void drop_draft_members(json_t *draft)
{
    static const char *const keys[] = {MB_DRAFT_PARENTS, MB_DRAFT_CALLS, MB_DRAFT_PACKAGE,
                                       MB_DRAFT_LOCATION, MB_DRAFT_ATTACHED};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        json_object_del(draft, keys[i]);
    }
}

static void finish_node(const MbManifestNode *node, GHashTable *indexes, MbVarFinder *finder,
                        MbMacroFinder *macros)
{
    json_t *draft = node->draft;
    const char *code = mb_json_text(draft, "code");
    if (code != NULL && g_strcmp0(mb_json_text(draft, "language"), "python") != 0) {
        mb_macro_finder_describe(macros, code, draft);
    }
    if (node->is_disabled) {
        json_object_del(draft, "version");
    }
    set_unless_empty(draft, "parents",
                     indexes_of(json_object_get(draft, MB_DRAFT_PARENTS), node->id, indexes));
    set_unless_empty(draft, "vars", mb_var_finder_of_draft(finder, draft));
    drop_draft_members(draft);
    json_object_set_new(draft, "key", json_string(node->key));
}

/* A test that is written under a model is about that one, whatever else it reads. */
static void finish_test(const char *id, json_t *draft, GHashTable *indexes, MbVarFinder *finder)
{
    const char *attached = mb_json_text(draft, MB_DRAFT_ATTACHED);
    json_auto_t *own = attached != NULL ? json_pack("[s]", attached) : NULL;
    json_t *reads = indexes_of(json_object_get(draft, MB_DRAFT_PARENTS), id, indexes);
    json_auto_t *about = own != NULL ? indexes_of(own, id, indexes) : json_incref(reads);
    set_unless_empty(draft, "vars", mb_var_finder_of_draft(finder, draft));
    drop_draft_members(draft);
    json_object_set_new(draft, "reads", reads);
    if (!json_equal(about, reads)) {
        json_object_set(draft, "about", about);
    }
}

static void digest_graph(json_t *into, const json_t *manifest, const GArray *nodes)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < nodes->len; i++) {
        const MbManifestNode *node = &g_array_index(nodes, MbManifestNode, i);
        if (!node->is_disabled) {
            g_hash_table_insert(indexes, (char *)node->id, GUINT_TO_POINTER(i));
        }
    }
    g_autoptr(MbVarFinder) finder = mb_var_finder_new(manifest);
    g_autoptr(MbMacroFinder) macros = mb_macro_finder_new(manifest);
    json_t *kept = json_array();
    mb_foreach (const MbManifestNode, node, nodes) {
        finish_node(node, indexes, finder, macros);
        json_array_append(kept, node->draft);
    }
    json_t *tests = json_object();
    const char *id = NULL;
    json_t *draft = NULL;
    json_object_foreach (json_object_get(manifest, "nodes"), id, draft) {
        if (g_str_has_prefix(id, "test.") && json_is_object(draft)) {
            finish_test(id, draft, indexes, finder);
            json_object_set(tests, id, draft);
        }
    }
    json_object_set_new(into, "nodes", kept);
    json_object_set_new(into, "tests", tests);
    json_object_set_new(into, "vars", mb_var_finder_of_project(finder));
    const char *project = mb_json_text(json_object_get(manifest, "metadata"), "project_name");
    json_object_set_new(into, "writers", mb_macro_finder_writers(macros, project));
}

static json_t *list_locations(const GArray *nodes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    json_t *locations = json_array();
    mb_foreach (const MbManifestNode, node, nodes) {
        json_t *location = json_object_get(node->draft, MB_DRAFT_LOCATION);
        if (location != NULL && g_hash_table_add(seen, json_dumps(location, JSON_COMPACT))) {
            json_array_append(locations, location);
        }
    }
    return locations;
}

static bool has_naming_macros(const json_t *manifest)
{
    const char *id = NULL;
    json_t *macro = NULL;
    json_object_foreach (json_object_get(manifest, "macros"), id, macro) {
        bool names = g_str_has_suffix(id, "generate_schema_name") ||
                     g_str_has_suffix(id, "generate_database_name");
        if (names && !g_str_has_prefix(id, "macro.dbt.")) {
            return true;
        }
    }
    return false;
}

static void add_origin(json_t *into, const json_t *metadata)
{
    static const char *const keys[][2] = {
        {"version", "dbt_version"}, {"project", "project_name"}, {"adapter", "adapter_type"}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        json_t *value = json_object_get(metadata, keys[i][1]);
        if (json_is_string(value)) {
            json_object_set(into, keys[i][0], value);
        }
    }
}

json_t *mb_manifest_parse(FILE *in, const char *shown_as, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *manifest = mb_json_stream_read(in, &mb_manifest_drafts, &cause);
    if (manifest == NULL) {
        mb_fail(error, MB_ERROR_INPUT, "%s %s; run `dbt parse` to write it anew", shown_as,
                cause->message);
    }
    return manifest;
}

json_t *mb_manifest_digest(json_t *manifest, const char *shown_as, GError **error)
{
    if (!check_origin(manifest, shown_as, error)) {
        return NULL;
    }
    g_autoptr(GArray) nodes = mb_manifest_name_nodes(manifest);
    json_t *digest = json_pack("{sb so}", "naming_macros", has_naming_macros(manifest), "locations",
                               list_locations(nodes));
    digest_graph(digest, manifest, nodes);
    add_origin(digest, json_object_get(manifest, "metadata"));
    return digest;
}
