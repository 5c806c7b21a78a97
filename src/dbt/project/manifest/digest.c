#include "manifest.h"

#include "mbplan/base/error.h"
#include "mbplan/base/json.h"
#include "mbplan/base/text.h"
#include "mbplan/project/aggregation.h"
#include "mbplan/project/settings.h"

#include <string.h>

enum {
    OLDEST_SCHEMA = 12,
    FIRST_MINOR_WITH_MICROBATCH = 9,
    HASH_DIGITS = 16,
    LONGEST_SHOWN = 80,
};

char *mb_manifest_excerpt(const char *text)
{
    return g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), LONGEST_SHOWN));
}

static bool says(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(mb_json_text(object, key), text) == 0;
}

bool mb_manifest_is_incremental(const json_t *node)
{
    return says(json_object_get(node, "config"), "materialized", "incremental");
}

bool mb_manifest_is_microbatch(const json_t *node)
{
    return mb_manifest_is_incremental(node) &&
           says(json_object_get(node, "config"), "incremental_strategy", "microbatch");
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

static void keep(json_t *into, const char *key, json_t *value)
{
    bool is_empty = (json_is_array(value) && json_array_size(value) == 0) ||
                    (json_is_object(value) && json_object_size(value) == 0);
    if (value != NULL && !json_is_null(value) && !is_empty) {
        json_object_set(into, key, value);
    }
}

static void keep_member(json_t *into, const json_t *from, const char *key)
{
    keep(into, key, json_object_get(from, key));
}

static void keep_text(json_t *into, const char *key, char *text)
{
    json_object_set_new(into, key, json_string(text));
    g_free(text);
}

/* dbt has moved these between a node and its config, and fills in either or both. */
static json_t *in_config_or_node(const json_t *node, const char *key, const char *inner)
{
    json_t *places[] = {json_object_get(json_object_get(node, "config"), key),
                        json_object_get(node, key)};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        json_t *value = inner != NULL ? json_object_get(places[i], inner) : places[i];
        if (value != NULL && !json_is_null(value) &&
            !(json_is_array(value) && !json_array_size(value))) {
            return value;
        }
    }
    return NULL;
}

