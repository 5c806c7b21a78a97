/* The tables and views around the batched models. */
#include "mbplan/project/graph/unbatched.h"

#include "mbplan/project/graph/graph.h"

typedef bool (*Passes)(const MbModel *model);

/* What reads `seeds`, and in turn what reads each of those that `passes`, in dependency order. */
static GPtrArray *readers_of(const MbProject *project, const GPtrArray *seeds, Passes passes)
{
    const MbGraph *graph = project->graph;
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    mb_foreach_ptr (const MbModel, seed, seeds) {
        g_ptr_array_add(queue, g_hash_table_lookup(graph->by_key, seed->name));
    }
    for (guint next = 0; next < queue->len; next++) {
        mb_foreach_ptr (MbNode, reader, ((const MbNode *)queue->pdata[next])->readers) {
            if (g_hash_table_add(reached, reader) && passes(&reader->settings.model)) {
                g_ptr_array_add(queue, reader);
            }
        }
    }
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; found->len < g_hash_table_size(reached) && i < graph->nodes->len; i++) {
        MbNode *node = graph->nodes->pdata[i];
        if (g_hash_table_contains(reached, node)) {
            g_ptr_array_add(found, &node->settings.model);
        }
    }
    return found;
}

static bool is_any(G_GNUC_UNUSED const MbModel *model)
{
    return true;
}

GPtrArray *mb_project_below(const MbProject *project, const MbModel *model)
{
    g_autoptr(GPtrArray) seeds = g_ptr_array_new();
    g_ptr_array_add(seeds, (void *)model);
    return readers_of(project, seeds, is_any);
}

static bool is_derived(const MbModel *model)
{
    return model->dbt != NULL && model->dbt->stored_as != MB_STORED_OTHERWISE;
}

GPtrArray *mb_project_tables_below(const MbProject *project, const GPtrArray *models)
{
    g_autoptr(GPtrArray) reached = readers_of(project, models, is_derived);
    GPtrArray *tables = g_ptr_array_new();
    mb_foreach_ptr (MbModel, model, reached) {
        if (model->dbt != NULL && !mb_model_has_dbt_batches(model) &&
            !mb_model_has_no_rows(model)) {
            g_ptr_array_add(tables, model);
        }
    }
    return tables;
}

static bool goes_with_its_input(const MbModel *model)
{
    return is_derived(model) && model->dbt->stored_as != MB_STORED_AS_TABLE;
}

GPtrArray *mb_project_with_views(const MbProject *project, const GPtrArray *tables)
{
    GPtrArray *all = g_ptr_array_new();
    g_ptr_array_extend(all, (GPtrArray *)tables, NULL, NULL);
    if (mb_target_traits(project->target.type).keeps_views) {
        return all;
    }
    g_autoptr(GPtrArray) reached = readers_of(project, tables, goes_with_its_input);
    mb_foreach_ptr (MbModel, model, reached) {
        if (goes_with_its_input(model) && model->dbt->stored_as != MB_STORED_NOWHERE &&
            !g_ptr_array_find(all, model, NULL)) {
            g_ptr_array_add(all, model);
        }
    }
    return all;
}

/* What the model reads, and through a view or an ephemeral model what that reads. */
static GHashTable *inputs_of(const MbProject *project, const MbModel *model)
{
    GHashTable *inputs = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, g_hash_table_lookup(project->graph->by_key, model->name));
    for (guint next = 0; next < queue->len; next++) {
        mb_foreach (const MbEdge, edge, ((const MbNode *)queue->pdata[next])->edges) {
            MbModel *input = &edge->node->settings.model;
            if (g_hash_table_add(inputs, input) && mb_model_has_no_rows(input)) {
                g_ptr_array_add(queue, edge->node);
            }
        }
    }
    return inputs;
}

static bool reads_any(const MbDbtTest *test, const GPtrArray *tables)
{
    bool reads = false;
    mb_foreach_ptr (const MbModel, table, test->reads) {
        reads |= g_ptr_array_find((GPtrArray *)tables, table, NULL);
    }
    return reads;
}

static int compare_tests(const void *a, const void *b)
{
    return g_strcmp0((*(const MbDbtTest *const *)a)->id, (*(const MbDbtTest *const *)b)->id);
}

GPtrArray *mb_project_tests_around(const MbProject *project, const MbModel *model)
{
    g_autoptr(GHashTable) inputs = inputs_of(project, model);
    g_autoptr(GPtrArray) below = mb_project_below(project, model);
    g_autoptr(GList) tests = g_hash_table_get_values(project->dbt->tests);
    GPtrArray *found = g_ptr_array_new();
    for (const GList *item = tests; item != NULL; item = item->next) {
        MbDbtTest *test = item->data;
        bool is_wanted =
            test->reads->len == 1
                ? g_hash_table_contains(inputs, test->reads->pdata[0])
                : g_ptr_array_find(test->reads, model, NULL) && !reads_any(test, below);
        if (is_wanted && !test->only_warns) {
            g_ptr_array_add(found, test);
        }
    }
    g_ptr_array_sort(found, compare_tests);
    return found;
}
