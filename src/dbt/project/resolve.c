/* The settings of a node that dbt builds. mbplan's layers apply to it as to any other, except
 * where they would describe something else than what dbt will do. */
#include "mbplan/project/graph.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <string.h>

static const char *const decided_by_dbt[] = {"timezone",     "batch_size",
                                             "event_time",   "database",
                                             "schema",       "alias",
                                             "materialized", "incremental_strategy",
                                             "full_refresh", "on_schema_change",
                                             "pre_hook",     "post_hook",
                                             "command",      NULL};

bool mb_dbt_decides(const char *setting)
{
    return g_strv_contains(decided_by_dbt, setting) && strcmp(setting, "timezone") != 0 &&
           strcmp(setting, "command") != 0;
}

static void notify(const MbConfig *config, char *text)
{
    g_ptr_array_add(config->notices, mb_text_one_line(text));
    g_free(text);
}

static bool agrees_with_dbt(const MbDbtDraft *dbt, const MbStated *stated)
{
    const char *name = stated->setting->name;
    if (strcmp(name, "timezone") == 0) {
        const char *zone = json_string_value(stated->value.json);
        return zone != NULL &&
               (g_ascii_strcasecmp(zone, "UTC") == 0 || strcmp(zone, "Etc/UTC") == 0);
    }
    const MbStated *fact = mb_layer_find(dbt->facts, name);
    return fact != NULL && json_equal(fact->value.json, stated->value.json);
}

static void refuse_setting(const MbDraft *draft, const MbStated *stated, const MbConfig *config)
{
    const char *name = stated->setting->name;
    const char *reason = strcmp(name, "timezone") == 0  ? "dbt cuts its batches in UTC"
                         : strcmp(name, "command") == 0 ? "dbt builds it"
                                                        : "dbt goes by its own config";
    g_autofree char *where = mb_place_describe(stated->value.key_place);
    notify(config, g_strdup_printf("%s: the %s in %s is ignored, since %s; remove it there",
                                   draft->key, name, where, reason));
}

void mb_dbt_node_overrule(MbNode *node, const MbConfig *config)
{
    const MbDbtDraft *dbt = node->draft->dbt;
    MbLayer *kept = mb_layer_new();
    for (guint i = 0; i < node->stated->len; i++) {
        const MbStated *stated = &g_array_index(node->stated, MbStated, i);
        const char *name = stated->setting->name;
        bool names_the_column = dbt->has_time_expression && strcmp(name, "event_time") == 0;
        if (names_the_column || !g_strv_contains(decided_by_dbt, name)) {
            MbStated copy = {stated->setting, mb_value_own(stated->value), stated->is_shared};
            g_array_append_val(kept, copy);
        } else if ((dbt->is_microbatch || !stated->is_shared) && !dbt->is_disabled &&
                   stated == mb_layer_find(node->stated, name) && !agrees_with_dbt(dbt, stated)) {
            refuse_setting(node->draft, stated, config);
        }
    }
    mb_layer_stack(kept, dbt->facts, false);
    g_array_unref(node->stated);
    node->stated = kept;
}

static bool check_batches(const MbNode *node, GError **error)
{
    static const char *const sizes[] = {"hour", "day", "month", "year", NULL};
    static const char *const needed[] = {"begin", "batch_size"};
    const MbDraft *draft = node->draft;
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (mb_layer_find(node->stated, needed[i]) == NULL) {
            return mb_fail_at(error, draft->place, "it has no %s; add one and run `dbt parse`",
                              needed[i]);
        }
    }
    int index = 0;
    return mb_value_choice(mb_layer_find(node->stated, "batch_size")->value, "batch_size of dbt",
                           sizes, &index, error) &&
           ((draft->dbt->model.selector != NULL && draft->dbt->relation.name != NULL) ||
            mb_fail_at(error, draft->place,
                       "the manifest lacks its fqn, file or relation_name; run `dbt parse`"));
}

static void hand_to_dbt(MbNode *node, const MbConfig *config)
{
    MbDraft *draft = node->draft;
    MbDbtDraft *dbt = draft->dbt;
    MbSettings *settings = &node->settings;
    MbModel *model = &settings->model;
    model->built_by = MB_BUILT_BY_DBT;
    model->dbt = &dbt->model;
    model->sql_hash = g_strdup(dbt->checksum);
    if (model->table.event_time == NULL) {
        mb_draft_refuse_sql(draft, "it has no event_time");
        notify(config, g_strdup_printf("%s: its event_time is not a column's name, so its rows "
                                       "cannot be counted; name the column in `meta: {mbplan: "
                                       "{event_time: ...}}`",
                                       draft->key));
    }
    if (dbt->has_unspellable_name) {
        notify(config, g_strdup_printf("%s: mbplan would look for %s in capitals; leave it out of "
                                       "adopt and --verify",
                                       draft->key, dbt->model.relation_name));
    }
    if (draft->sql != NULL) {
        g_ptr_array_extend_and_steal(settings->pre_hooks, g_steal_pointer(&dbt->pre_hooks));
        g_ptr_array_extend_and_steal(settings->post_hooks, g_steal_pointer(&dbt->post_hooks));
    } else if (dbt->reads_this) {
        model->reads_this = true;
        model->concurrent_batches = false;
    }
}

bool mb_dbt_node_resolve(MbNode *node, const MbConfig *config, GError **error)
{
    const MbDbtDraft *dbt = node->draft->dbt;
    MbRelation *table = &node->settings.model.table.relation;
    table->database = g_strdup(dbt->relation.database);
    table->schema = g_strdup(dbt->relation.schema);
    table->name = g_strdup(dbt->relation.name != NULL ? dbt->relation.name : node->draft->name);

    /* Disabling a model here only stops tracking it: dbt still builds it, and others read it. */
    bool is_wanted = node->settings.enabled;
    node->settings.enabled = !dbt->is_disabled;
    if (!is_wanted || dbt->is_disabled) {
        node->left_out = g_strdup(dbt->is_disabled ? "it is disabled in the dbt project"
                                                   : "it is disabled in mbplan's settings");
        return true;
    }
    if (dbt->oddity != NULL) {
        g_set_error_literal(error, MB_ERROR, MB_ERROR_INPUT, dbt->oddity);
        return false;
    }
    if (!dbt->is_microbatch) {
        if (dbt->has_time_expression && node->settings.model.table.event_time == NULL) {
            mb_warn_at(
                config->context.warnings, node->draft->place,
                "the event_time of '%s' is not a column's name, so --verify cannot count its rows",
                node->draft->key);
        }
        return true;
    }
    if (!check_batches(node, error)) {
        return false;
    }
    node->is_batched = true;
    hand_to_dbt(node, config);
    return true;
}

void mb_dbt_node_leave_out(MbNode *node, const MbConfig *config, const GError *cause)
{
    const MbDraft *draft = node->draft;
    node->is_batched = false;
    g_free(node->left_out);
    node->left_out = mb_text_one_line(cause->message);
    notify(config,
           g_strdup_printf(draft->dbt->is_microbatch ? "%s is left out: %s"
                                                     : "%s has a setting that is ignored: %s",
                           draft->key, cause->message));
}
