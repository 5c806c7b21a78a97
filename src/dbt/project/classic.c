/* Classic incremental models: those whose strategy is not microbatch. dbt gives them no batches, so
 * mbplan lays its own over the table, once the ledger says that it is watched. */
#include "stages.h"

#include "mbplan/base/array.h"
#include "mbplan/base/error.h"

#include <string.h>

/* The clause that says why nothing can be known of the model's windows, or NULL. */
static char *find_obstacle(const MbNode *node)
{
    static const char *const known[] = {"append",           "merge",   "delete+insert",
                                        "insert_overwrite", "default", NULL};
    const MbDbtModel *dbt = node->settings.model.dbt;
    if (dbt->strategy != NULL && !g_strv_contains(known, dbt->strategy)) {
        return g_strdup_printf("mbplan does not know what its strategy, %s, writes", dbt->strategy);
    }
    if (dbt->selector == NULL || dbt->relation_name == NULL) {
        return g_strdup("the manifest lacks its fqn, file or relation_name; run `dbt parse`");
    }
    return NULL;
}

/* BigQuery's partition_by says what type its column has. Spark's is a list of names, and whether
 * the first is a time shows only when the table is looked up. */
static char *partition_time(const MbNode *node)
{
    json_t *by =
        json_object_get(json_object_get(mb_dbt_node(node)->json, "config"), "partition_by");
    const char *type = mb_json_text(by, "data_type");
    const char *field = json_is_object(by)  ? mb_json_text(by, "field")
                        : json_is_array(by) ? json_string_value(json_array_get(by, 0))
                                            : json_string_value(by);
    bool is_number = type != NULL && g_ascii_strncasecmp(type, "int", strlen("int")) == 0;
    return !is_number && mb_dbt_is_column(field) ? g_strdup(field) : NULL;
}

static void leave_unwatched(MbNode *node, char *reason)
{
    node->left_out = reason;
    if (node->has_own_event_time) {
        g_clear_pointer(&node->settings.model.table.event_time, g_free);
    }
}

/* Nothing then shows where a key is, or whether a full refresh would give it to another row. */
static void refuse_ignored_key(const MbModel *model)
{
    for (GStrv key = model->unique_key; *key != NULL; key++) {
        for (GStrv ignored = model->diff_ignore; *ignored != NULL; ignored++) {
            if (model->dbt->direct_refusal == NULL && g_ascii_strcasecmp(*key, *ignored) == 0) {
                model->dbt->direct_refusal = g_strdup("diff_ignore leaves out its unique_key");
            }
        }
    }
}

static bool start_batches(MbNode *node, MbTime oldest, GError **error)
{
    static const char *const sizes[] = {"hour", "day", "month", "year", NULL};
    MbModel *model = &node->settings.model;
    const MbStated *size = mb_layer_find(node->stated, "batch_size");
    if (size == NULL) {
        model->grid.size = (MbPeriod){1, MB_UNIT_DAY};
    } else if (!mb_value_choice(size->value, "batch_size", sizes, &(int){0}, error)) {
        return false;
    }
    /* dbt's own lookback means nothing here, and would excuse all of last month or last year. */
    if (model->grid.size.unit > MB_UNIT_DAY && model->lookback == model->dbt->lookback) {
        model->lookback = 0;
    }
    model->dbt->begins_by_rows = mb_layer_find(node->stated, "begin") == NULL;
    model->begin = model->dbt->begins_by_rows ? oldest : model->begin;
    model->observe = true;
    model->concurrent_batches = true; /* They are all replaced at once. */
    model->built_by = MB_BUILT_INCREMENTALLY;
    node->is_batched = true;
    refuse_ignored_key(model);
    return mb_node_round_times(node, error);
}

bool mb_dbt_resolve_classic(const MbProject *project, MbNode *node, GError **error)
{
    const MbDbtSetup *setup = mb_dbt_setup(project);
    MbModel *model = &node->settings.model;
    if (model->table.event_time == NULL) {
        model->table.event_time = partition_time(node);
    }
    node->has_own_event_time = mb_layer_find(mb_dbt_node(node)->decided, "event_time") == NULL;

    char *obstacle = find_obstacle(node);
    model->dbt->lacks_event_time = obstacle == NULL && model->table.event_time == NULL;
    if (obstacle != NULL || model->dbt->lacks_event_time) {
        leave_unwatched(node,
                        obstacle != NULL
                            ? obstacle
                            : g_strdup("it has no event_time; `mbplan check` says what to add"));
        return true;
    }
    MbTime oldest = MB_TIME_MAX;
    if (setup->watched.from != NULL) {
        oldest = setup->watched.from(project->target.name, model->name, setup->watched.context);
    }
    model->dbt->is_watched = oldest != MB_TIME_MAX;
    if (!model->dbt->is_watched && !setup->offers_classics) {
        leave_unwatched(node, g_strdup("it is a classic incremental model, which is watched once "
                                       "`mbplan diff` has seen it"));
        return true;
    }
    return start_batches(node, MIN(oldest, project->config->context.now), error);
}

/* The nearest, since a staging model may have renamed the column and said so. */
static const char *find_load_time(const MbNode *node)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, (void *)node);
    for (guint next = 0; next < queue->len; next++) {
        const MbNode *above = queue->pdata[next];
        if (above->settings.model.table.loaded_at_field != NULL) {
            return above->settings.model.table.loaded_at_field;
        }
        mb_foreach (const MbEdge, edge, above->edges) {
            if (!g_ptr_array_find(queue, edge->node, NULL)) {
                g_ptr_array_add(queue, edge->node);
            }
        }
    }
    return NULL;
}

void mb_dbt_find_load_times(const MbProject *project)
{
    mb_foreach_ptr (const MbNode, node, project->graph->nodes) {
        if (node->is_batched && mb_model_is_classic(&node->settings.model)) {
            node->settings.model.dbt->loaded_at = find_load_time(node);
        }
    }
}