static json_t *digest_config(const json_t *node)
{
    /* These are settled by the node's relation, or by where the manifest lists it. */
    static const char *const placing[] = {"database", "schema", "alias", "enabled", NULL};
    static const char *const of_writing[] = {"sql_header", "incremental_predicates", "predicates",
                                             "merge_update_columns", "merge_exclude_columns"};
    json_t *config = json_object_get(node, "config");
    json_t *kept = json_object();
    keep_member(kept, config, "materialized");
    keep_member(kept, config, "event_time");
    keep(kept, "tags", in_config_or_node(node, "tags", NULL));
    keep(kept, "loaded_at_field", in_config_or_node(node, "loaded_at_field", NULL));
    if (!mb_manifest_is_incremental(node)) {
        keep_member(kept, config, "event_time_type");
        keep_member(kept, config, "event_time_zone");
        keep_member(kept, config, "on_shrink");
        keep_member(kept, config, "checksum");
        return kept;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(of_writing); i++) {
        keep_member(kept, config, of_writing[i]);
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (config, key, value) {
        const MbSetting *setting = mb_setting_find(key);
        if (setting != NULL && !g_strv_contains(placing, setting->name)) {
            keep(kept, setting->name, value);
        }
    }
    /* `meta.block_creation` outranks the config, as it does in mbplan's dbt package. */
    keep(kept, "block_creation", in_config_or_node(node, "meta", "block_creation"));
    return kept;
}

/* A manifest that was written on Windows has backslashes in its paths. */
static void digest_names(json_t *into, const json_t *node)
{
    const char *file = mb_json_text(node, "original_file_path");
    if (file != NULL) {
        keep_text(into, "file", g_strdelimit(g_strdup(file), "\\", '/'));
    }
    keep_member(into, node, "fqn");
    keep_text(into, "selector", mb_manifest_selector(node));
}

static void digest_code(json_t *into, const json_t *node, MbMacroFinder *macros)
{
    const char *checksum = mb_json_text(json_object_get(node, "checksum"), "checksum");
    if (checksum != NULL && strspn(checksum, "0123456789abcdef") >= HASH_DIGITS) {
        keep_text(into, "checksum", g_strndup(checksum, HASH_DIGITS));
    }
    keep(into, "code", json_object_get(node, "raw_code"));
    keep_member(into, node, "language");
    if (mb_json_text(node, "raw_code") != NULL && !says(node, "language", "python")) {
        mb_macro_finder_describe(macros, mb_json_text(node, "raw_code"), into);
    }
}

static void digest_aggregation(json_t *into, const json_t *node)
{
    const char *code = mb_json_text(node, "raw_code");
    MbAggregation aggregation = code != NULL ? mb_aggregation_of(code) : MB_AGGREGATION_NONE;
    if (aggregation != MB_AGGREGATION_NONE) {
        json_object_set_new(into, "aggregation", json_integer(aggregation));
    }
}

/* A source's tables inherit its settings, which dbt keeps apart from their own. */
static void digest_meta(json_t *into, const json_t *node)
{
    json_t *own = in_config_or_node(node, "meta", "mbplan");
    json_t *inherited = json_object_get(json_object_get(node, "source_meta"), "mbplan");
    json_auto_t *both = json_copy(inherited);
    bool inherits = own == NULL || json_object_update(both, own) == 0;
    keep(into, "meta", inherits ? both : own);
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

static const json_t *parents_of(const json_t *node)
{
    return json_object_get(json_object_get(node, "depends_on"), "nodes");
}

static json_t *digest_node(const MbManifestNode *named, GHashTable *indexes, MbVarFinder *finder,
                           MbMacroFinder *macros)
{
    const json_t *node = named->json;
    json_t *kept = json_pack("{ss ss}", "id", named->id, "key", named->key);
    keep_member(kept, node, "name");
    keep_member(kept, node, "source_name");
    if (named->is_disabled) {
        json_object_set_new(kept, "disabled", json_true());
        return kept;
    }
    keep(kept, "relation", json_object_get(node, "relation_name"));
    keep_member(kept, node, "version");
    keep(kept, "latest", json_object_get(node, "latest_version"));
    digest_meta(kept, node);
    json_object_set_new(kept, "config", digest_config(node));
    digest_names(kept, node);
    if (mb_manifest_is_incremental(node) ||
        says(json_object_get(node, "config"), "materialized", "ephemeral")) {
        digest_code(kept, node, macros);
    }
    digest_aggregation(kept, node);
    json_auto_t *parents = indexes_of(parents_of(node), named->id, indexes);
    json_auto_t *vars = mb_var_finder_of_node(finder, node);
    keep(kept, "parents", parents);
    keep(kept, "vars", vars);
    return kept;
}

/* A test that is written under a model is about that one, whatever else it reads. */
static json_t *digest_test(const char *id, const json_t *test, GHashTable *indexes,
                           MbVarFinder *finder)
{
    const char *severity = mb_json_text(json_object_get(test, "config"), "severity");
    const char *attached = mb_json_text(test, "attached_node");
    json_auto_t *own = attached != NULL ? json_pack("[s]", attached) : NULL;
    json_t *kept =
        json_pack("{so so}", "nodes", indexes_of(own ? own : parents_of(test), id, indexes),
                  "reads", indexes_of(parents_of(test), id, indexes));
    json_auto_t *vars = mb_var_finder_of_node(finder, test);
    keep(kept, "vars", vars);
    keep_member(kept, test, "name");
    if (severity != NULL && g_ascii_strcasecmp(severity, "warn") == 0) {
        json_object_set_new(kept, "warns", json_true());
    }
    return kept;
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
        json_array_append_new(kept, digest_node(node, indexes, finder, macros));
    }
    json_t *tests = json_object();
    const char *id = NULL;
    json_t *node = NULL;
    json_object_foreach (json_object_get(manifest, "nodes"), id, node) {
        if (g_str_has_prefix(id, "test.") &&
            !json_is_false(json_object_get(json_object_get(node, "config"), "enabled"))) {
            json_object_set_new(tests, id, digest_test(id, node, indexes, finder));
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
        if (node->is_disabled || !g_str_has_prefix(node->id, "model.")) {
            continue;
        }
        const json_t *config = json_object_get(node->json, "config");
        json_auto_t *location = json_object();
        keep_member(location, node->json, "schema");
        keep(location, "custom_schema", json_object_get(config, "schema"));
        if (mb_json_text(config, "database") == NULL) {
            keep_member(location, node->json, "database");
        }
        if (g_hash_table_add(seen, json_dumps(location, JSON_COMPACT))) {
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

/* NOLINTNEXTLINE(misc-no-recursion): the JSON reader limits the depth. */
static json_t *with_integers(json_t *json)
{
    double real = json_real_value(json);
    if (json_is_real(json) && real > -0x1p53 && real < 0x1p53 && real == (double)(json_int_t)real) {
        return json_integer((json_int_t)real);
    }
    for (void *at = json_object_iter(json); at != NULL; at = json_object_iter_next(json, at)) {
        json_object_iter_set_new(json, at, with_integers(json_object_iter_value(at)));
    }
    return json_incref(json);
}

/* dbt may write an integer of more than 64 bits, such as a bound in a test. Jansson accepts one
 * only by reading all numbers as reals, so the whole ones are then turned back into integers. */
json_t *mb_manifest_parse(const char *bytes, size_t length, const char *shown_as, GError **error)
{
    size_t mark = mb_text_mark_length(bytes, length);
    json_error_t cause;
    json_t *manifest = json_loadb(bytes + mark, length - mark, JSON_ALLOW_NUL, &cause);
    if (manifest == NULL && json_error_code(&cause) == json_error_numeric_overflow) {
        json_auto_t *reals = json_loadb(bytes + mark, length - mark,
                                        JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &cause);
        manifest = with_integers(reals);
    }
    if (manifest == NULL) {
        mb_fail(error, MB_ERROR_INPUT,
                "%s is cut short or is not JSON (line %d, column %d); run `dbt parse` to write it "
                "anew",
                shown_as, cause.line, cause.column);
    }
    return manifest;
}

json_t *mb_manifest_digest(const json_t *manifest, const char *shown_as, GError **error)
{
    if (!check_origin(manifest, shown_as, error)) {
        return NULL;
    }
    const json_t *metadata = json_object_get(manifest, "metadata");
    g_autoptr(GArray) nodes = mb_manifest_name_nodes(manifest);
    json_t *digest = json_pack("{sb so}", "naming_macros", has_naming_macros(manifest), "locations",
                               list_locations(nodes));
    digest_graph(digest, manifest, nodes);
    keep(digest, "version", json_object_get(metadata, "dbt_version"));
    keep(digest, "project", json_object_get(metadata, "project_name"));
    keep(digest, "adapter", json_object_get(metadata, "adapter_type"));
    return digest;
}
