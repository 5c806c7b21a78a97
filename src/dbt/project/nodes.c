/* Makes a node of the graph from each node in the manifest's digest. */
#include "dbt/project/manifest/manifest.h"
#include "stages.h"

#include "mbplan/base/json.h"
#include "mbplan/time/parse.h"

#include <string.h>

/* Reads one part of a relation's name, and steps over the dot after it. */
static char *read_name_part(const char **at, bool *is_quoted)
{
    GString *part = g_string_new(NULL);
    const char *next = *at;
    char quote = *next;
    *is_quoted = quote == '"' || quote == '`';
    for (next += *is_quoted; *is_quoted && *next != '\0'; next++) {
        if (*next == quote && *++next != quote) {
            break;
        }
        g_string_append_c(part, *next);
    }
    size_t rest = strcspn(next, ".");
    g_string_append_len(part, next, (gssize)rest);
    *at = next + rest + (next[rest] == '.');
    return g_string_free(part, FALSE);
}

/* relation_name is what dbt puts in SQL, so it has every alias, naming macro and quoting rule. */
static void read_relation(MbNode *node, MbTargetTraits traits)
{
    MbDbtNode *dbt = mb_dbt_node(node);
    MbRelation *relation = &node->settings.model.table.relation;
    const char *text = dbt->model.relation_name;
    while (text != NULL && *text != '\0') {
        bool is_quoted = false;
        g_autofree char *part = read_name_part(&text, &is_quoted);
        relation->is_quoted.database = relation->is_quoted.schema;
        relation->is_quoted.schema = relation->is_quoted.name;
        relation->is_quoted.name = is_quoted;
        g_free(relation->database);
        relation->database = relation->schema;
        relation->schema = relation->name;
        relation->name =
            traits.folds_down && !is_quoted ? g_ascii_strdown(part, -1) : g_strdup(part);
    }
    if (traits.has_one_database) {
        g_clear_pointer(&relation->database, g_free);
    }
    if (relation->name == NULL) {
        relation->name = g_strdup(node->name);
    }
}

/* dbt reads `begin` as UTC, and drops an offset without converting. */
static json_t *without_offset(json_t *begin)
{
    const size_t date_length = strlen("2025-03-01");
    const char *text = json_string_value(begin);
    if (text == NULL || strlen(text) <= date_length || text[4] != '-') {
        return json_incref(begin);
    }
    return json_stringn(text, date_length + strcspn(text + date_length, "Z+-"));
}

static void read_begin_and_lookback(MbDbtModel *model, const json_t *settings)
{
    json_auto_t *begin = without_offset(json_object_get(settings, "begin"));
    if (!json_is_string(begin) ||
        !mb_time_parse_absolute(json_string_value(begin), mb_zone_utc(), &model->begin, NULL)) {
        model->begin = MB_TIME_MIN;
    }
    const json_t *lookback = json_object_get(settings, "lookback");
    model->lookback =
        json_is_number(lookback) ? (int)CLAMP(json_number_value(lookback), 0, G_MAXINT) : 1;
}

static bool add_setting(MbNode *node, const char *key, MbValue value, const MbConfig *config,
                        GError **error)
{
    /* These do not decide which batches there are, so what mbplan cannot read is left to dbt. */
    static const char *const optional[] = {"tags",
                                           "on_schema_change",
                                           "partition_by",
                                           "cluster_by",
                                           "unique_key",
                                           "loaded_at_field",
                                           "require_partition_filter",
                                           "partition_expiration_days",
                                           "hours_to_expiration",
                                           "kms_key_name",
                                           NULL};
    static const char *const columns[] = {"event_time", "unique_key", "loaded_at_field", NULL};
    if (mb_setting_find(key) == NULL || g_str_has_suffix(key, "_hook")) {
        return true;
    }
    if (g_strv_contains(columns, key) && !mb_dbt_are_columns(value)) {
        if (strcmp(key, "event_time") == 0) {
            node->time_expression = json_is_string(value.json) ? json_string_value(value.json) : "";
        }
        return true;
    }
    json_auto_t *begin = strcmp(key, "begin") == 0 ? without_offset(value.json) : NULL;
    value.json = begin != NULL ? begin : value.json;
    MbLayer *layer =
        mb_dbt_decides(node->settings.model.dbt, key) ? mb_dbt_node(node)->decided : node->stated;
    MbSettingContext quiet = config->context;
    quiet.warnings = NULL;
    bool is_optional = g_strv_contains(optional, key);
    return mb_layer_add(layer, key, value, MB_IN_DBT_CONFIG, &quiet, is_optional ? NULL : error) ||
           is_optional;
}

