#include "readers.h"

#include "mbplan/base/limits.h"
#include "mbplan/time/parse.h"

#include <string.h>

#define LONGEST (MB_DAY * 366 * 100)

static char *text_of(const MbSettingInput *input, GError **error)
{
    return mb_value_text(input->value, input->name, error);
}

/* Puts the setting's place in front of an error from src/time, and returns false. */
static bool prefix_place(const MbSettingInput *input, GError **error)
{
    g_autofree char *where = mb_place_describe(input->value.place);
    g_prefix_error(error, "%s: %s: ", where, input->name);
    return false;
}

bool mb_read_flag(const MbSettingInput *input, void *field, GError **error)
{
    return mb_value_flag(input->value, input->name, field, error);
}

bool mb_read_count(const MbSettingInput *input, void *field, GError **error)
{
    return mb_value_integer(input->value, input->name, 0, MB_MAX_PLAN_BATCHES, field, error);
}

bool mb_read_positive_count(const MbSettingInput *input, void *field, GError **error)
{
    return mb_value_integer(input->value, input->name, 1, MB_MAX_PLAN_BATCHES, field, error);
}

bool mb_read_word(const MbSettingInput *input, void *field, GError **error)
{
    g_autofree char *text = text_of(input, error);
    return text != NULL && (*(char **)field = g_ascii_strdown(g_strstrip(text), -1)) != NULL;
}

/* dbt pastes names into SQL, so its users quote the odd ones. Here the dialect does that. */
bool mb_read_identifier(const MbSettingInput *input, void *field, GError **error)
{
    g_autofree char *text = text_of(input, error);
    if (text == NULL) {
        return false;
    }
    size_t length = strlen(text);
    char quote = text[0];
    bool is_quoted = (quote == '"' || quote == '`') && length > 2 &&
                     strchr(text + 1, quote) == text + length - 1;
    *(char **)field = is_quoted ? g_strndup(text + 1, length - 2) : g_steal_pointer(&text);
    return true;
}

bool mb_read_text(const MbSettingInput *input, void *field, GError **error)
{
    return (*(char **)field = text_of(input, error)) != NULL;
}

/* Adds one value, or a list of them, to `list`. */
static bool append_each(const MbSettingInput *input, MbSettingReader *read, GStrv *list,
                        GError **error)
{
    size_t had = g_strv_length(*list);
    size_t count = mb_value_count(input->value);
    *list = g_renew(char *, *list, had + count + 1);
    memset(*list + had, 0, (count + 1) * sizeof **list);
    for (size_t i = 0; i < count; i++) {
        MbSettingInput item = mb_setting_part(input, mb_value_nth(input->value, i), input->name);
        if (!read(&item, *list + had + i, error)) {
            return false;
        }
    }
    return true;
}

bool mb_read_identifiers(const MbSettingInput *input, void *field, GError **error)
{
    return append_each(input, mb_read_identifier, field, error);
}

bool mb_read_tags(const MbSettingInput *input, void *field, GError **error)
{
    return append_each(input, mb_read_text, field, error);
}

static bool read_argument(const MbSettingInput *input, void *field, GError **error)
{
    return (*(char **)field = mb_value_spell(input->value)) != NULL ||
           mb_value_reject(input->value, "each word of a command", "text", error);
}

bool mb_read_command(const MbSettingInput *input, void *field, GError **error)
{
    GStrv *argv = field;
    if (json_is_array(input->value.json)) {
        return append_each(input, read_argument, argv, error);
    }
    g_autofree char *script = text_of(input, error);
    if (script == NULL) {
        return false;
    }
    g_strfreev(*argv);
    *argv = g_strdupv((char *[]){(char *)"/bin/sh", (char *)"-c", script, NULL});
    return true;
}

bool mb_read_zone(const MbSettingInput *input, void *field, GError **error)
{
    g_autofree char *text = text_of(input, error);
    return text != NULL && ((*(const MbZone **)field = mb_zone_find(text, error)) != NULL ||
                            prefix_place(input, error));
}

/* Fills an enum whose values count up from `first`, in the order of `choices`. */
static bool read_enum(const MbSettingInput *input, const char *const *choices, int first,
                      int *field, GError **error)
{
    int index = 0;
    if (!mb_value_choice(input->value, input->name, choices, &index, error)) {
        return false;
    }
    *field = first + index;
    return true;
}

bool mb_read_batch_size(const MbSettingInput *input, void *field, GError **error)
{
    g_autofree char *text = text_of(input, error);
    return text != NULL && (mb_grid_parse_size(text, field, error) || prefix_place(input, error));
}

bool mb_read_period(const MbSettingInput *input, void *field, GError **error)
{
    g_autofree char *text = text_of(input, error);
    return text != NULL &&
           (mb_period_parse(strcmp(text, "0") == 0 ? "0 hours" : text, field, error) ||
            prefix_place(input, error));
}

