/* Dependency order: of the models whose inputs are all placed, the first by name comes next. */
#include "project/stages.h"

#include <string.h>

/* Nodes that are not batched come first, so that their names do not affect the models' order. */
static int compare_priority(const void *a, const void *b)
{
    const MbNode *first = a;
    const MbNode *second = b;
    return first->is_batched != second->is_batched ? first->is_batched - second->is_batched
                                                   : strcmp(first->key, second->key);
}

/* A node that could not be placed always reads another such node. */
static const MbEdge *unplaced_edge(const MbNode *node, const guint *waiting)
{
    const MbEdge *edge = &g_array_index(node->edges, MbEdge, 0);
    while (waiting[edge->node->id] == 0) {
        edge++;
    }
    return edge;
}

static bool fail_cycle(const MbGraph *graph, const guint *waiting, GError **error)
{
    guint first = 0;
    while (waiting[first] == 0) {
        first++;
    }
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    MbNode *start = graph->nodes->pdata[first];
    while (g_hash_table_add(passed, start)) {
        start = unplaced_edge(start, waiting)->node;
    }
    g_autoptr(GString) cycle = g_string_new(start->key);
    const MbNode *node = start;
    do {
        node = unplaced_edge(node, waiting)->node;
        g_string_append_printf(cycle, " -> %s", node->key);
    } while (node != start);

    const MbEdge *edge = unplaced_edge(start, waiting);
    return mb_fail_at(error, edge->place, "models depend on each other in a cycle: %s; %s",
                      cycle->str,
                      edge->node == start ? "to read a model's own table, write {{ this }}"
                                          : "remove one of these references");
}

bool mb_graph_order(MbGraph *graph, GError **error)
{
    g_autofree guint *waiting = g_new0(guint, graph->nodes->len + 1); /* Unplaced inputs, by id. */
    g_autoptr(GTree) placeable = g_tree_new(compare_priority);
    mb_foreach_ptr (MbNode, node, graph->nodes) {
        mb_foreach (const MbEdge, edge, node->edges) {
            waiting[node->id] += !edge->is_indirect;
        }
        if (node->edges->len == 0) {
            g_tree_insert(placeable, node, NULL);
        }
    }
    g_autoptr(GPtrArray) ordered = g_ptr_array_sized_new(graph->nodes->len);
    while (g_tree_nnodes(placeable) > 0) {
        MbNode *node = g_tree_node_key(g_tree_node_first(placeable));
        g_tree_remove(placeable, node);
        g_ptr_array_add(ordered, node);
        mb_foreach_ptr (MbNode, reader, node->readers) {
            if (--waiting[reader->id] == 0) {
                g_tree_insert(placeable, reader, NULL);
            }
        }
    }
    if (ordered->len < graph->nodes->len) {
        return fail_cycle(graph, waiting, error);
    }
    for (guint i = 0; i < ordered->len; i++) {
        MbNode *node = graph->nodes->pdata[i] = ordered->pdata[i];
        node->id = i;
    }
    return true;
}
