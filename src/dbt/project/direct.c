/* What the manifest alone shows of a model that mbplan must not compile, or must not write. */
#include "stages.h"

#include "mbplan/base/text.h"

#include <string.h>

static const json_t *config_of(const MbNode *node)
{
    return json_object_get(mb_dbt_node(node)->json, "config");
}

static char *why_not_compiled(const MbNode *node)
{
    const char *language = mb_json_text(mb_dbt_node(node)->json, "language");
    if (language != NULL && strcmp(language, "sql") != 0) {
        return g_strdup("it is not written in SQL");
    }
    if (json_object_get(config_of(node), "sql_header") != NULL) {
        return g_strdup("only dbt applies its sql_header");
    }
    bool has_column = node->time_expression == NULL || node->settings.model.dbt->is_classic;
    return has_column ? NULL : g_strdup("its event_time is not a column's name");
}

/* dbt takes a package's macro in place of its own only where the project asks for that. */
static bool is_in_force(const MbDbtSetup *setup, const char *writer)
{
    const json_t *root = mb_yaml_root(setup->project_yaml).json;
    if (strchr(writer, '.') == NULL) {
        return true;
    }
    if (strstr(writer, ".materialization_") != NULL) {
        return json_is_false(
            json_object_get(json_object_get(root, "flags"),
                            "require_explicit_package_overrides_for_builtin_materializations"));
    }
    g_autofree char *package = g_strndup(writer, strcspn(writer, "."));
    bool is = false;
    size_t index = 0;
    json_t *rule = NULL;
    json_array_foreach (json_object_get(root, "dispatch"), index, rule) {
        const json_t *order = json_object_get(rule, "search_order");
        bool is_for_dbt = g_strcmp0(mb_json_text(rule, "macro_namespace"), "dbt") == 0;
        for (size_t i = 0; is_for_dbt && i < json_array_size(order); i++) {
            is |= g_strcmp0(json_string_value(json_array_get(order, i)), package) == 0;
        }
    }
    return is;
}

/* A macro for some other strategy has no say in it. */
static const char *find_own_writer(const MbDbtSetup *setup, const MbDbtModel *dbt)
{
    const char *strategy = dbt->strategy != NULL ? dbt->strategy : "default";
    g_autofree char *of_strategy =
        g_strdelimit(g_strconcat("get_incremental_", strategy, "_sql", NULL), "+", '_');
    size_t index = 0;
    json_t *writer = NULL;
    json_array_foreach (json_object_get(setup->digest, "writers"), index, writer) {
        const char *name = json_string_value(writer);
        if (name != NULL && is_in_force(setup, name) &&
            (strstr(name, "get_incremental_") == NULL || strstr(name, of_strategy))) {
            return name;
        }
    }
    return NULL;
}

static char *why_not_written(const MbProject *project, const MbNode *node)
{
    const MbDbtModel *dbt = node->settings.model.dbt;
    const char *writer = find_own_writer(mb_dbt_setup(project), dbt);
    if (writer != NULL) {
        return g_strdup_printf("the project's macro %s decides how dbt writes it", writer);
    }
    json_t *key = json_object_get(config_of(node), "unique_key");
    if ((dbt->is_classic || dbt->only_merges) && key != NULL &&
        !mb_dbt_are_columns((MbValue){.json = key})) {
        return g_strdup("its unique_key is not a column or a list of columns");
    }
    bool has_predicates = json_object_get(config_of(node), "incremental_predicates") != NULL ||
                          json_object_get(config_of(node), "predicates") != NULL;
    if (!dbt->is_classic && (has_predicates || dbt->keeps_old_values)) {
        return g_strdup_printf("only dbt applies its %s", has_predicates
                                                              ? "incremental_predicates"
                                                              : "choice of columns to merge");
    }
    if (!dbt->is_classic && mb_dbt_node(node)->reads_this) {
        return g_strdup("it reads its own table");
    }
    return NULL;
}

/* Without a strategy, most adapters replace rows by their key. */
static bool keeps_old_values(const MbProject *project, const MbNode *node)
{
    static const char *const appending[] = {"spark", "trino", NULL};
    const char *strategy = node->settings.model.dbt->strategy;
    const char *adapter = project->dbt->adapter;
    bool appends = strategy != NULL ? g_str_equal(strategy, "append")
                                    : adapter != NULL && g_strv_contains(appending, adapter);
    return appends || json_object_get(config_of(node), "merge_update_columns") != NULL ||
           json_object_get(config_of(node), "merge_exclude_columns") != NULL;
}

void mb_dbt_judge_direct(const MbProject *project, MbNode *node)
{
    MbDbtModel *dbt = node->settings.model.dbt;
    dbt->keeps_old_values = keeps_old_values(project, node);
    dbt->compile_refusal = why_not_compiled(node);
    dbt->direct_refusal = dbt->compile_refusal != NULL ? g_strdup(dbt->compile_refusal)
                                                       : why_not_written(project, node);
}