bool mb_read_time(const MbSettingInput *input, void *field, GError **error)
{
    g_autofree char *text = text_of(input, error);
    return text != NULL && (mb_time_parse(text, input->zone, input->context->now, field, error) ||
                            prefix_place(input, error));
}

static bool is_word(MbValue value, const char *word)
{
    g_autofree char *text = mb_value_spell(value);
    return text != NULL && g_ascii_strcasecmp(text, word) == 0;
}

bool mb_read_timeout(const MbSettingInput *input, void *field, GError **error)
{
    if (is_word(input->value, "none") || is_word(input->value, "0")) {
        return true;
    }
    g_autofree char *text = NULL;
    if (!mb_read_word(input, &text, error)) {
        return false;
    }
    return mb_duration_parse(text, field) ||
           mb_value_reject(input->value, input->name,
                           "a length of time, such as '90 seconds' or '30 minutes'", error);
}

bool mb_read_time_type(const MbSettingInput *input, void *field, GError **error)
{
    static const char *const types[] = {"date",         "timestamp", "timestamptz", "epoch_seconds",
                                        "epoch_millis", "yyyymmdd",  NULL};
    return read_enum(input, types, MB_TIME_TYPE_DATE, field, error);
}

bool mb_read_refresh(const MbSettingInput *input, void *field, GError **error)
{
    bool always = false;
    if (!mb_read_flag(input, &always, error)) {
        return false;
    }
    *(MbRefresh *)field = always ? MB_REFRESH_ALWAYS : MB_REFRESH_NEVER;
    return true;
}

bool mb_read_schema_change(const MbSettingInput *input, void *field, GError **error)
{
    static const char *const policies[] = {"ignore", "fail", "append_new_columns",
                                           "sync_all_columns", NULL};
    return read_enum(input, policies, MB_SCHEMA_IGNORE, field, error);
}

bool mb_read_on_shrink(const MbSettingInput *input, void *field, GError **error)
{
    static const char *const policies[] = {"ask", "follow", "keep", NULL};
    return read_enum(input, policies, MB_ON_SHRINK_ASK, field, error);
}

bool mb_read_reconcile(const MbSettingInput *input, void *field, GError **error)
{
    *(bool *)field = is_word(input->value, "rows");
    return *(bool *)field || is_word(input->value, "none") || is_word(input->value, "false") ||
           mb_value_reject(input->value, input->name, "'rows' or 'none'", error);
}

bool mb_read_verify_window(const MbSettingInput *input, void *field, GError **error)
{
    MbModel *model = field;
    model->has_verify_window = !is_word(input->value, "everything");
    return !model->has_verify_window || mb_read_period(input, &model->verify_window, error);
}

/* Reads a member of the value, if it has one called `key`. */
static bool read_member(const MbSettingInput *input, const char *key, MbSettingReader *read,
                        void *field, GError **error)
{
    MbSettingInput member = mb_setting_part(input, mb_value_member(input->value, key), key);
    return mb_value_is_unset(member.value) || read(&member, field, error);
}

static bool read_partitioning(const MbSettingInput *input, MbPartitioning *partitioning,
                              GError **error)
{
    static const char *const keys[] = {"field", "data_type",       "granularity",
                                       "range", "copy_partitions", "time_ingestion_partitioning",
                                       NULL};
    MbValue value = input->value;
    if (json_is_object(value.json)) {
        return mb_value_check_keys(value, input->name, keys, error) &&
               read_member(input, "field", mb_read_identifier, &partitioning->field, error) &&
               read_member(input, "data_type", mb_read_word, &partitioning->data_type, error) &&
               read_member(input, "granularity", mb_read_word, &partitioning->granularity, error) &&
               (partitioning->field != NULL ||
                mb_fail_at(error, value.place, "partition_by has no column; add 'field'"));
    }
    if (mb_value_count(value) > 1 && input->context->warnings != NULL) {
        mb_warn_at(input->context->warnings, value.place,
                   "only the first column of partition_by is used");
    }
    MbSettingInput first = mb_setting_part(input, mb_value_nth(value, 0), input->name);
    return mb_value_count(value) == 0 || mb_read_identifier(&first, &partitioning->field, error);
}

static bool is_by_time(const MbPartitioning *by, MbPartitionUnit *unit)
{
    static const char *const types[] = {"date", "datetime", "timestamp", NULL};
    return by->field != NULL && (by->data_type == NULL || g_strv_contains(types, by->data_type)) &&
           (by->granularity == NULL || mb_partition_unit_parse(by->granularity, unit)) &&
           *unit != MB_PARTITION_BY_NUMBER;
}

bool mb_read_partitioning(const MbSettingInput *input, void *field, GError **error)
{
    MbModel *model = field;
    MbStorage *storage = &model->table.storage;
    const MbPartitioning *by = &model->partition_by;
    bool is_by_ingestion = false;
    if (!read_partitioning(input, &model->partition_by, error) ||
        !read_member(input, "time_ingestion_partitioning", mb_read_flag, &is_by_ingestion, error)) {
        return false;
    }
    if (is_by_time(by, &storage->planned.unit)) {
        storage->planned.partition_column =
            g_strdup(is_by_ingestion ? MB_PARTITION_TIME : by->field);
        storage->ingestion_field = is_by_ingestion ? g_strdup(by->field) : NULL;
    }
    return true;
}

