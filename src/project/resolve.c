/* One node's settings: the layers applied, and the rules that span several settings. */
#include "mbplan/project/graph.h"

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
    if (node->draft->is_source || is_other_than(settings->materialized, "incremental") ||
        is_other_than(settings->incremental_strategy, "microbatch")) {
        return false;
    }
    return node->draft->sql == NULL || settings->incremental_strategy != NULL ||
           states(node, "begin") || states(node, "batch_size");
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
    if (node->draft->sql != NULL) {
        mb_warn_at(warnings, node->draft->place,
                   "'%s' is not a microbatch model, so mbplan does not build it; models that read "
                   "it need its table or view to exist",
                   node->draft->key);
    }
    return true;
}

static bool require(const MbNode *node, const MbGraph *graph, const char *setting,
                    const char *example, GError **error)
{
    const MbDraft *draft = node->draft;
    if (states(node, setting)) {
        return true;
    }
    if (draft->sql != NULL) {
        return mb_fail_at(error, draft->place, "model '%s' has no %s; add %s='%s' to its config()",
                          draft->key, setting, setting, example);
    }
    g_autoptr(GPtrArray) with_sql = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (guint i = 0; i < graph->drafts->all->len; i++) {
        const MbDraft *other = graph->drafts->all->pdata[i];
        if (other->sql != NULL) {
            g_ptr_array_add(with_sql, other->key);
        }
    }
    g_autofree char *nearest = mb_text_suggest(draft->key, (const char *const *)with_sql->pdata);
    return mb_fail_at(error, draft->place,
                      "model '%s' has no model file and no %s; to track it, add `%s: %s`%s",
                      draft->key, setting, setting, example, nearest);
}

static bool is_fixed_time(const MbStated *stated, const MbZone *zone)
{
    g_autofree char *text = mb_value_spell(stated->value);
    MbTime time = 0;
    return mb_time_parse_absolute(text, zone, &time, NULL);
}

/* A relative `begin` overtakes the `end` of a retired model in time, and that is no mistake. */
static bool round_times(MbNode *node, GError **error)
{
    MbModel *model = &node->settings.model;
    const MbGrid *grid = &model->grid;
    const MbStated *end = mb_layer_find(node->stated, "end");
    if (model->end <= model->begin && is_fixed_time(end, grid->zone) &&
        is_fixed_time(mb_layer_find(node->stated, "begin"), grid->zone)) {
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
    const MbDraft *draft = node->draft;
    if (draft->sql == NULL) {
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
    return !draft->sql->is_blank ||
           mb_fail_at(error, draft->place, "model '%s' has no query; add a SELECT", model->name);
}

static void place_table(MbRelation *table, const MbDraft *draft, const MbTargetTraits *traits)
{
    table->name = table->name != NULL ? table->name : g_strdup(draft->name);
    table->schema = table->schema != NULL ? table->schema : g_strdup(traits->schema);
    table->database = table->database != NULL ? table->database : g_strdup(traits->database);
}

bool mb_node_resolve(MbNode *node, const MbGraph *graph, const MbConfig *config, GError **error)
{
    const MbDraft *draft = node->draft;
    MbModel *model = &node->settings.model;
    node->stated = draft->is_source ? g_array_ref(draft->own)
                                    : mb_config_layers(config, draft->key, draft->own);
    if (draft->dbt != NULL) {
        mb_dbt_node_overrule(node, config);
    }
    if (config->traits.bills_by_scan) {
        model->has_verify_window = true;
        model->verify_window = billed_verify_window;
    }
    if (!mb_layer_apply(node->stated, &node->settings, &config->context, error)) {
        return false;
    }
    if (draft->dbt != NULL) {
        return mb_dbt_node_resolve(node, config, error) &&
               (!node->is_batched || round_times(node, error));
    }
    place_table(&model->table.relation, draft, &config->traits);
    if (draft->is_source || !node->settings.enabled) {
        return true;
    }
    node->is_batched = is_batched(node);
    if (!node->is_batched) {
        return accept_unbatched(node, config->context.warnings, error);
    }
    return require(node, graph, "begin", "2025-01-01", error) &&
           require(node, graph, "batch_size", "day", error) &&
           (draft->sql == NULL || require(node, graph, "event_time", "created_at", error)) &&
           round_times(node, error) && choose_builder(node, error);
}
