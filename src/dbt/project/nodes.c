#include "mbplan/dbt/project/drafts.h"

#include "code.h"
#include "dbt/project/manifest/digest.h"

#include "mbplan/base/json.h"
#include "mbplan/time/parse.h"

#include <string.h>

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$"

/* dbt pastes these settings into SQL, so any expression may stand where a column is expected. */
static bool is_column(const char *text)
{
    if (text == NULL || text[0] == '\0') {
        return false;
    }
    if (text[0] == '"' || text[0] == '`') {
        return strlen(text) > 2 && strchr(text + 1, text[0]) == text + strlen(text) - 1;
    }
    for (; *text != '\0'; text++) {
        if ((guchar)*text < 0x80 && strchr(PLAIN_CHARACTERS, *text) == NULL) {
            return false;
        }
    }
    return true;
}

static bool are_columns(MbValue value)
{
    for (size_t i = 0; i < mb_value_count(value); i++) {
        if (!is_column(json_string_value(mb_value_nth(value, i).json))) {
            return false;
        }
    }
    return true;
}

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

/* On Snowflake mbplan writes a plain name in capitals, as dbt does unless told to quote. */
static bool would_fold_up(const char *name)
{
    return name[strspn(name, PLAIN_CHARACTERS)] == '\0' && strpbrk(name, G_CSET_a_2_z) != NULL &&
           !g_ascii_isdigit(name[0]);
}

