/* The incremental models of which mbplan keeps no ledger. */
#include "stages.h"

#include <string.h>

/* From the layers, since a node that was left out may have none of its settings. */
static const char *stated_word(const MbNode *node, const char *setting)
{
    const MbStated *stated = mb_layer_find(node->stated, setting);
    return stated != NULL ? json_string_value(stated->value.json) : NULL;
}

static bool is_incremental(const MbNode *node)
{
    const char *materialized = stated_word(node, "materialized");
    return materialized != NULL ? g_ascii_strcasecmp(materialized, "incremental") == 0
                                : stated_word(node, "incremental_strategy") != NULL;
}

static char *explain(const MbNode *node)
{
    if (mb_model_is_classic(&node->settings.model) && node->left_out != NULL) {
        return g_strdup(node->left_out);
    }
    const char *strategy = stated_word(node, "incremental_strategy");
    if (strategy != NULL && g_ascii_strcasecmp(strategy, "microbatch") != 0) {
        return g_strdup_printf("its strategy is %s, not microbatch", strategy);
    }
    return g_strdup(strategy != NULL && node->left_out != NULL ? node->left_out
                                                               : "its strategy is not microbatch");
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const MbUnwatched *)a)->name, ((const MbUnwatched *)b)->name);
}

void mb_project_list_unwatched(MbProject *project)
{
    mb_foreach_ptr (const MbNode, node, project->graph->nodes) {
        if (!node->is_batched && is_incremental(node)) {
            MbUnwatched unwatched = {node->key, explain(node), &node->settings.model};
            g_array_append_val(project->unwatched, unwatched);
        }
    }
    g_array_sort(project->unwatched, compare_names);
}
