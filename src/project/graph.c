#include "mbplan/project/graph.h"

static void clear_parent(void *element)
{
    g_strfreev(((MbParent *)element)->through);
}

static MbNode *new_node(MbDraft *draft)
{
    MbNode *node = g_new0(MbNode, 1);
    node->draft = draft;
    node->edges = g_array_new(FALSE, FALSE, sizeof(MbEdge));
    node->readers = g_ptr_array_new();
    mb_settings_init(&node->settings);

    MbModel *model = &node->settings.model;
    model->name = model->table.key = draft->key;
    model->table.is_source = draft->is_source;
    model->origin = (char *)draft->place.file;
    model->pre_hooks = g_ptr_array_new_with_free_func((GDestroyNotify)mb_template_free);
    model->post_hooks = g_ptr_array_new_with_free_func((GDestroyNotify)mb_template_free);
    model->inputs = g_ptr_array_new_with_free_func(g_free);
    model->parents = g_array_new(FALSE, FALSE, sizeof(MbParent));
    g_array_set_clear_func(model->parents, clear_parent);
    model->children = g_ptr_array_new();
    return node;
}

static void free_node(void *data)
{
    MbNode *node = data;
    MbModel *model = &node->settings.model;
    mb_template_free(model->sql);
    g_free(model->sql_hash);
    g_ptr_array_unref(model->pre_hooks);
    g_ptr_array_unref(model->post_hooks);
    g_ptr_array_unref(model->inputs);
    g_array_unref(model->parents);
    g_ptr_array_unref(model->children);
    mb_settings_clear(&node->settings);
    g_clear_pointer(&node->stated, g_array_unref);
    g_array_unref(node->edges);
    g_ptr_array_unref(node->readers);
    g_free(node->left_out);
    g_free(node);
}

/* On every target, so that a misspelt name shows before it reaches production. */
static bool check_target_models(const MbDraftSet *drafts, const MbConfig *config, GError **error)
{
    MbValue targets = mb_config_section(config, "targets");
    mb_value_foreach_key (targets, target) {
        MbValue models = mb_value_member(mb_value_member(targets, target), "models");
        mb_value_foreach_key (models, name) {
            if (mb_draft_set_model(drafts, name) == NULL) {
                g_autofree const char **names = mb_draft_set_keys(drafts, false);
                return mb_fail_unknown(error, mb_value_member(models, name).key_place, "model",
                                       name, names);
            }
        }
    }
    return true;
}

/* Two models that wrote one table would delete each other's rows. Some engines ignore case. */
static bool check_tables_differ(const MbGraph *graph, GError **error)
{
    g_autoptr(GHashTable) writers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < graph->nodes->len; i++) {
        MbNode *node = graph->nodes->pdata[i];
        const MbRelation *table = &node->settings.model.table.relation;
        /* dbt checks its own. */
        if (!node->is_batched || node->settings.model.built_by == MB_BUILT_ELSEWHERE ||
            node->draft->dbt != NULL) {
            continue;
        }
        g_autofree char *name =
            g_strjoin("\n", table->database != NULL ? table->database : "",
                      table->schema != NULL ? table->schema : "", table->name, NULL);
        g_autofree char *folded = g_ascii_strdown(name, -1);
        const MbNode *other = g_hash_table_lookup(writers, folded);
        if (other != NULL) {
            g_autofree char *shown = mb_relation_describe(table);
            return mb_fail_at(error, node->draft->place,
                              "'%s' and '%s' both write the table %s; give one another alias or "
                              "schema",
                              other->draft->key, node->draft->key, shown);
        }
        g_hash_table_insert(writers, g_steal_pointer(&folded), node);
    }
    return true;
}

/* Takes `cause`. A dbt project is not written for mbplan, so one odd model
 * there must not stop the rest. */
static bool survives(MbNode *node, const MbConfig *config, GError *cause, GError **error)
{
    if (node->draft->dbt == NULL) {
        g_propagate_error(error, cause);
        return false;
    }
    mb_dbt_node_leave_out(node, config, cause);
    g_error_free(cause);
    return true;
}

MbGraph *mb_graph_build(MbDraftSet *drafts, const MbConfig *config, GError **error)
{
    g_autoptr(MbGraph) graph = g_new(MbGraph, 1);
    graph->drafts = drafts;
    graph->nodes = g_ptr_array_new();
    graph->all_nodes = g_ptr_array_new_with_free_func(free_node);
    graph->by_key = g_hash_table_new(g_str_hash, g_str_equal);

    bool ok = check_target_models(drafts, config, error);
    for (guint i = 0; ok && i < drafts->all->len; i++) {
        MbNode *node = new_node(drafts->all->pdata[i]);
        g_ptr_array_add(graph->all_nodes, node);
        g_hash_table_insert(graph->by_key, node->draft->key, node);
        GError *cause = NULL;
        ok = mb_node_resolve(node, graph, config, &cause) || survives(node, config, cause, error);
        if (node->settings.enabled) {
            node->id = graph->nodes->len;
            g_ptr_array_add(graph->nodes, node);
        }
    }
    for (guint i = 0; ok && i < graph->nodes->len; i++) {
        MbNode *node = graph->nodes->pdata[i];
        GError *cause = NULL;
        ok = mb_node_link(node, graph, config->context.warnings, &cause) ||
             survives(node, config, cause, error);
    }
    if (!ok || !check_tables_differ(graph, error) || !mb_graph_order(graph, error)) {
        return NULL;
    }
    mb_graph_trace_lineage(graph);
    return g_steal_pointer(&graph);
}

void mb_graph_free(MbGraph *graph)
{
    if (graph == NULL) {
        return;
    }
    g_ptr_array_unref(graph->nodes);
    g_ptr_array_unref(graph->all_nodes);
    g_hash_table_unref(graph->by_key);
    mb_draft_set_free(graph->drafts);
    g_free(graph);
}

/* A name that was copied from a file's on macOS may have its accents apart from their letters. */
MbNode *mb_graph_find(const MbGraph *graph, const char *name)
{
    MbNode *node = g_hash_table_lookup(graph->by_key, name);
    if (node != NULL || !g_utf8_validate(name, -1, NULL)) {
        return node;
    }
    g_autofree char *composed = g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    return g_hash_table_lookup(graph->by_key, composed);
}
