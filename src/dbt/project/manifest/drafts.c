/* Reduces each node of a manifest to a draft as soon as it has been read, so that the manifest is
 * never whole in memory. A draft has all of the digest that the node alone can tell. */
#include "manifest.h"

#include "mbplan/base/json.h"
#include "mbplan/base/text.h"
#include "mbplan/project/aggregation.h"
#include "mbplan/project/settings.h"

#include <string.h>

enum {
    HASH_DIGITS = 16
};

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

static void digest_code(json_t *into, const json_t *node)
{
    const char *checksum = mb_json_text(json_object_get(node, "checksum"), "checksum");
    if (checksum != NULL && strspn(checksum, "0123456789abcdef") >= HASH_DIGITS) {
        keep_text(into, "checksum", g_strndup(checksum, HASH_DIGITS));
    }
    keep(into, "code", json_object_get(node, "raw_code"));
    keep_member(into, node, "language");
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

static json_t *location_of(const json_t *node)
{
    const json_t *config = json_object_get(node, "config");
    json_t *location = json_object();
    keep_member(location, node, "schema");
    keep(location, "custom_schema", json_object_get(config, "schema"));
    if (mb_json_text(config, "database") == NULL) {
        keep_member(location, node, "database");
    }
    return location;
}

static void keep_dependencies(json_t *into, const json_t *node)
{
    const json_t *depends_on = json_object_get(node, "depends_on");
    json_auto_t *vars = mb_manifest_own_vars(node);
    keep(into, MB_DRAFT_PARENTS, json_object_get(depends_on, "nodes"));
    keep(into, MB_DRAFT_CALLS, json_object_get(depends_on, "macros"));
    keep(into, "vars", vars);
}

static bool is_switched_off(const json_t *node)
{
    return json_is_false(json_object_get(json_object_get(node, "config"), "enabled"));
}

static void digest_enabled(json_t *into, const json_t *node)
{
    keep(into, "relation", json_object_get(node, "relation_name"));
    keep(into, "latest", json_object_get(node, "latest_version"));
    digest_meta(into, node);
    json_object_set_new(into, "config", digest_config(node));
    digest_names(into, node);
    if (mb_manifest_is_incremental(node) ||
        says(json_object_get(node, "config"), "materialized", "ephemeral")) {
        digest_code(into, node);
    }
    digest_aggregation(into, node);
    keep_dependencies(into, node);
}

static json_t *draft_table(const char *id, const json_t *node, bool is_disabled)
{
    static const char *const kinds[] = {"model.", "seed.", "snapshot.", "source."};
    bool is_table = false;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        is_table |= g_str_has_prefix(id, kinds[i]);
    }
    if (!is_table || !json_is_object(node)) {
        return json_null();
    }
    json_t *draft = json_pack("{ss}", "id", id);
    keep_member(draft, node, "name");
    keep_member(draft, node, "source_name");
    keep_member(draft, node, "version");
    keep(draft, MB_DRAFT_PACKAGE, json_object_get(node, "package_name"));
    if (is_disabled || is_switched_off(node)) {
        json_object_set_new(draft, "disabled", json_true());
        return draft;
    }
    digest_enabled(draft, node);
    if (g_str_has_prefix(id, "model.")) {
        json_object_set_new(draft, MB_DRAFT_LOCATION, location_of(node));
    }
    return draft;
}

static json_t *draft_test(const char *id, const json_t *test)
{
    (void)id;
    if (is_switched_off(test)) {
        return json_null();
    }
    const char *severity = mb_json_text(json_object_get(test, "config"), "severity");
    json_t *draft = json_object();
    keep_member(draft, test, "name");
    keep(draft, MB_DRAFT_ATTACHED, json_object_get(test, "attached_node"));
    keep_dependencies(draft, test);
    if (severity != NULL && g_ascii_strcasecmp(severity, "warn") == 0) {
        json_object_set_new(draft, "warns", json_true());
    }
    return draft;
}

static json_t *draft_listed(const char *id, const json_t *node)
{
    return draft_table(id, node, false);
}

static json_t *draft_disabled(const char *id, const json_t *namesakes)
{
    return draft_table(id, json_array_get(namesakes, 0), true);
}

static json_t *draft_macro(const char *id, const json_t *macro)
{
    (void)id;
    json_t *draft = json_object();
    keep_member(draft, macro, "macro_sql");
    keep(draft, MB_DRAFT_CALLS, json_object_get(json_object_get(macro, "depends_on"), "macros"));
    return draft;
}

/* ---- What the drafts read. All other members are passed over, which is much quicker. ---- */

#define READ_FOR_VARS                                                                              \
    "raw_code", "depends_on", "unrendered_config", "unrendered_schema", "unrendered_database",     \
        "test_metadata"

static const MbJsonFilter *whole_if_among(const char *key, const char *const *keys)
{
    for (; *keys != NULL; keys++) {
        if (key[0] == (*keys)[0] && strcmp(key, *keys) == 0) {
            return &mb_json_whole;
        }
    }
    return NULL;
}

static const MbJsonFilter *of_table(const char *key)
{
    static const char *const keys[] = {READ_FOR_VARS,
                                       "name",
                                       "source_name",
                                       "package_name",
                                       "version",
                                       "latest_version",
                                       "relation_name",
                                       "database",
                                       "schema",
                                       "original_file_path",
                                       "fqn",
                                       "checksum",
                                       "language",
                                       "config",
                                       "meta",
                                       "source_meta",
                                       "tags",
                                       "loaded_at_field",
                                       NULL};
    return whole_if_among(key, keys);
}

static const MbJsonFilter *of_test_config(const char *key)
{
    static const char *const keys[] = {"enabled", "severity", "pre-hook", "post-hook", NULL};
    return whole_if_among(key, keys);
}

static const MbJsonFilter *of_test(const char *key)
{
    static const MbJsonFilter config = {.of_member = of_test_config};
    static const char *const keys[] = {READ_FOR_VARS, "name", "attached_node", NULL};
    return strcmp(key, "config") == 0 ? &config : whole_if_among(key, keys);
}

static const MbJsonFilter table_filter = {.of_member = of_table, .reduce = draft_listed};

static const MbJsonFilter *of_nodes(const char *id)
{
    static const MbJsonFilter test = {.of_member = of_test, .reduce = draft_test};
    return g_str_has_prefix(id, "test.") ? &test : &table_filter;
}

static const MbJsonFilter *of_section(const char *key)
{
    static const MbJsonFilter disabled = {.reduce = draft_disabled};
    static const MbJsonFilter macro = {.reduce = draft_macro};
    static const struct {
        const char *key;
        MbJsonFilter filter;
    } sections[] = {
        {"metadata", {.of_each = &mb_json_whole}}, {"nodes", {.of_member = of_nodes}},
        {"sources", {.of_each = &table_filter}},   {"disabled", {.of_each = &disabled}},
        {"macros", {.of_each = &macro}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (strcmp(key, sections[i].key) == 0) {
            return &sections[i].filter;
        }
    }
    return NULL;
}

const MbJsonFilter mb_manifest_drafts = {.of_member = of_section};
