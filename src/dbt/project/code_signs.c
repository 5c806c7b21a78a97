#include "mbplan/dbt/project/code_signs.h"

#include "manifest/manifest.h"
#include "stages.h"

#include "mbplan/base/array.h"

#include <string.h>

static const json_t *json_of(const MbModel *model)
{
    return ((const MbDbtNode *)model->dbt)->json;
}

static const json_t *config_of(const json_t *node, const char *key)
{
    return json_object_get(json_object_get(node, "config"), key);
}

static const json_t *parent_at(const json_t *digest, const json_t *node, size_t index)
{
    json_int_t place = json_integer_value(json_array_get(json_object_get(node, "parents"), index));
    return json_array_get(json_object_get(digest, "nodes"), (size_t)place);
}

static const char *first_sign(const GPtrArray *nodes, const char *key)
{
    const char *word = NULL;
    mb_foreach_ptr (const json_t, node, nodes) {
        word = word != NULL ? word : mb_json_text(node, key);
    }
    return word;
}

MbCodeSigns mb_dbt_code_signs(const MbProject *project, const MbModel *model)
{
    const json_t *json = json_of(model);
    g_autoptr(GPtrArray) nodes = mb_dbt_code_nodes(mb_dbt_setup(project)->digest, json);
    return (MbCodeSigns){
        first_sign(nodes, MB_NAMES_BATCH),
        first_sign(nodes, MB_SENDS_QUERIES),
        first_sign(nodes, MB_READS_CATALOG),
        first_sign(nodes, MB_READS_INVOCATION),
        first_sign(nodes, MB_NAMES_THIS) != NULL,
        first_sign(nodes, MB_NAMES_INCREMENTAL) != NULL,
        config_of(json, "pre_hook") != NULL || config_of(json, "post_hook") != NULL,
    };
}

/* Only such a node follows its inputs: any other keeps what it has. */
static void add_if_derived(GPtrArray *nodes, const MbNode *node)
{
    const MbDbtModel *dbt = node != NULL ? node->settings.model.dbt : NULL;
    if (dbt != NULL && dbt->stored_as != MB_STORED_OTHERWISE && !node->is_batched &&
        !g_ptr_array_find(nodes, node, NULL)) {
        g_ptr_array_add(nodes, (void *)node);
    }
}

MbAggregation mb_dbt_aggregation_of_inputs(const MbProject *project, const MbModel *model)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        add_if_derived(nodes, mb_graph_model(project->graph, input->table->key));
    }
    MbAggregation most = MB_AGGREGATION_NONE;
    for (guint next = 0; next < nodes->len; next++) {
        const MbNode *node = nodes->pdata[next];
        json_int_t own =
            json_integer_value(json_object_get(mb_dbt_node(node)->json, "aggregation"));
        most = MAX(most, (MbAggregation)CLAMP(own, MB_AGGREGATION_NONE, MB_AGGREGATION_WINDOWS));
        mb_foreach (const MbEdge, edge, node->edges) {
            add_if_derived(nodes, edge->node);
        }
    }
    return most;
}

static void clear_named(void *named)
{
    g_free(((MbNamedTable *)named)->spelled);
}

static MbNamedTable *find_or_add(GArray *tables, const json_t *node)
{
    const char *relation = mb_json_text(node, "relation");
    g_autofree char *spelled = relation != NULL
                                   ? g_strdup(relation)
                                   : g_strconcat("__dbt__cte__", mb_json_text(node, "name"), NULL);
    mb_foreach (MbNamedTable, table, tables) {
        if (g_str_equal(table->spelled, spelled) &&
            g_strcmp0(table->event_time, json_string_value(config_of(node, "event_time"))) == 0) {
            return table;
        }
    }
    MbNamedTable table = {g_steal_pointer(&spelled),
                          .event_time = json_string_value(config_of(node, "event_time"))};
    g_array_append_val(tables, table);
    return &g_array_index(tables, MbNamedTable, tables->len - 1);
}

GArray *mb_dbt_named_tables(const MbProject *project, const MbModel *model)
{
    const json_t *digest = mb_dbt_setup(project)->digest;
    g_autoptr(GPtrArray) nodes = mb_dbt_code_nodes(digest, json_of(model));
    GArray *tables = mb_array_new(sizeof(MbNamedTable), clear_named);
    mb_foreach_ptr (const json_t, node, nodes) {
        for (size_t i = 0; i < json_array_size(json_object_get(node, "parents")); i++) {
            MbNamedTable *table = find_or_add(tables, parent_at(digest, node, i));
            table->is_named_directly |= node == json_of(model);
            table->is_in_ephemeral |= node != json_of(model);
        }
    }
    return tables;
}

/* `begin` is left out, since it is often computed from the clock. The parents are a set. */
static json_t *identity_of(const json_t *digest, const json_t *node)
{
    json_t *config = json_copy(json_object_get(node, "config"));
    json_object_del(config, "begin");
    json_object_del(config, "pre_hook");
    json_object_del(config, "post_hook");
    json_t *parents = json_object();
    for (size_t i = 0; i < json_array_size(json_object_get(node, "parents")); i++) {
        const json_t *parent = parent_at(digest, node, i);
        json_object_set_new(parents, mb_json_text(parent, "id"),
                            json_pack("[O? O?]", json_object_get(parent, "relation"),
                                      config_of(parent, "event_time")));
    }
    return json_pack("{sO? sO? sO? so? so}", "relation", json_object_get(node, "relation"), "code",
                     json_object_get(node, "checksum"), "macros", json_object_get(node, "macros"),
                     "config", config, "parents", parents);
}

json_t *mb_dbt_identity(const MbProject *project, const MbModel *model)
{
    return identity_of(mb_dbt_setup(project)->digest, json_of(model));
}

json_t *mb_dbt_identities(const char *manifest, GError **error)
{
    json_auto_t *digest = mb_manifest_read(manifest, "the manifest of `dbt compile`", error);
    json_t *identities = digest != NULL ? json_object() : NULL;
    size_t index = 0;
    json_t *node = NULL;
    json_array_foreach (json_object_get(digest, "nodes"), index, node) {
        if (mb_manifest_is_incremental(node)) {
            json_object_set_new(identities, mb_json_text(node, "id"), identity_of(digest, node));
        }
    }
    return identities;
}
