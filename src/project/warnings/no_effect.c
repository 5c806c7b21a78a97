/* Warns of settings that have no effect on the target's engine, or on the table that has them. */
#include "project/stages.h"

#include "mbplan/project/gates.h"

/* Says why a setting has no effect on `node`, as a clause; NULL if it has one. */
typedef const char *Rule(const MbNode *node, const MbTargetTraits *engine);

static const MbModel *model_of(const MbNode *node)
{
    return &node->settings.model;
}

/* Whatever dbt builds or names goes by dbt's own config, and through dbt's own connection. */
static bool is_dbts(const MbNode *node)
{
    return model_of(node)->dbt != NULL;
}

static const char *needs_sql(const MbNode *node, const MbTargetTraits *engine)
{
    (void)engine;
    return !is_dbts(node) && node->sql == NULL ? "the model has no SQL for mbplan to run" : NULL;
}

static bool is_built_by_sql(const MbNode *node)
{
    return node->is_batched && node->sql != NULL && !is_dbts(node);
}

static bool is_among(const char *word, const char *const *words)
{
    g_autofree char *lower = word != NULL ? g_ascii_strdown(word, -1) : NULL;
    return lower == NULL || g_strv_contains(words, lower);
}

static const char *needs_partitions(const MbNode *node, const MbTargetTraits *engine)
{
    static const char *const types[] = {"date", "datetime", "timestamp", NULL};
    static const char *const units[] = {"hour", "day", "month", "year", NULL};
    const MbPartitioning *by = &model_of(node)->partition_by;
    if (!is_built_by_sql(node) || engine->type == NULL) {
        return needs_sql(node, engine);
    }
    if (engine->partitions == MB_PARTITIONS_NEVER) {
        return "mbplan does not partition tables on this engine";
    }
    bool is_by_time = is_among(by->data_type, types) && is_among(by->granularity, units);
    return engine->partitions == MB_PARTITIONS_BY_TIME && !is_by_time
               ? "mbplan partitions only by the hour, day, month or year of a date or time"
               : NULL;
}

static const char *needs_clusters(const MbNode *node, const MbTargetTraits *engine)
{
    return is_built_by_sql(node) && engine->type != NULL && !engine->clusters
               ? "mbplan does not cluster tables on this engine"
               : needs_sql(node, engine);
}

static const char *needs_layouts(const MbNode *node, const MbTargetTraits *engine)
{
    (void)node;
    return engine->type != NULL && engine->partitions != MB_PARTITIONS_BY_TIME
               ? "only BigQuery's tables take it"
               : NULL;
}

static const char *needs_table_options(const MbNode *node, const MbTargetTraits *engine)
{
    return is_built_by_sql(node) ? needs_layouts(node, engine) : needs_sql(node, engine);
}

static const char *needs_partition_options(const MbNode *node, const MbTargetTraits *engine)
{
    const char *reason = needs_table_options(node, engine);
    return reason == NULL && is_built_by_sql(node) &&
                   model_of(node)->table.storage.planned.partition_column == NULL
               ? "it has no partition_by of a date or time"
               : reason;
}

static const char *needs_databases(const MbNode *node, const MbTargetTraits *engine)
{
    return !is_dbts(node) && engine->has_no_databases ? "this engine names only schemas" : NULL;
}

static const char *needs_connection(const MbNode *node, const MbTargetTraits *engine)
{
    return is_built_by_sql(node) && engine->has_no_driver
               ? "mbplan only writes scripts for this engine"
               : NULL;
}

static const char *needs_writers(const MbNode *node, const MbTargetTraits *engine)
{
    if (!model_of(node)->concurrent_batches) {
        return NULL;
    }
    return is_built_by_sql(node) && engine->has_one_writer
               ? "this engine takes one writer at a time"
               : needs_connection(node, engine);
}

static const char *needs_independent_batches(const MbNode *node, const MbTargetTraits *engine)
{
    (void)engine;
    return model_of(node)->reads_this && model_of(node)->coalesce > 1 && !is_dbts(node)
               ? "the model reads `this`"
               : NULL;
}

static const char *needs_event_time(const MbNode *node, const MbTargetTraits *engine)
{
    (void)engine;
    return model_of(node)->table.event_time == NULL ? "there is no event_time" : NULL;
}

static bool is_only_dbts(const MbNode *node)
{
    bool is_only = is_dbts(node);
    mb_foreach_ptr (const MbNode, reader, node->readers) {
        is_only &= is_dbts(reader);
    }
    return is_only;
}

static const char *needs_plain_timestamp(const MbNode *node, const MbTargetTraits *engine)
{
    MbTimeType type = model_of(node)->table.event_time_type;
    if (model_of(node)->table.dbt_session != NULL) {
        return needs_event_time(node, engine);
    }
    if (is_only_dbts(node)) {
        return "only dbt builds from it, and dbt takes its times as UTC";
    }
    return type != MB_TIME_TYPE_UNKNOWN && type != MB_TIME_TYPE_TIMESTAMP
               ? "the event_time_type is not timestamp"
               : needs_event_time(node, engine);
}

static const char *needs_counts(const MbNode *node, const MbTargetTraits *engine)
{
    const char *reason = needs_connection(node, engine);
    return reason != NULL ? reason : needs_event_time(node, engine);
}

/* For a setting that dbt has a use for too. */
static const char *needs_counts_or_dbt(const MbNode *node, const MbTargetTraits *engine)
{
    return is_dbts(node) ? NULL : needs_counts(node, engine);
}