/* Goes on after an error, since readers of the table still need its event time. */
static void read_settings(MbNode *node, const json_t *json, const MbConfig *config)
{
    g_autoptr(GError) error = NULL;
    MbValue settings = {json_object_get(json, "config"), node->place, node->place, NULL, NULL};
    mb_value_foreach_key (settings, key) {
        (void)add_setting(node, key, mb_value_member(settings, key), config,
                          error == NULL ? &error : NULL);
    }
    settings.json = json_object_get(json, "meta");
    if (error == NULL) {
        (void)mb_layer_add_all(node->stated, settings, "meta.mbplan",
                               node->is_source ? MB_IN_SOURCE : MB_IN_PROJECT, &config->context,
                               &error);
    }
    mb_dbt_node(node)->setting_error = error != NULL ? g_strdup(error->message) : NULL;
}

static GStrv read_texts(const json_t *list)
{
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_is_string(json_array_get(list, i))) {
            g_strv_builder_add(texts, json_string_value(json_array_get(list, i)));
        }
    }
    return g_strv_builder_end(texts);
}

static void read_materialization(MbDbtModel *model, const json_t *config)
{
    static const char *const words[] = {
        [MB_STORED_AS_TABLE] = "table",
        [MB_STORED_AS_MATERIALIZED_VIEW] = "materialized_view",
        [MB_STORED_AS_VIEW] = "view",
        [MB_STORED_NOWHERE] = "ephemeral",
    };
    const char *word = mb_json_text(config, "materialized");
    model->materialized = word != NULL ? word : "source";
    for (size_t i = MB_STORED_AS_TABLE; i < G_N_ELEMENTS(words); i++) {
        model->stored_as = g_strcmp0(word, words[i]) == 0 ? (MbStoredAs)i : model->stored_as;
    }
    /* What cannot be selected cannot be rebuilt. An ephemeral model never has to be. */
    if (model->selector == NULL && model->stored_as != MB_STORED_NOWHERE) {
        model->stored_as = MB_STORED_OTHERWISE;
    }
}

/* Unless it is told, dbt runs batches side by side on the adapters that say they can. */
static void read_how_it_runs(MbDbtModel *model, const MbDbtProject *project, const json_t *config)
{
    const char *adapter = project->adapter;
    const json_t *concurrent = json_object_get(config, "concurrent_batches");
    model->is_v2 = project->is_v2;
    model->only_merges = mb_target_traits(adapter).only_merges;
    model->runs_in_order = concurrent != NULL
                               ? json_is_false(concurrent)
                               : model->only_merges || mb_target_traits(adapter).has_one_writer;
}

static bool add_node(MbProject *project, const json_t *json, GError **error)
{
    MbDbtSetup *setup = mb_dbt_setup(project);
    const char *id = mb_json_text(json, "id");
    const char *key = mb_json_text(json, "key");
    const char *name = mb_json_text(json, "name");
    const char *file = mb_json_text(json, "file");
    MbPlace place = {.file = file != NULL ? file : setup->manifest_shown};
    MbNode *node = mb_graph_add(project->graph, key, name != NULL && name[0] != '\0' ? name : key,
                                g_str_has_prefix(id, "source."), place, error);
    if (node == NULL) {
        g_prefix_error(error, "dbt did not write this manifest; run `dbt parse`: ");
        return false;
    }
    const json_t *meta = json_object_get(json, "meta");
    MbDbtNode *dbt = g_new(MbDbtNode, 1);
    *dbt = (MbDbtNode){
        .model.unique_id = g_strdup(id),
        .model.meta = meta != NULL ? json_dumps(meta, JSON_ENCODE_ANY | JSON_SORT_KEYS) : NULL,
        .model.fqn = read_texts(json_object_get(json, "fqn")),
        .model.vars = read_texts(json_object_get(json, "vars")),
        .model.selector = g_strdup(mb_json_text(json, "selector")),
        .model.relation_name = g_strdup(mb_json_text(json, "relation")),
        .model.unparsed_refresh = setup->unparsed_refresh,
        .model.strategy = mb_json_text(json_object_get(json, "config"), "incremental_strategy"),
        .model.is_direct = setup->direct,
        .model.is_classic = mb_manifest_is_incremental(json) && !mb_manifest_is_microbatch(json),
        .json = json,
        .decided = mb_layer_new(),
        .is_microbatch = !node->is_source && mb_manifest_is_microbatch(json),
        .is_disabled = json_is_true(json_object_get(json, "disabled")),
    };
    g_ptr_array_add(setup->nodes, dbt);
    dbt->model.is_of_root_project =
        g_strcmp0(dbt->model.fqn[0], mb_json_text(setup->digest, "project")) == 0;
    node->settings.model.dbt = &dbt->model;
    node->settings.model.sql_hash = g_strdup(mb_json_text(json, "checksum"));
    MbTargetTraits traits = mb_target_traits(project->target.type);
    node->settings.model.table.dbt_session = traits.has_dbt_session_zone ? &setup->session : NULL;
    node->settings.model.table.machine_zone = setup->machine_zone;
    read_relation(node, traits);
    read_begin_and_lookback(&dbt->model, json_object_get(json, "config"));
    read_materialization(&dbt->model, json_object_get(json, "config"));
    read_how_it_runs(&dbt->model, &setup->project, json_object_get(json, "config"));
    read_settings(node, json, project->config);
    return true;
}

