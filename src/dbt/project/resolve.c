/* The settings of a node that dbt builds. mbplan's layers apply to it as to any other, except
 * where they contradict what dbt will do. */
#include "stages.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <string.h>

/* Settings that no layer can change. Their values come from dbt's config, except that `timezone` is
 * always UTC and there is never a `command`. */
static const char *const decided_by_dbt[] = {"timezone",     "batch_size",
                                             "event_time",   "database",
                                             "schema",       "alias",
                                             "materialized", "incremental_strategy",
                                             "full_refresh", "on_schema_change",
                                             "pre_hook",     "post_hook",
                                             "command",      NULL};

/* dbt makes no batches of a classic incremental model, so their size is for mbplan to choose. */
static bool is_beyond_layers(const MbDbtModel *model, const char *setting)
{
    return g_strv_contains(decided_by_dbt, setting) &&
           !(model->is_classic && strcmp(setting, "batch_size") == 0);
}

bool mb_dbt_decides(const MbDbtModel *model, const char *setting)
{
    return is_beyond_layers(model, setting) && strcmp(setting, "timezone") != 0 &&
           strcmp(setting, "command") != 0;
}

/* Takes `text`. */
static void add_notice(const MbProject *project, char *text)
{
    g_ptr_array_add(project->notices, mb_text_one_line(text));
    g_free(text);
}

static bool agrees_with_dbt(const MbDbtNode *dbt, const MbStated *stated)
{
    const char *name = stated->setting->name;
    if (strcmp(name, "timezone") == 0) {
        const char *zone = json_string_value(stated->value.json);
        return zone != NULL &&
               (g_ascii_strcasecmp(zone, "UTC") == 0 || strcmp(zone, "Etc/UTC") == 0);
    }
    const MbStated *decided = mb_layer_find(dbt->decided, name);
    return decided != NULL && json_equal(decided->value.json, stated->value.json);
}

static void refuse_setting(const MbNode *node, const MbStated *stated, const MbProject *project)
{
    const char *name = stated->setting->name;
    const char *reason = strcmp(name, "timezone") == 0  ? "dbt cuts its batches in UTC"
                         : strcmp(name, "command") == 0 ? "dbt builds it"
                                                        : "dbt goes by its own config";
    g_autofree char *where = mb_place_describe(stated->value.key_place);
    add_notice(project, g_strdup_printf("%s: the %s in %s is ignored, since %s; remove it there",
                                        node->key, name, where, reason));
}

/* Puts dbt's values in place of the stated ones, with a notice for each that differs. */
static void overrule_layers(const MbProject *project, MbNode *node)
{
    const MbDbtNode *dbt = mb_dbt_node(node);
    bool lacks_column =
        node->time_expression != NULL ||
        (dbt->model.is_classic && mb_layer_find(dbt->decided, "event_time") == NULL);
    for (guint i = 0; i < node->stated->len;) {
        const MbStated *stated = &g_array_index(node->stated, MbStated, i);
        const char *name = stated->setting->name;
        if ((lacks_column && strcmp(name, "event_time") == 0) ||
            !is_beyond_layers(&dbt->model, name)) {
            i++;
            continue;
        }
        if ((dbt->is_microbatch || !stated->is_shared) && !dbt->is_disabled &&
            stated == mb_layer_find(node->stated, name) && !agrees_with_dbt(dbt, stated)) {
            refuse_setting(node, stated, project);
        }
        g_array_remove_index(node->stated, i);
    }
    mb_layer_stack(node->stated, dbt->decided, false);
}

static bool read_batches(MbNode *node, GError **error)
{
    static const char *const sizes[] = {"hour", "day", "month", "year", NULL};
    static const char *const needed[] = {"begin", "batch_size"};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (mb_layer_find(node->stated, needed[i]) == NULL) {
            return mb_fail_at(error, node->place, "it has no %s; add one and run `dbt parse`",
                              needed[i]);
        }
    }
    MbDbtModel *model = node->settings.model.dbt;
    bool has_relation = model->relation_name != NULL && model->relation_name[0] != '\0';
    int index = 0;
    if (!mb_value_choice(mb_layer_find(node->stated, "batch_size")->value, "batch_size of dbt",
                         sizes, &index, error)) {
        return false;
    }
    model->batch_size = sizes[index];
    return (model->selector != NULL && has_relation) ||
           mb_fail_at(error, node->place,
                      "the manifest lacks its fqn, file or relation_name; run `dbt parse`");
}

static void make_batched(const MbProject *project, MbNode *node)
{
    const MbDbtNode *dbt = mb_dbt_node(node);
    MbModel *model = &node->settings.model;
    node->is_batched = true;
    model->built_by = MB_BUILT_BY_DBT;
    if (model->table.event_time == NULL) {
        mb_dbt_refuse_sql(node, "it has no event_time");
        add_notice(project,
                   g_strdup_printf("%s: its event_time is not a column's name, so its rows "
                                   "cannot be counted; name the column in `meta: {mbplan: "
                                   "{event_time: ...}}`",
                                   node->key));
    }
    if (node->sql == NULL && dbt->reads_this) {
        model->reads_this = true;
        model->concurrent_batches = false;
    }
}

bool mb_dbt_resolve(const MbProject *project, MbNode *node, GError **error)
{
    const MbDbtNode *dbt = mb_dbt_node(node);
    if (dbt == NULL) {
        return mb_node_resolve(project, node, error);
    }
    overrule_layers(project, node);
    if (!mb_node_apply_layers(project, node, error)) {
        return false;
    }

    /* Disabling a model here only stops tracking it: dbt still builds it, and others read it. */
    bool is_wanted = node->settings.enabled;
    node->settings.enabled = !dbt->is_disabled;
    if (!is_wanted || dbt->is_disabled) {
        node->left_out = g_strdup(dbt->is_disabled ? "it is disabled in the dbt project"
                                                   : "it is disabled in mbplan's settings");
        return true;
    }
    if (dbt->setting_error != NULL) {
        return mb_fail(error, MB_ERROR_INPUT, "%s", dbt->setting_error);
    }
    if (dbt->model.is_classic) {
        return mb_dbt_resolve_classic(project, node, error);
    }
    if (!dbt->is_microbatch) {
        if (node->time_expression != NULL && node->settings.model.table.event_time == NULL) {
            mb_warn_at(
                project->warnings, node->place,
                "the event_time of '%s' is not a column's name, so --verify cannot count its rows",
                node->key);
        }
        return true;
    }
    if (!read_batches(node, error)) {
        return false;
    }
    make_batched(project, node);
    return mb_node_round_times(node, error);
}

/* A dbt project is not written for mbplan, so one odd model there must not stop the rest. Lineage
 * still passes through the node. */
bool mb_dbt_leave_out(const MbProject *project, MbNode *node, const GError *cause)
{
    if (mb_dbt_node(node) == NULL) {
        return false;
    }
    node->is_batched = false;
    node->settings.model.dbt->is_watched = false;
    g_free(node->left_out);
    node->left_out = mb_text_one_line(cause->message);
    add_notice(project, g_strdup_printf(mb_dbt_node(node)->is_microbatch
                                            ? "%s is left out: %s"
                                            : "%s has a setting that is ignored: %s",
                                        node->key, cause->message));
    return true;
}
