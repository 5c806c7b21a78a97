/* One node's settings: the layers applied, and the rules that span several settings. */
#include "mbplan/project/front_end.h"

#include "mbplan/base/text.h"
#include "mbplan/time/parse.h"

#include <string.h>

static const MbPeriod billed_verify_window = {35, MB_UNIT_DAY};

static bool states(const MbNode *node, const char *setting)
{
    return mb_layer_find(node->stated, setting) != NULL;
}

static bool is_other_than(const char *word, const char *expected)
{
    return word != NULL && strcmp(word, expected) != 0;
}

static bool is_batched(const MbNode *node)
{
    const MbSettings *settings = &node->settings;
    if (is_other_than(settings->materialized, "incremental") ||
        is_other_than(settings->incremental_strategy, "microbatch")) {
        return false;
    }
    return node->sql == NULL || settings->incremental_strategy != NULL || states(node, "begin") ||
           states(node, "batch_size");
}

/* dbt allows materializations and strategies of one's own, so only a near miss is an error. */
static bool check_spelling(const MbNode *node, const char *setting, const char *word,
                           const char *expected, GError **error)
{
    if (!is_other_than(word, expected)) {
        return true;
    }
    const char *const names[] = {expected, NULL};
    g_autofree char *nearest = mb_text_suggest(word, names);
    return nearest[0] == '\0' ||
           mb_fail_unknown(error, mb_layer_find(node->stated, setting)->value.place, setting, word,
                           names);
}

static bool accept_unbatched(const MbNode *node, GPtrArray *warnings, GError **error)
{
    const MbSettings *settings = &node->settings;
    if (!check_spelling(node, "materialized", settings->materialized, "incremental", error) ||
        !check_spelling(node, "incremental_strategy", settings->incremental_strategy, "microbatch",
                        error)) {
        return false;
    }
    if (node->sql != NULL) {
        mb_warn_at(warnings, node->place,
                   "'%s' is not a microbatch model, so mbplan does not build it; models that read "
                   "it need its table or view to exist",
                   node->key);
    }
    return true;
}

static bool require(const MbNode *node, const MbGraph *graph, const char *setting,
                    const char *example, GError **error)
{
    if (states(node, setting)) {
        return true;
    }
    if (node->sql != NULL) {
        return mb_fail_at(error, node->place, "model '%s' has no %s; add %s='%s' to its config()",
                          node->key, setting, setting, example);
    }
    g_autoptr(GPtrArray) with_sql = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    mb_foreach_ptr (const MbNode, other, graph->all_nodes) {
        if (other->sql != NULL) {
            g_ptr_array_add(with_sql, other->key);
        }
    }
    g_autofree char *nearest = mb_text_suggest(node->key, (const char *const *)with_sql->pdata);
    return mb_fail_at(error, node->place,
                      "model '%s' has no model file and no %s; to track it, add `%s: %s`%s",
                      node->key, setting, setting, example, nearest);
}

static bool is_fixed_time(const MbStated *stated, const MbZone *zone)
{
    g_autofree char *text = mb_value_spell(stated->value);
    MbTime time = 0;
    return mb_time_parse_absolute(text, zone, &time, NULL);
}

/* `end` before `begin` is an error only if both are fixed. A relative `begin`, such as 90 days ago,
 * passes the `end` of a retired model one day, and the model then has no batches. */
bool mb_node_round_times(MbNode *node, GError **error)
{
    MbModel *model = &node->settings.model;
    const MbGrid *grid = &model->grid;
    const MbStated *end = mb_layer_find(node->stated, "end");
    const MbStated *begin = mb_layer_find(node->stated, "begin");
    model->begin_rolls = begin != NULL && !is_fixed_time(begin, grid->zone);
    if (begin != NULL && model->end <= model->begin && is_fixed_time(end, grid->zone) &&
        !model->begin_rolls) {
        return mb_fail_at(error, end->value.place,
                          "model '%s' has its end, %s, at or before its begin, %s; move one",
                          model->name, mb_zone_format(grid->zone, model->end).text,
                          mb_zone_format(grid->zone, model->begin).text);
    }
    bool is_over = model->end <= model->begin;
    model->end = mb_grid_ceil(grid, model->end);
    model->begin = is_over ? model->end : mb_grid_floor(grid, model->begin);
    model->frozen_before = mb_grid_floor(grid, model->frozen_before);
    return true;
}

static bool choose_builder(MbNode *node, GError **error)
{
    MbModel *model = &node->settings.model;
    if (node->sql == NULL) {
        model->built_by = model->command[0] != NULL ? MB_BUILT_BY_COMMAND : MB_BUILT_ELSEWHERE;
        return true;
    }
    const MbStated *command = mb_layer_find(node->stated, "command");
    if (command != NULL && !command->is_shared) {
        return mb_fail_at(error, command->value.key_place,
                          "model '%s' has both a command and SQL, in %s; keep one", model->name,
                          model->origin);
    }
    g_strfreev(model->command);
    model->command = g_new0(char *, 1);
    model->built_by = MB_BUILT_BY_SQL;
    return !node->sql->is_blank ||
           mb_fail_at(error, node->place, "model '%s' has no query; add a SELECT", model->name);
}

static void complete_relation(MbNode *node, const MbTarget *target)
{
    MbRelation *table = &node->settings.model.table.relation;
    table->name = table->name != NULL ? table->name : g_strdup(node->name);
    table->schema = table->schema != NULL ? table->schema : g_strdup(target->schema);
    table->database = table->database != NULL ? table->database : g_strdup(target->database);
}

bool mb_node_apply_layers(const MbProject *project, MbNode *node, GError **error)
{
    if (mb_target_traits(project->target.type).bills_by_scan) {
        node->settings.model.has_verify_window = true;
        node->settings.model.verify_window = billed_verify_window;
    }
    return mb_layer_apply(node->stated, &node->settings, &project->config->context, error);
}

bool mb_node_resolve(const MbProject *project, MbNode *node, GError **error)
{
    const MbGraph *graph = project->graph;
    if (!mb_node_apply_layers(project, node, error)) {
        return false;
    }
    complete_relation(node, &project->target);
    if (node->is_source || !node->settings.enabled) {
        return true;
    }
    node->is_batched = is_batched(node);
    if (!node->is_batched) {
        return accept_unbatched(node, project->warnings, error);
    }
    return require(node, graph, "begin", "2025-01-01", error) &&
           require(node, graph, "batch_size", "day", error) &&
           (node->sql == NULL || require(node, graph, "event_time", "created_at", error)) &&
           mb_node_round_times(node, error) && choose_builder(node, error);
}