/* A model's on_shrink is about its inputs, so only a source needs an event time of its own. */
static const char *needs_source_time(const MbNode *node, const MbTargetTraits *engine)
{
    return node->is_source ? needs_event_time(node, engine) : needs_connection(node, engine);
}

static const char *needs_building(const MbNode *node, const MbTargetTraits *engine)
{
    const MbModel *model = model_of(node);
    if (!mb_model_can_wait(model)) {
        return "mbplan does not decide when it is built";
    }
    bool has_effect = false;
    mb_foreach (const MbCondition, condition, model->conditions) {
        has_effect |= condition->kind != MB_CONDITION_INPUTS;
    }
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        has_effect |= mb_input_is_awaited(input);
    }
    return has_effect ? needs_connection(node, engine) : "it reads no source with an event_time";
}

static const char *needs_four_alike(const MbNode *node, const MbTargetTraits *engine)
{
    (void)engine;
    return model_of(node)->grid.size.unit >= MB_UNIT_MONTH
               ? "eight weeks do not hold four of its batches"
               : NULL;
}

static const struct {
    const char *setting;
    Rule *rule;
} rules[] = {
    {"database", needs_databases},
    {"partition_by", needs_partitions},
    {"cluster_by", needs_clusters},
    {"partition_column", needs_layouts},
    {"partition_within", needs_layouts},
    {"require_partition_filter", needs_partition_options},
    {"partition_expiration_days", needs_partition_options},
    {"hours_to_expiration", needs_table_options},
    {"kms_key_name", needs_table_options},
    {"concurrent_batches", needs_writers},
    {"coalesce", needs_independent_batches},
    {"retries", needs_connection},
    {"batch_timeout", needs_connection},
    {"pre_hook", needs_sql},
    {"post_hook", needs_sql},
    {"on_schema_change", needs_sql},
    {"event_time_type", needs_event_time},
    {"event_time_zone", needs_plain_timestamp},
    {"on_shrink", needs_source_time},
    {"observe", needs_counts},
    {"checksum", needs_counts},
    {"reconcile", needs_counts},
    {"verify_window", needs_counts},
    {"unique_key", needs_counts_or_dbt},
    {"diff_ignore", needs_counts},
    {"audits", needs_event_time},
    {"wait_for", needs_building},
    {"low_volume", needs_four_alike},
};

/* One place in a file that states a setting, perhaps for many tables. */
typedef struct {
    MbPlace place;
    const MbNode *first;
    guint tables;
    const char *reason; /* NULL once it has an effect on one of them. */
} Statement;

/* A value that switches something off asks for nothing. */
static const MbStated *find_request(const MbNode *node, const MbSetting *setting)
{
    bool applies = node->is_batched || (setting->flags & MB_SETTING_ON_SOURCES) != 0;
    const MbStated *stated = applies ? mb_layer_find_setting(node->stated, setting) : NULL;
    return stated != NULL && !json_is_false(stated->value.json) && mb_value_count(stated->value) > 0
               ? stated
               : NULL;
}

/* The tables that share a statement share its value, which tells two on one line apart. A manifest
 * has no lines, so there each node's is its own. */
static char *identify(const MbNode *node, const MbStated *stated)
{
    MbPlace place = stated->value.key_place;
    return place.line > 0
               ? g_strdup_printf("%s:%d %p", place.file, place.line, (void *)stated->value.json)
               : g_strdup(node->key);
}

static GPtrArray *find_statements(const MbProject *project, const MbSetting *setting, Rule *rule)
{
    MbTargetTraits engine = mb_target_traits(project->target.type);
    GPtrArray *statements = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    mb_foreach_ptr (const MbNode, node, project->graph->nodes) {
        const MbStated *stated = find_request(node, setting);
        if (stated == NULL) {
            continue;
        }
        g_autofree char *id = identify(node, stated);
        const char *reason = rule(node, &engine);
        Statement *statement = g_hash_table_lookup(by_id, id);
        if (statement == NULL) {
            statement = g_new(Statement, 1);
            *statement = (Statement){stated->value.key_place, node, 0, reason};
            g_ptr_array_add(statements, statement);
            g_hash_table_insert(by_id, g_steal_pointer(&id), statement);
        }
        statement->tables++;
        statement->reason = reason != NULL ? statement->reason : NULL;
    }
    return statements;
}

static void warn_of_setting(const MbProject *project, const char *name, Rule *rule)
{
    g_autoptr(GPtrArray) statements = find_statements(project, mb_setting_find(name), rule);
    mb_foreach_ptr (const Statement, statement, statements) {
        if (statement->reason != NULL) {
            mb_warn_at(project->warnings, statement->place, "%s has no effect on '%s'%s, since %s",
                       name, statement->first->key, statement->tables > 1 ? " and others" : "",
                       statement->reason);
        }
    }
}

/* dbt runs side by side on any engine, and so do commands unless they could lock each other out. */
static void warn_of_threads(const MbProject *project)
{
    bool is_idle = project->dbt == NULL && project->target.threads > 1 &&
                   mb_target_traits(project->target.type).has_one_writer;
    mb_foreach_ptr (const MbModel, model, project->models) {
        is_idle &= model->command[0] == NULL || mb_target_traits(project->target.type).locks_file;
    }
    if (is_idle) {
        MbValue targets = mb_config_section(project->config, "targets");
        MbValue stated = mb_value_member(mb_value_member(targets, project->target.name), "threads");
        mb_warn_at(project->warnings, stated.key_place,
                   "threads has no effect on a run, since this engine takes one writer at a time");
    }
}

void mb_project_warn_of_no_effect(const MbProject *project)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        warn_of_setting(project, rules[i].setting, rules[i].rule);
    }
    warn_of_threads(project);
}
