#include "mbplan/project/graph/graph.h"

static void clear_parent(void *element)
{
    g_strfreev(((MbParent *)element)->through);
}

static MbNode *new_node(const char *key, const char *name, bool is_source, MbPlace place)
{
    MbNode *node = g_new(MbNode, 1);
    *node = (MbNode){
        .key = g_strdup(key),
        .name = g_strdup(name),
        .is_source = is_source,
        .place = place,
        .stated = mb_layer_new(),
        .dependencies = g_array_new(FALSE, FALSE, sizeof(MbDependency)),
        .null_vars = g_ptr_array_new_with_free_func(g_free),
        .edges = g_array_new(FALSE, FALSE, sizeof(MbEdge)),
        .readers = g_ptr_array_new(),
    };
    mb_settings_init(&node->settings);

    MbModel *model = &node->settings.model;
    model->name = model->table.key = node->key;
    model->table.is_source = is_source;
    node->place.file = model->origin = g_strdup(place.file);
    model->pre_hooks = g_ptr_array_new_with_free_func((GDestroyNotify)mb_template_free);
    model->post_hooks = g_ptr_array_new_with_free_func((GDestroyNotify)mb_template_free);
    model->inputs = g_ptr_array_new_with_free_func(g_free);
    model->gate_inputs = g_ptr_array_new_with_free_func(g_free);
    model->read_whole = g_ptr_array_new();
    model->parents = mb_array_new(sizeof(MbParent), clear_parent);
    model->children = g_ptr_array_new();
    model->between = g_ptr_array_new();
    return node;
}

static void free_node(void *data)
{
    MbNode *node = data;
    MbModel *model = &node->settings.model;
    g_clear_pointer(&model->sql, mb_template_free);
    g_free(model->sql_hash);
    g_free(model->origin);
    g_ptr_array_unref(model->pre_hooks);
    g_ptr_array_unref(model->post_hooks);
    g_ptr_array_unref(model->inputs);
    g_ptr_array_unref(model->gate_inputs);
    g_ptr_array_unref(model->read_whole);
    g_array_unref(model->parents);
    g_ptr_array_unref(model->children);
    g_ptr_array_unref(model->between);
    mb_settings_clear(&node->settings);
    g_free(node->key);
    g_free(node->name);
    g_array_unref(node->stated);
    g_clear_pointer(&node->sql, mb_parsed_sql_free);
    g_ptr_array_unref(node->null_vars);
    g_free(node->code);
    g_array_unref(node->dependencies);
    g_array_unref(node->edges);
    g_ptr_array_unref(node->readers);
    g_free(node->left_out);
    g_free(node);
}

MbGraph *mb_graph_new(void)
{
    MbGraph *graph = g_new(MbGraph, 1);
    graph->nodes = g_ptr_array_new();
    graph->all_nodes = g_ptr_array_new_with_free_func(free_node);
    graph->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    graph->documents = g_ptr_array_new_with_free_func((GDestroyNotify)mb_yaml_free);
    return graph;
}

void mb_graph_free(MbGraph *graph)
{
    g_ptr_array_unref(graph->nodes);
    g_ptr_array_unref(graph->all_nodes);
    g_hash_table_unref(graph->by_key);
    g_ptr_array_unref(graph->documents);
    g_free(graph);
}

MbNode *mb_graph_add(MbGraph *graph, const char *key, const char *name, bool is_source,
                     MbPlace place, GError **error)
{
    const MbNode *other = g_hash_table_lookup(graph->by_key, key);
    if (other != NULL) {
        g_autofree char *where = mb_place_describe(other->place);
        mb_fail_at(error, place, "'%s' is already defined in %s; rename or remove one of the two",
                   key, where);
        return NULL;
    }
    if (key[0] == '\0') {
        mb_fail_at(error, place, "a name cannot be empty; give one");
        return NULL;
    }
    MbNode *node = new_node(key, name, is_source, place);
    g_ptr_array_add(graph->all_nodes, node);
    g_hash_table_insert(graph->by_key, node->key, node);
    return node;
}

MbNode *mb_graph_model(const MbGraph *graph, const char *key)
{
    MbNode *node = g_hash_table_lookup(graph->by_key, key);
    return node != NULL && !node->is_source ? node : NULL;
}

/* A name that was copied from a file name on macOS may be decomposed, while keys are composed. */
MbNode *mb_graph_find(const MbGraph *graph, const char *name)
{
    MbNode *node = g_hash_table_lookup(graph->by_key, name);
    if (node != NULL || !g_utf8_validate(name, -1, NULL)) {
        return node;
    }
    g_autofree char *composed = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    return g_hash_table_lookup(graph->by_key, composed);
}

const char **mb_graph_keys(const MbGraph *graph, bool of_sources)
{
    const char **keys = g_new0(const char *, graph->all_nodes->len + 1);
    guint kept = 0;
    mb_foreach_ptr (const MbNode, node, graph->all_nodes) {
        if (node->is_source == of_sources) {
            keys[kept++] = node->key;
        }
    }
    return keys;
}
