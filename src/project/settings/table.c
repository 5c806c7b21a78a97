#include "mbplan/project/settings.h"

#include "readers.h"

#include "mbplan/project/gates.h"

#include <string.h>

#define FIELD(member) offsetof(MbSettings, member)
#define STORAGE(member) FIELD(model.table.storage.member)

/* `timezone` comes first, because times are read in it. */
const MbSetting mb_setting_table[] = {
    {"timezone", mb_read_zone, FIELD(model.grid.zone), 0},
    {"week_start", mb_read_weekday, FIELD(model.grid.week_start), 0},
    {"batch_size", mb_read_batch_size, FIELD(model.grid.size), 0},
    {"begin", mb_read_time, FIELD(model.begin), 0},
    {"end", mb_read_time, FIELD(model.end), 0},
    {"frozen_before", mb_read_time, FIELD(model.frozen_before), 0},
    {"lookback", mb_read_count, FIELD(model.lookback), 0},
    {"grace", mb_read_period, FIELD(model.grace), 0},
    {"complete_only", mb_read_flag, FIELD(model.complete_only), 0},
    {"catchup", mb_read_flag, FIELD(model.catchup), 0},
    {"expect_rows", mb_read_flag, FIELD(model.expect_rows), 0},
    {"rebuild_on_change", mb_read_flag, FIELD(model.rebuild_on_change), 0},
    {"observe", mb_read_flag, FIELD(model.observe), 0},

    {"event_time", mb_read_identifier, FIELD(model.table.event_time), MB_SETTING_ON_SOURCES},
    {"event_time_type", mb_read_time_type, FIELD(model.table.event_time_type),
     MB_SETTING_ON_SOURCES},
    {"event_time_zone", mb_read_zone, FIELD(model.table.event_time_zone), MB_SETTING_ON_SOURCES},
    {"on_shrink", mb_read_on_shrink, FIELD(model.table.on_shrink), MB_SETTING_ON_SOURCES},
    {"loaded_at_field", mb_read_identifier, FIELD(model.table.loaded_at_field),
     MB_SETTING_ON_SOURCES},
    {"checksum", mb_read_flag, FIELD(model.table.checksum), MB_SETTING_ON_SOURCES},
    {"database", mb_read_identifier, FIELD(model.table.relation.database), MB_SETTING_ON_SOURCES},
    {"schema", mb_read_identifier, FIELD(model.table.relation.schema), MB_SETTING_ON_SOURCES},
    {"alias", mb_read_identifier, FIELD(model.table.relation.name), MB_SETTING_ON_SOURCES},
    {"enabled", mb_read_flag, FIELD(enabled), MB_SETTING_ON_SOURCES},
    {"tags", mb_read_tags, FIELD(model.tags), MB_SETTING_ON_SOURCES | MB_SETTING_ACCUMULATES},

    {"materialized", mb_read_word, FIELD(materialized), 0},
    {"incremental_strategy", mb_read_word, FIELD(incremental_strategy), 0},
    {"concurrent_batches", mb_read_flag, FIELD(model.concurrent_batches), 0},
    {"coalesce", mb_read_positive_count, FIELD(model.coalesce), 0},
    {"retries", mb_read_count, FIELD(model.retries), 0},
    {"batch_timeout", mb_read_timeout, FIELD(model.batch_timeout), 0},
    {"block_creation", mb_read_flag, FIELD(model.block_creation), 0},
    {"full_refresh", mb_read_refresh, FIELD(model.full_refresh), 0},
    {"on_schema_change", mb_read_schema_change, FIELD(model.on_schema_change), 0},
    {"pre_hook", mb_read_hooks, FIELD(pre_hooks), MB_SETTING_VERBATIM},
    {"post_hook", mb_read_hooks, FIELD(post_hooks), MB_SETTING_VERBATIM},
    {"partition_by", mb_read_partitioning, FIELD(model), 0},
    {"cluster_by", mb_read_identifiers, FIELD(model.cluster_by), 0},
    {"partition_column", mb_read_identifier, STORAGE(partition_column), MB_SETTING_ON_SOURCES},
    {"partition_within", mb_read_following, FIELD(model.table.storage), MB_SETTING_ON_SOURCES},
    {"require_partition_filter", mb_read_flag, STORAGE(planned.requires_filter), 0},
    {"partition_expiration_days", mb_read_days, STORAGE(planned.partition_millis), 0},
    {"hours_to_expiration", mb_read_hours, STORAGE(table_millis), 0},
    {"kms_key_name", mb_read_text, STORAGE(planned.kms_key), 0},

    {"audits", mb_read_audits, FIELD(model.audits), MB_SETTING_VERBATIM},
    {"wait_for", mb_read_conditions, FIELD(model.conditions), MB_SETTING_VERBATIM},
    {"wait_timeout", mb_read_period, FIELD(model.wait_timeout), 0},
    {"calendar", mb_read_calendar, FIELD(model.calendar), 0},
    {"low_volume", mb_read_share, FIELD(model.low_volume), 0},

    {"reconcile", mb_read_reconcile, FIELD(model.reconcile_rows), 0},
    {"verify_window", mb_read_verify_window, FIELD(model), 0},
    {"unique_key", mb_read_identifiers, FIELD(model.unique_key), 0},
    {"diff_ignore", mb_read_identifiers, FIELD(model.diff_ignore), 0},
    {"reads", mb_read_margins, FIELD(reads), 0},
    {"depends_on", mb_read_mentions, FIELD(depends_on), 0},
    {"command", mb_read_command, FIELD(model.command), MB_SETTING_VERBATIM},
    {0},
};

