#include "mbplan/project/config.h"

#include "mbplan/dbt/project/setup.h"
#include "notify.h"

#include <string.h>

MbValue mb_config_section(const MbConfig *config, const char *name)
{
    return mb_value_member(mb_yaml_root(config->yaml), name);
}

static bool check_sections(MbValue root, bool beside_dbt, GError **error)
{
    static const char *const sections[] = {"target", "targets", "defaults", "vars",
                                           "models", "notify",  "dbt",      NULL};
    mb_value_foreach_key (root, key) {
        MbPlace place = mb_value_member(root, key).key_place;
        if (!beside_dbt && strcmp(key, "dbt") == 0) {
            return mb_fail_at(error, place,
                              "'dbt' needs a " MB_DBT_PROJECT_FILE " beside this file; remove it");
        }
        if (g_strv_contains(sections, key) || g_str_has_prefix(key, "x-")) {
            continue;
        }
        if (strcmp(key, "sources") == 0) {
            return mb_fail_at(error, place, "move 'sources' to models/sources.yml");
        }
        if (mb_setting_find(key) != NULL) {
            return mb_fail_at(error, place, "'%s' is a setting; move it under `defaults`", key);
        }
        return mb_fail_unknown(error, place, "key", key, sections);
    }
    return mb_value_expect_mapping(root, "the file", error);
}

static GStrv list_targets(MbValue targets)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    mb_value_foreach_key (targets, name) {
        g_strv_builder_add(names, name);
    }
    if (json_object_size(targets.json) == 0) {
        g_strv_builder_add(names, MB_UNNAMED_TARGET);
    }
    return g_strv_builder_end(names);
}

static char *default_target(const MbConfig *config, GError **error)
{
    const char *const *names = (const char *const *)config->target_names;
    g_auto(MbOwnedValue) stated = {0};
    if (!mb_jinja_render(mb_config_section(config, "target"), &(MbScope){0}, &stated, error)) {
        return NULL;
    }
    if (!mb_value_is_unset(stated)) {
        return mb_value_text(stated, "target", error);
    }
    if (names[1] == NULL || g_strv_contains(names, MB_UNNAMED_TARGET)) {
        return g_strdup(names[1] == NULL ? names[0] : MB_UNNAMED_TARGET);
    }
    g_autofree char *list = g_strjoinv(", ", config->target_names);
    mb_fail_at(error, mb_config_section(config, "targets").key_place,
               "there are several targets (%s); add `target: %s`, or pass --target", list,
               names[0]);
    return NULL;
}

static bool choose_target(MbConfig *config, const char *asked, GError **error)
{
    MbValue targets = mb_config_section(config, "targets");
    if (!mb_value_expect_mapping(targets, "targets", error)) {
        return false;
    }
    config->target_names = list_targets(targets);
    config->target.name = asked != NULL ? g_strdup(asked) : default_target(config, error);
    config->context.scope.target_name = config->target.name;
    if (config->target.name == NULL) {
        return false;
    }
    const char *const *names = (const char *const *)config->target_names;
    MbPlace place = asked != NULL ? targets.key_place : mb_config_section(config, "target").place;
    return g_strv_contains(names, config->target.name) ||
           mb_fail_unknown(error, place, "target", config->target.name, names);
}

/* A var may use env_var() and target.name, but not another var. */
static bool add_vars(MbConfig *config, MbValue vars, GError **error)
{
    MbScope scope = {.target_name = config->target.name};
    g_auto(MbOwnedValue) rendered = {0};
    if (!mb_value_expect_mapping(vars, "vars", error) ||
        !mb_jinja_render(vars, &scope, &rendered, error)) {
        return false;
    }
    json_object_update(config->vars, rendered.json);
    return true;
}

static GHashTable *new_layers_by_name(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
}

static bool read_models(MbValue models, MbWrittenIn where, const MbSettingContext *context,
                        GHashTable *layers, GError **error)
{
    mb_value_foreach_key (models, name) {
        MbLayer *layer = mb_layer_new();
        g_hash_table_insert(layers, (char *)name, layer);
        if (!mb_layer_add_all(layer, mb_value_member(models, name), name, where, context, error)) {
            return false;
        }
    }
    return mb_value_expect_mapping(models, "models", error);
}

static bool check_other_target(MbValue target, const MbSettingContext *context, GError **error)
{
    g_autoptr(GArray) layer = mb_layer_new();
    g_autoptr(GHashTable) layers = new_layers_by_name();
    return mb_layer_add_all(layer, mb_value_member(target, "config"), "config", MB_IN_OTHER_TARGET,
                            context, error) &&
           read_models(mb_value_member(target, "models"), MB_IN_OTHER_TARGET, context, layers,
                       error);
}