bool mb_read_following(const MbSettingInput *input, void *field, GError **error)
{
    static const MbTime lengths[] = {[MB_UNIT_MINUTE] = MB_MINUTE,  [MB_UNIT_HOUR] = MB_HOUR,
                                     [MB_UNIT_DAY] = MB_DAY,        [MB_UNIT_WEEK] = 7 * MB_DAY,
                                     [MB_UNIT_MONTH] = 31 * MB_DAY, [MB_UNIT_QUARTER] = 92 * MB_DAY,
                                     [MB_UNIT_YEAR] = 366 * MB_DAY};
    MbStorage *storage = field;
    MbPeriod period = {0};
    if (is_word(input->value, "any")) {
        storage->following = MB_FOLLOWING_NOT;
        return true;
    }
    if (!mb_read_period(input, &period, NULL) || period.count > LONGEST / lengths[period.unit]) {
        return mb_value_reject(input->value, input->name,
                               "a length of time, such as '1 day', or 'any'", error);
    }
    storage->following = MB_FOLLOWING_WITHIN;
    storage->within = period.count * lengths[period.unit];
    return true;
}

/* It may have a fraction. -1 if it is none. */
static double number_of(MbValue value)
{
    g_autofree char *text = mb_value_spell(value);
    char *end = NULL;
    double number = text != NULL ? g_ascii_strtod(text, &end) : -1;
    return end != text && *end == '\0' ? number : -1;
}

bool mb_read_share(const MbSettingInput *input, void *field, GError **error)
{
    double share = *(double *)field = number_of(input->value);
    return (share >= 0 && share <= 1) ||
           mb_value_reject(input->value, input->name, "a share from 0 to 1, such as 0.5", error);
}

static bool read_millis(const MbSettingInput *input, MbTime unit, int64_t *millis, GError **error)
{
    double length = number_of(input->value) * (double)unit;
    if (!(length >= 0 && length <= (double)LONGEST)) {
        return mb_value_reject(input->value, input->name, "a number, up to 100 years", error);
    }
    *millis = (int64_t)(length / 1000);
    return true;
}

bool mb_read_days(const MbSettingInput *input, void *field, GError **error)
{
    return read_millis(input, MB_DAY, field, error);
}

bool mb_read_hours(const MbSettingInput *input, void *field, GError **error)
{
    return read_millis(input, MB_HOUR, field, error);
}

bool mb_read_hooks(const MbSettingInput *input, void *field, GError **error)
{
    static const char *const keys[] = {"sql", "transaction", "index", NULL};
    size_t filled_in = 0;
    for (size_t i = 0; i < mb_value_count(input->value); i++) {
        MbValue hook = mb_value_nth(input->value, i);
        if (json_is_object(hook.json)) {
            if (!mb_value_check_keys(hook, input->name, keys, error)) {
                return false;
            }
            hook = mb_value_member(hook, "sql");
        }
        if (!json_is_string(hook.json)) {
            return mb_value_reject(hook, input->name, "SQL in a string", error);
        }
        if (!mb_jinja_add_hook(*(GPtrArray **)field, json_string_value(hook.json), hook.place,
                               &input->context->scope, &filled_in, error)) {
            return false;
        }
    }
    return true;
}

bool mb_read_margins(const MbSettingInput *input, void *field, GError **error)
{
    static const char *const sides[] = {"before", "after", NULL};
    if (!json_is_object(input->value.json)) {
        return mb_value_reject(input->value, input->name,
                               "margins by input, as in {orders: {before: 2 days}}", error);
    }
    mb_value_foreach_key (input->value, name) {
        MbSettingInput entry = mb_setting_part(input, mb_value_member(input->value, name), name);
        MbMention mention = {.place = entry.value.key_place};
        if (!json_is_object(entry.value.json)) {
            return mb_value_reject(entry.value, name, "margins, as in {before: 2 days}", error);
        }
        if (!mb_value_check_keys(entry.value, name, sides, error) ||
            !read_member(&entry, "before", mb_read_period, &mention.before, error) ||
            !read_member(&entry, "after", mb_read_period, &mention.after, error)) {
            return false;
        }
        mention.name = g_strdup(name);
        g_array_append_val(*(GArray **)field, mention);
    }
    return true;
}

bool mb_read_mentions(const MbSettingInput *input, void *field, GError **error)
{
    for (size_t i = 0; i < mb_value_count(input->value); i++) {
        MbValue item = mb_value_nth(input->value, i);
        MbMention mention = {.name = mb_value_text(item, input->name, error), .place = item.place};
        if (mention.name == NULL) {
            return false;
        }
        g_array_append_val(*(GArray **)field, mention);
    }
    return true;
}