static const char *const other_spellings[][2] = {
    {"pre-hook", "pre_hook"}, {"post-hook", "post_hook"}, {"identifier", "alias"},
    {"dataset", "schema"},    {"project", "database"},    {"catalog", "database"},
};

/* Every model asks for dozens of settings by name, and most names differ in their first letter. */
static bool is_named(const char *known, const char *name)
{
    return known[0] == name[0] && strcmp(known, name) == 0;
}

const MbSetting *mb_setting_find(const char *name)
{
    name += name[0] == '+';
    for (size_t i = 0; i < G_N_ELEMENTS(other_spellings); i++) {
        name = is_named(other_spellings[i][0], name) ? other_spellings[i][1] : name;
    }
    for (const MbSetting *setting = mb_setting_table; setting->name != NULL; setting++) {
        if (is_named(setting->name, name)) {
            return setting;
        }
    }
    return NULL;
}

const char **mb_setting_names(void)
{
    const size_t count = G_N_ELEMENTS(mb_setting_table) - 1;
    const char **names = g_new0(const char *, count + 2);
    for (size_t i = 0; i < count; i++) {
        names[i] = mb_setting_table[i].name;
    }
    names[count] = "identifier"; /* Sources know `alias` by this name. */
    return names;
}

static void clear_mention(void *element)
{
    g_free(((MbMention *)element)->name);
}

void mb_settings_init(MbSettings *settings)
{
    *settings = (MbSettings){
        .model.grid = {.zone = mb_zone_utc(), .week_start = G_DATE_MONDAY},
        .model.begin = MB_TIME_MIN,
        .model.end = MB_TIME_MAX,
        .model.frozen_before = MB_TIME_MIN,
        .model.lookback = 1,
        .model.grace = {0, MB_UNIT_HOUR},
        .model.concurrent_batches = true,
        .model.coalesce = 1,
        .model.retries = 2,
        .model.tags = g_new0(char *, 1),
        .model.command = g_new0(char *, 1),
        .model.cluster_by = g_new0(char *, 1),
        .model.unique_key = g_new0(char *, 1),
        .model.diff_ignore = g_new0(char *, 1),
        .model.audits = mb_audits_new(),
        .model.conditions = mb_conditions_new(),
        .model.wait_timeout = {1, MB_UNIT_DAY},
        .enabled = true,
        .reads = mb_array_new(sizeof(MbMention), clear_mention),
        .depends_on = mb_array_new(sizeof(MbMention), clear_mention),
        .pre_hooks = g_ptr_array_new_with_free_func((GDestroyNotify)mb_parsed_sql_free),
        .post_hooks = g_ptr_array_new_with_free_func((GDestroyNotify)mb_parsed_sql_free),
    };
}

void mb_settings_clear(MbSettings *settings)
{
    MbModel *model = &settings->model;
    mb_relation_clear(&model->table.relation);
    g_free(model->table.event_time);
    g_free(model->table.loaded_at_field);
    mb_storage_clear(&model->table.storage);
    g_free(model->partition_by.field);
    g_free(model->partition_by.data_type);
    g_free(model->partition_by.granularity);
    g_strfreev(model->tags);
    g_strfreev(model->command);
    g_strfreev(model->cluster_by);
    g_strfreev(model->unique_key);
    g_strfreev(model->diff_ignore);
    g_array_unref(model->audits);
    g_array_unref(model->conditions);
    g_clear_pointer(&model->calendar.holidays, g_array_unref);
    g_free(settings->materialized);
    g_free(settings->incremental_strategy);
    g_array_unref(settings->reads);
    g_array_unref(settings->depends_on);
    g_ptr_array_unref(settings->pre_hooks);
    g_ptr_array_unref(settings->post_hooks);
}