/* Leaves the SQL to dbt if mbplan could not filter a table. */
static void check_tables_named(MbNode *node, const MbGraph *graph)
{
    if (node->time_expression != NULL) {
        mb_dbt_refuse_sql(node, "its event_time is not a column's name");
    }
    mb_foreach (const MbDependency, named, node->dependencies) {
        const MbNode *parent = g_hash_table_lookup(graph->by_key, named->key);
        if (named->is_filtered && parent->time_expression != NULL) {
            mb_dbt_refuse_sql(node, "the event_time of '%s' is not a column's name", parent->key);
        }
    }
}

/* A node has the same index in the graph as in `digest_nodes`. */
static void add_dependencies(const MbProject *project, const json_t *digest_nodes, guint index)
{
    MbNode *node = project->graph->all_nodes->pdata[index];
    const json_t *json = json_array_get(digest_nodes, index);
    const json_t *indexes = json_object_get(json, "parents");
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        size_t parent_index = (size_t)json_integer_value(json_array_get(indexes, i));
        const MbNode *parent = project->graph->all_nodes->pdata[parent_index];
        MbDependency named = {parent->key, parent->is_source, true, node->place, {0}};
        g_array_append_val(node->dependencies, named);
        g_ptr_array_add(parents, json_array_get(digest_nodes, parent_index));
    }
    if (mb_manifest_is_incremental(json)) {
        mb_dbt_code_read(project, node, json, parents);
        check_tables_named(node, project->graph);
        mb_dbt_judge_direct(project, node);
    } else if (mb_dbt_node(node)->model.stored_as == MB_STORED_NOWHERE) {
        mb_dbt_code_read(project, node, json, parents);
    }
}

/* mbplan.yml may also track tables that dbt knows nothing of. */
static bool add_tracked_models(MbGraph *graph, const MbConfig *config, GError **error)
{
    MbValue models = mb_config_section(config, "models");
    mb_value_foreach_key (models, name) {
        MbPlace place = mb_value_member(models, name).key_place;
        const MbLayer *layer = g_hash_table_lookup(config->of_project.models, name);
        if (mb_graph_model(graph, name) != NULL) {
            continue;
        }
        if (mb_layer_find(layer, "batch_size") == NULL) {
            g_autofree const char **names = mb_graph_keys(graph, false);
            return mb_fail_unknown(error, place, "model", name, names);
        }
        if (mb_graph_add(graph, name, name, false, place, error) == NULL) {
            return false;
        }
    }
    return true;
}

bool mb_dbt_read_nodes(MbProject *project, GError **error)
{
    const json_t *nodes = json_object_get(mb_dbt_setup(project)->digest, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        if (!add_node(project, json_array_get(nodes, i), error)) {
            return false;
        }
    }
    for (guint i = 0; i < json_array_size(nodes); i++) {
        add_dependencies(project, nodes, i);
    }
    mb_dbt_write_ephemeral_queries(project->graph);
    return add_tracked_models(project->graph, project->config, error);
}