static bool check_has_no_connection(MbValue target, GError **error)
{
    static const char *const keys[] = {"config", "models", "vars", NULL};
    MbValue type = mb_value_member(target, "type");
    return type.json == NULL ? mb_value_check_keys(target, "a target", keys, error)
                             : mb_fail_at(error, type.key_place,
                                          "beside dbt, connections come from profiles.yml; keep "
                                          "only `config` and `models` here");
}

static bool check_targets(const MbConfig *config, MbValue targets, GError **error)
{
    mb_value_foreach_key (targets, name) {
        MbValue target = mb_value_member(targets, name);
        bool is_chosen = strcmp(name, config->target.name) == 0;
        bool is_sound = config->dbt != NULL ? check_has_no_connection(target, error)
                                            : is_chosen || mb_target_check(target, error);
        if (!is_sound || (!is_chosen && !check_other_target(target, &config->context, error))) {
            return false;
        }
        /* Only a warning, since each machine's profile may have just some of the targets. */
        if (config->dbt != NULL && config->dbt->outputs.json != NULL &&
            json_object_get(config->dbt->outputs.json, name) == NULL) {
            mb_warn_at(config->context.warnings, target.key_place, "the profile has no target '%s'",
                       name);
        }
    }
    return mb_value_expect_mapping(targets, "targets", error);
}

static bool read_sections(MbConfig *config, GError **error)
{
    MbSettingContext *context = &config->context;
    MbValue targets = mb_config_section(config, "targets");
    MbValue chosen = mb_value_member(targets, config->target.name);
    if (!add_vars(config, mb_config_section(config, "vars"), error) ||
        !add_vars(config, mb_value_member(chosen, "vars"), error) ||
        (chosen.json != NULL && config->dbt == NULL &&
         !mb_target_read(chosen, &context->scope, &config->target, &config->traits, error))) {
        return false;
    }
    context->scope.syntax = config->traits.syntax;
    return check_targets(config, targets, error) &&
           mb_layer_add_all(config->defaults, mb_config_section(config, "defaults"), "defaults",
                            MB_IN_PROJECT, context, error) &&
           read_models(mb_config_section(config, "models"), MB_IN_PROJECT, context, config->models,
                       error) &&
           mb_layer_add_all(config->target_config, mb_value_member(chosen, "config"), "config",
                            MB_IN_PROJECT, context, error) &&
           read_models(mb_value_member(chosen, "models"), MB_IN_PROJECT, context,
                       config->target_models, error);
}

MbConfig *mb_config_read(const char *dir, const MbProjectOptions *options, bool beside_dbt,
                         MbTime now, GError **error)
{
    g_autoptr(MbConfig) config = g_new(MbConfig, 1);
    *config = (MbConfig){
        .target.threads = 1,
        .vars = json_object(),
        .context = {.now = now, .warnings = g_ptr_array_new_with_free_func(g_free)},
        .notices = g_ptr_array_new_with_free_func(g_free),
        .defaults = mb_layer_new(),
        .models = new_layers_by_name(),
        .target_config = mb_layer_new(),
        .target_models = new_layers_by_name(),
    };
    config->context.scope.vars = config->vars;

    g_autofree char *path = g_build_filename(dir, MB_CONFIG_FILE, NULL);
    config->yaml = g_file_test(path, G_FILE_TEST_EXISTS) ? mb_yaml_read(path, MB_CONFIG_FILE, error)
                                                         : mb_yaml_parse("", MB_CONFIG_FILE, error);
    bool ok = config->yaml != NULL &&
              check_sections(mb_yaml_root(config->yaml), beside_dbt, error) &&
              (beside_dbt ? mb_dbt_setup_read(config, options, dir, error)
                          : choose_target(config, options->target, error)) &&
              read_sections(config, error) && mb_notify_check(config, error);
    return ok ? g_steal_pointer(&config) : NULL;
}

void mb_config_free(MbConfig *config)
{
    if (config == NULL) {
        return;
    }
    g_free(config->target.name);
    g_free(config->target.type);
    g_free(config->target.obstacle);
    g_ptr_array_unref(config->notices);
    mb_dbt_setup_free(config->dbt);
    g_free(config->traits.database);
    g_free(config->traits.schema);
    g_strfreev(config->target_names);
    json_decref(config->vars);
    g_ptr_array_unref(config->context.warnings);
    g_array_unref(config->defaults);
    g_hash_table_unref(config->models);
    g_array_unref(config->target_config);
    g_hash_table_unref(config->target_models);
    mb_yaml_free(config->yaml);
    g_free(config);
}

MbLayer *mb_config_layers(const MbConfig *config, const char *name, const MbLayer *own)
{
    MbLayer *layers = mb_layer_new();
    mb_layer_stack(layers, config->defaults, true);
    mb_layer_stack(layers, own, false);
    mb_layer_stack(layers, g_hash_table_lookup(config->models, name), false);
    mb_layer_stack(layers, config->target_config, true);
    mb_layer_stack(layers, g_hash_table_lookup(config->target_models, name), false);
    return layers;
}