/* relation_name is what dbt puts in SQL, so it has every alias, naming macro and quoting rule. */
static void read_relation(MbDbtDraft *dbt, const char *text, MbNaming naming)
{
    MbRelation *relation = &dbt->relation;
    while (text != NULL && *text != '\0') {
        bool is_quoted = false;
        g_autofree char *part = read_name_part(&text, &is_quoted);
        dbt->has_unspellable_name |= is_quoted && naming.folds_up && would_fold_up(part);
        g_free(relation->database);
        relation->database = relation->schema;
        relation->schema = relation->name;
        relation->name =
            naming.folds_down && !is_quoted ? g_ascii_strdown(part, -1) : g_strdup(part);
    }
    if (naming.has_one_database) {
        g_clear_pointer(&relation->database, g_free);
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

static void read_own_window(MbDbtModel *model, const json_t *settings)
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

static bool add_setting(MbDraft *draft, const char *key, MbValue value, const MbConfig *config,
                        GError **error)
{
    /* These do not decide which batches there are, so what mbplan cannot read is left to dbt. */
    static const char *const optional[] = {"tags",       "on_schema_change", "partition_by",
                                           "cluster_by", "unique_key",       "loaded_at_field",
                                           NULL};
    static const char *const columns[] = {"event_time", "unique_key", "loaded_at_field", NULL};
    if (mb_setting_find(key) == NULL || g_str_has_suffix(key, "_hook")) {
        return true;
    }
    if (g_strv_contains(columns, key) && !are_columns(value)) {
        draft->dbt->has_time_expression |= strcmp(key, "event_time") == 0;
        return true;
    }
    json_auto_t *begin = strcmp(key, "begin") == 0 ? without_offset(value.json) : NULL;
    value.json = begin != NULL ? begin : value.json;
    MbLayer *layer = mb_dbt_decides(key) ? draft->dbt->facts : draft->own;
    MbSettingContext quiet = config->context;
    quiet.warnings = NULL;
    bool is_optional = g_strv_contains(optional, key);
    return mb_layer_add(layer, key, value, MB_IN_MODEL, &quiet, is_optional ? NULL : error) ||
           is_optional;
}

/* Goes on after an error, since readers of the table still need its event time. */
static void read_settings(MbDraft *draft, const json_t *node, const MbConfig *config)
{
    g_autoptr(GError) error = NULL;
    MbValue settings = {json_object_get(node, "config"), draft->place, draft->place, NULL, NULL};
    mb_value_foreach_key (settings, key) {
        (void)add_setting(draft, key, mb_value_member(settings, key), config,
                          error == NULL ? &error : NULL);
    }
    json_t *ours = json_object_get(node, "meta");
    if (ours != NULL && error == NULL) {
        json_auto_t *meta = json_pack("{sO}", "mbplan", ours);
        settings.json = meta;
        (void)mb_layer_add(draft->own, "meta", settings,
                           draft->is_source ? MB_IN_SOURCE : MB_IN_MODEL, &config->context, &error);
    }
    draft->dbt->oddity = error != NULL ? g_strdup(error->message) : NULL;
}

static MbDraft *add_draft(MbDraftSet *drafts, const json_t *node, const MbConfig *config,
                          GError **error)
{
    const char *key = mb_json_text(node, "key");
    const char *name = mb_json_text(node, "name");
    const char *file = mb_json_text(node, "file");
    MbPlace place = {.file = file != NULL ? file : config->dbt->manifest_shown};
    MbDraft *draft = mb_draft_set_add(drafts, NULL, key, place, error);
    if (draft == NULL) {
        g_prefix_error(error, "dbt did not write this manifest; run `dbt parse`: ");
        return NULL;
    }
    if (name != NULL && name[0] != '\0') {
        g_free(draft->name);
        draft->name = g_strdup(name);
    }
    draft->is_source = g_str_has_prefix(mb_json_text(node, "id"), "source.");
    MbDbtDraft *dbt = mb_draft_from_dbt(draft);
    dbt->model.unique_id = g_strdup(mb_json_text(node, "id"));
    dbt->model.selector = g_strdup(mb_json_text(node, "selector"));
    dbt->model.relation_name = g_strdup(mb_json_text(node, "relation"));
    dbt->checksum = mb_json_text(node, "checksum");
    dbt->is_disabled = json_is_true(json_object_get(node, "disabled"));
    dbt->is_microbatch = !draft->is_source && mb_manifest_is_microbatch(node);
    read_relation(dbt, dbt->model.relation_name, mb_target_naming(config->target.type));
    read_own_window(&dbt->model, json_object_get(node, "config"));
    dbt->model.unparsed_refresh = config->dbt->unparsed_refresh;
    read_settings(draft, node, config);
    return draft;
}

static void add_dependencies(MbDraftSet *drafts, const json_t *nodes, guint place,
                             const MbConfig *config)
{
    MbDraft *draft = drafts->all->pdata[place];
    const json_t *node = json_array_get(nodes, place);
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    size_t index = 0;
    json_t *number = NULL;
    json_array_foreach (json_object_get(node, "parents"), index, number) {
        size_t parent_place = (size_t)json_integer_value(number);
        const MbDraft *parent = drafts->all->pdata[parent_place];
        mb_draft_depend(draft, (MbDependency){parent->key, parent->is_source, true, draft->place});
        g_ptr_array_add(parents, json_array_get(nodes, parent_place));
    }
    if (!draft->dbt->is_microbatch) {
        return;
    }
    mb_dbt_code_read(draft, node, parents, config);
    if (draft->dbt->has_time_expression) {
        mb_draft_refuse_sql(draft, "its event_time is not a column's name");
    }
    if (draft->dbt->has_unspellable_name) {
        mb_draft_refuse_sql(draft, "the name of its table is quoted and has small letters");
    }
    for (guint i = 0; i < draft->dependencies->len; i++) {
        const MbDependency *named = &g_array_index(draft->dependencies, MbDependency, i);
        const MbDraft *parent = g_hash_table_lookup(drafts->by_key, named->key);
        if (parent->dbt->has_unspellable_name) {
            mb_draft_refuse_sql(draft, "the name of '%s' is quoted and has small letters",
                                parent->key);
        }
        if (named->is_filtered && parent->dbt->has_time_expression) {
            mb_draft_refuse_sql(draft, "the event_time of '%s' is not a column's name",
                                parent->key);
        }
    }
}

/* mbplan.yml may also track tables that dbt knows nothing of. */
static bool add_tracked_models(MbDraftSet *drafts, const MbConfig *config, GError **error)
{
    MbValue models = mb_config_section(config, "models");
    mb_value_foreach_key (models, name) {
        MbPlace place = mb_value_member(models, name).key_place;
        const MbLayer *layer = g_hash_table_lookup(config->models, name);
        if (mb_draft_set_model(drafts, name) != NULL) {
            continue;
        }
        if (mb_layer_find(layer, "batch_size") == NULL) {
            g_autofree const char **names = mb_draft_set_keys(drafts, false);
            return mb_fail_unknown(error, place, "model", name, names);
        }
        if (mb_draft_set_add(drafts, NULL, name, place, error) == NULL) {
            return false;
        }
    }
    return true;
}

MbDraftSet *mb_dbt_drafts_read(const MbConfig *config, GError **error)
{
    g_autoptr(MbDraftSet) drafts = mb_draft_set_new();
    const json_t *nodes = json_object_get(config->dbt->digest, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        if (add_draft(drafts, json_array_get(nodes, i), config, error) == NULL) {
            return NULL;
        }
    }
    for (guint i = 0; i < drafts->all->len; i++) {
        add_dependencies(drafts, nodes, i, config);
    }
    return add_tracked_models(drafts, config, error) ? g_steal_pointer(&drafts) : NULL;
}
