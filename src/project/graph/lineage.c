/* Parents and children. Each node's batched ancestors are worked out once, in dependency order,
 * from those of the unbatched nodes that it reads. */
#include "project/stages.h"

/* The paths from one batched model down to a node, over unbatched nodes only. */
typedef struct {
    MbNode *ancestor;
    bool by_window;
    MbPeriod before, after;
    GPtrArray *tables; /* The MbNode on those paths that store rows; some may repeat. */
} Route;

static void free_route(void *data)
{
    Route *route = data;
    g_ptr_array_unref(route->tables);
    g_free(route);
}

static int compare_nodes(const void *a, const void *b)
{
    const MbNode *first = *(MbNode *const *)a;
    const MbNode *second = *(MbNode *const *)b;
    return mb_compare(first->id, second->id);
}

static int compare_routes(const void *a, const void *b)
{
    return compare_nodes(&(*(Route *const *)a)->ancestor, &(*(Route *const *)b)->ancestor);
}

static void sort_distinct(GPtrArray *nodes)
{
    g_ptr_array_sort(nodes, compare_nodes);
    guint kept = 0;
    for (guint i = 0; i < nodes->len; i++) {
        if (kept == 0 || nodes->pdata[kept - 1] != nodes->pdata[i]) {
            nodes->pdata[kept++] = nodes->pdata[i];
        }
    }
    g_ptr_array_set_size(nodes, (int)kept);
}

static MbPeriod longer(MbPeriod a, MbPeriod b)
{
    return b.count > 0 &&
                   mb_period_after(b, mb_zone_utc(), 0) > mb_period_after(a, mb_zone_utc(), 0)
               ? b
               : a;
}

/* As in dbt, a model file is a view unless it says otherwise. */
static bool stores_rows(const MbNode *node)
{
    static const char *const without_rows[] = {"view", "ephemeral", NULL};
    const char *materialized = node->settings.materialized;
    return materialized != NULL ? !g_strv_contains(without_rows, materialized)
                                : node->settings.incremental_strategy != NULL;
}

/* The route from `ancestor`, which now has one more path that ends in `last_edge`. */
static Route *add_path(GPtrArray *routes, GHashTable *by_ancestor, MbNode *ancestor,
                       const MbEdge *last_edge)
{
    Route *route = g_hash_table_lookup(by_ancestor, ancestor);
    if (route == NULL) {
        route = g_new(Route, 1);
        *route = (Route){.ancestor = ancestor, .tables = g_ptr_array_new()};
        g_hash_table_insert(by_ancestor, ancestor, route);
        g_ptr_array_add(routes, route);
    }
    route->by_window |= last_edge->by_window;
    route->before = longer(route->before, last_edge->before);
    route->after = longer(route->after, last_edge->after);
    return route;
}

/* `known` has the routes of every earlier node, by id. */
static GPtrArray *find_routes(const MbNode *node, const GPtrArray *known)
{
    GPtrArray *routes = g_ptr_array_new_with_free_func(free_route);
    g_autoptr(GHashTable) by_ancestor = g_hash_table_new(NULL, NULL);
    mb_foreach (const MbEdge, edge, node->edges) {
        if (edge->node->is_batched) {
            add_path(routes, by_ancestor, edge->node, edge);
            continue;
        }
        const GPtrArray *onward = known->pdata[edge->node->id];
        mb_foreach_ptr (const Route, upper, onward) {
            Route *route = add_path(routes, by_ancestor, upper->ancestor, edge);
            g_ptr_array_extend(route->tables, upper->tables, NULL, NULL);
            if (stores_rows(edge->node)) {
                g_ptr_array_add(route->tables, edge->node);
            }
        }
    }
    g_ptr_array_sort(routes, compare_routes);
    mb_foreach_ptr (Route, route, routes) {
        sort_distinct(route->tables);
    }
    return routes;
}

static void add_parent(MbModel *child, const Route *route)
{
    MbModel *model = &route->ancestor->settings.model;
    MbParent parent = {model, route->by_window, route->before, route->after,
                       .through = g_new0(char *, route->tables->len + 1)};
    for (guint i = 0; i < route->tables->len; i++) {
        MbModel *table = &((MbNode *)route->tables->pdata[i])->settings.model;
        parent.through[i] = g_strdup(table->name);
        if (!mb_model_is_plain_table(table) || child->dbt == NULL) {
            parent.obstacle = parent.obstacle != NULL ? parent.obstacle : table->name;
        } else if (!g_ptr_array_find(child->between, table, NULL)) {
            g_ptr_array_add(child->between, table);
        }
    }
    g_array_append_val(child->parents, parent);
    g_ptr_array_add(model->children, child);
}

/* `keep` on any source wins, and `follow` takes all of them. */
static MbOnShrink stricter(MbOnShrink a, MbOnShrink b)
{
    if (a == MB_ON_SHRINK_KEEP || b == MB_ON_SHRINK_KEEP) {
        return MB_ON_SHRINK_KEEP;
    }
    return a == b ? a : MB_ON_SHRINK_UNSET;
}

/* A seed changes only with the project's files. */
static bool is_live(const MbNode *node)
{
    bool is = mb_model_has_no_rows(&node->settings.model);
    mb_foreach (const MbEdge, edge, node->edges) {
        const MbSettings *above = &edge->node->settings;
        is &= above->model.table.is_live || g_strcmp0(above->materialized, "seed") == 0;
    }
    return is || node->is_source;
}

static void inherit_from_above(MbNode *node)
{
    MbTable *table = &node->settings.model.table;
    table->is_live = is_live(node);
    table->has_source_rows = node->is_source;
    table->may_lag = !node->is_batched && node->edges->len > 0 && stores_rows(node);
    for (guint i = 0; !node->is_batched && i < node->edges->len; i++) {
        const MbTable *above = &g_array_index(node->edges, MbEdge, i).node->settings.model.table;
        table->may_lag |= above->may_lag;
        if (above->has_source_rows) {
            table->on_shrink = table->has_source_rows ? stricter(table->on_shrink, above->on_shrink)
                                                      : above->on_shrink;
            table->has_source_rows = true;
        }
    }
}

void mb_graph_trace_lineage(MbGraph *graph)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    mb_foreach_ptr (MbNode, node, graph->nodes) {
        inherit_from_above(node);
        GPtrArray *routes = find_routes(node, known);
        g_ptr_array_add(known, routes);
        for (guint i = 0; node->is_batched && i < routes->len; i++) {
            add_parent(&node->settings.model, routes->pdata[i]);
        }
    }
}
