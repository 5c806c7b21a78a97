#include "mbplan/project/settings/layer.h"

#include "mbplan/base/text.h"

#include <string.h>

/* dbt's keys that only describe a table, so that nobody expects mbplan to act on them. */
static const char *const descriptive_keys[] = {"description",     "docs",      "group",
                                               "access",          "freshness", "loaded_at_query",
                                               "static_analysis", NULL};

/* Keys of dbt and its adapters that must not be taken for a misspelt setting. */
static const char *const lookalike_keys[] = {"partitioned_by", "clustered_by", "partitions",
                                             "batch_id",       "labels",       NULL};

static void clear_stated(void *element)
{
    mb_value_release(&((MbStated *)element)->value);
}

MbLayer *mb_layer_new(void)
{
    return mb_array_new(sizeof(MbStated), clear_stated);
}

/* Null leaves the default. */
static bool apply(MbSettings *settings, const MbSetting *setting, MbValue value,
                  const MbSettingContext *context, GError **error)
{
    MbSettingInput input = {value, setting->name, settings->model.grid.zone, context};
    return mb_value_is_unset(value) ||
           setting->read(&input, (char *)settings + setting->offset, error);
}

static bool add_setting(MbLayer *layer, const MbSetting *setting, MbValue value, MbWrittenIn where,
                        const MbSettingContext *context, GError **error)
{
    if ((where & MB_IN_SOURCE) != 0 && (setting->flags & MB_SETTING_ON_SOURCES) == 0) {
        return mb_fail_at(error, value.key_place,
                          "'%s' is a setting of models; move it from this source to a model",
                          setting->name);
    }
    if ((where & MB_IN_OTHER_TARGET) != 0 && mb_json_has_tags(value.json)) {
        return true;
    }
    MbStated stated = {.setting = setting};
    if ((setting->flags & MB_SETTING_VERBATIM) != 0) {
        stated.value = mb_value_own(value);
    } else if (!mb_jinja_render(value, &context->scope, &stated.value, error)) {
        return false;
    }
    g_auto(MbSettings) scratch;
    mb_settings_init(&scratch);
    if (!apply(&scratch, setting, stated.value, context, error)) {
        mb_value_release(&stated.value);
        return false;
    }
    g_array_append_val(layer, stated);
    return true;
}

/* For a key that is no setting. dbt's config may have any key, but one that is nearly a setting is
 * an error there too: ignoring `event_tim` would leave an input unfiltered. */
static bool check_other_key(const char *key, MbValue value, bool in_dbt_config,
                            const MbSettingContext *context, GError **error)
{
    if (in_dbt_config && g_strv_contains(descriptive_keys, key)) {
        return true;
    }
    g_autofree const char **names = mb_setting_names();
    g_autofree char *nearest = mb_text_suggest(key, names);
    if (!in_dbt_config || (nearest[0] != '\0' && !g_strv_contains(lookalike_keys, key))) {
        return mb_fail_unknown(error, value.key_place, "setting", key, names);
    }
    mb_warn_at(context->warnings, value.key_place, "'%s' has no effect in mbplan", key);
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): `meta` cannot hold another `meta`. */

bool mb_layer_add(MbLayer *layer, const char *key, MbValue value, MbWrittenIn where,
                  const MbSettingContext *context, GError **error)
{
    const MbSetting *setting = mb_setting_find(key);
    if (setting != NULL) {
        return add_setting(layer, setting, value, where, context, error);
    }
    bool in_dbt_config = (where & MB_IN_DBT_CONFIG) != 0;
    if (!in_dbt_config || strcmp(key, "meta") != 0) {
        return check_other_key(key, value, in_dbt_config, context, error);
    }
    /* What stands under `meta: {mbplan: ...}` is mbplan's alone, so every key must be a setting. */
    return mb_layer_add_all(layer, mb_value_member(value, "mbplan"), "meta.mbplan",
                            where & MB_IN_SOURCE, context, error);
}

bool mb_layer_add_all(MbLayer *layer, MbValue mapping, const char *name, MbWrittenIn where,
                      const MbSettingContext *context, GError **error)
{
    mb_value_foreach_key (mapping, key) {
        if (!mb_layer_add(layer, key, mb_value_member(mapping, key), where, context, error)) {
            return false;
        }
    }
    return mb_value_expect_mapping(mapping, name, error);
}

/* NOLINTEND(misc-no-recursion) */

void mb_layer_stack(MbLayer *layer, const MbLayer *stronger, bool is_shared)
{
    for (guint i = 0; stronger != NULL && i < stronger->len; i++) {
        const MbStated *stated = &g_array_index(stronger, MbStated, i);
        MbStated copy = {stated->setting, mb_value_own(stated->value), is_shared};
        g_array_append_val(layer, copy);
    }
}

static const MbStated *strongest(const MbLayer *layer, const MbSetting *setting)
{
    for (guint i = layer->len; i-- > 0;) {
        if (g_array_index(layer, MbStated, i).setting == setting) {
            return &g_array_index(layer, MbStated, i);
        }
    }
    return NULL;
}

const MbStated *mb_layer_find_setting(const MbLayer *layer, const MbSetting *setting)
{
    const MbStated *stated = strongest(layer, setting);
    return stated != NULL && !mb_value_is_unset(stated->value) ? stated : NULL;
}

const MbStated *mb_layer_find(const MbLayer *layer, const char *name)
{
    return mb_layer_find_setting(layer, mb_setting_find(name));
}

bool mb_layer_apply(const MbLayer *layer, MbSettings *settings, const MbSettingContext *context,
                    GError **error)
{
    MbSettingContext quiet = *context;
    quiet.warnings = NULL; /* They were given as the values were added. */
    for (const MbSetting *setting = mb_setting_table; setting->name != NULL; setting++) {
        const MbStated *decisive = strongest(layer, setting);
        for (guint i = 0; decisive != NULL && i < layer->len; i++) {
            const MbStated *stated = &g_array_index(layer, MbStated, i);
            bool counts = stated == decisive || (stated->setting == setting &&
                                                 (setting->flags & MB_SETTING_ACCUMULATES) != 0);
            if (counts && !apply(settings, setting, stated->value, &quiet, error)) {
                return false;
            }
        }
    }
    return true;
}
