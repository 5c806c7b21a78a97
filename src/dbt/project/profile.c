/* profiles.yml: where it is, which profile and which of its targets. */
#include "mbplan/dbt/project/setup.h"

#include "mbplan/base/error.h"

#include <string.h>

#define PROFILES_FILE "profiles.yml"

static bool has_profiles(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, PROFILES_FILE, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* dbt counts from the working folder and mbplan from the project, so either will do. */
static char *resolve_named(const char *named, const char *dir)
{
    return g_canonicalize_filename(named, has_profiles(named) ? NULL : dir);
}

bool mb_profile_stated_folder(MbValue section, const char *dir, char **folder, GError **error)
{
    g_autofree char *stated = NULL;
    if (!mb_dbt_read_text(mb_value_member(section, "profiles_dir"), "profiles_dir", &stated,
                          error)) {
        return false;
    }
    if (stated != NULL) {
        *folder = g_str_has_prefix(stated, "~/")
                      ? g_build_filename(g_get_home_dir(), stated + 2, NULL)
                      : g_canonicalize_filename(stated, dir);
    }
    return true;
}

/* Leaves `folder` NULL if dbt, run in the project, finds the file by itself. */
static bool find_named_folder(const MbConfig *config, const char *flag, const char *dir,
                              char **folder, GError **error)
{
    const char *named = flag != NULL ? flag : mb_dbt_variable("PROFILES_DIR");
    if (named != NULL) {
        *folder = resolve_named(named, dir);
        return true;
    }
    if (!mb_profile_stated_folder(mb_config_section(config, "dbt"), dir, folder, error)) {
        return false;
    }
    g_autofree char *here = g_get_current_dir();
    if (*folder == NULL && strcmp(here, dir) != 0 && has_profiles(here)) {
        *folder = g_steal_pointer(&here);
    }
    return true;
}

static MbYaml *read_profiles(const char *named, const char *dir, GError **error)
{
    g_autofree char *home = g_build_filename(g_get_home_dir(), ".dbt", NULL);
    const char *folder = named != NULL ? named : has_profiles(dir) ? dir : home;
    if (!has_profiles(folder)) {
        mb_fail(error, MB_ERROR_INPUT,
                "there is no " PROFILES_FILE " in %s%s; name its folder with --profiles-dir",
                named != NULL ? "" : "the project or in ", folder);
        return NULL;
    }
    g_autofree char *path = g_build_filename(folder, PROFILES_FILE, NULL);
    return mb_yaml_read(path, folder == dir ? PROFILES_FILE : path, error);
}

static GStrv list_keys(MbValue mapping)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    mb_value_foreach_key (mapping, name) {
        g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

static bool find_profile(MbDbtSetup *setup, const char *dir, MbValue *profile, GError **error)
{
    MbValue stated = mb_value_member(mb_yaml_root(setup->project_yaml), "profile");
    g_autofree char *name = g_strdup(mb_dbt_variable("PROFILE"));
    if (name == NULL && !mb_dbt_read_text(stated, "profile", &name, error)) {
        return false;
    }
    if (name == NULL) {
        return mb_fail_at(error, stated.place, "no profile is named; add `profile: NAME`");
    }
    setup->profiles = read_profiles(setup->project.profiles_dir, dir, error);
    if (setup->profiles == NULL) {
        return false;
    }
    MbValue root = mb_yaml_root(setup->profiles);
    *profile = mb_value_member(root, name);
    if (profile->json == NULL) {
        g_auto(GStrv) names = list_keys(root);
        return mb_fail_unknown(error, root.place, "profile", name, (const char *const *)names);
    }
    MbValue outputs = mb_value_member(*profile, "outputs");
    if (json_object_size(outputs.json) == 0) {
        return mb_fail_at(error, profile->key_place, "profile '%s' has no targets; add `outputs`",
                          name);
    }
    setup->outputs = outputs;
    return true;
}

static bool read_default_target(MbValue profile, char **name, GError **error)
{
    if (!mb_dbt_read_text(mb_value_member(profile, "target"), "target", name, error)) {
        return false;
    }
    if (*name == NULL &&
        mb_value_member(mb_value_member(profile, "outputs"), MB_UNNAMED_TARGET).json) {
        *name = g_strdup(MB_UNNAMED_TARGET);
    }
    return *name != NULL ||
           mb_fail_at(error, profile.key_place, "the profile names no `target`; pass --target");
}

bool mb_profile_read(MbConfig *config, const MbProjectOptions *options, const char *dir,
                     GError **error)
{
    MbDbtSetup *setup = config->dbt;
    MbTarget *target = &config->target;
    target->in_profile = true;
    target->name = g_strdup(options->target != NULL ? options->target : mb_dbt_variable("TARGET"));
    if (!find_named_folder(config, options->profiles_dir, dir, &setup->project.profiles_dir,
                           error) ||
        (target->name == NULL &&
         !mb_dbt_read_text(mb_config_section(config, "target"), "target", &target->name, error))) {
        return false;
    }
    g_autoptr(GError) obstacle = NULL;
    MbValue profile = {0};
    bool found = find_profile(setup, dir, &profile, &obstacle) &&
                 (target->name != NULL || read_default_target(profile, &target->name, &obstacle));
    setup->project.knows_target = target->name != NULL;
    target->name = target->name != NULL ? target->name : g_strdup(MB_UNNAMED_TARGET);
    config->context.scope.target_name = target->name;
    config->target_names =
        found ? list_keys(setup->outputs) : g_strdupv((char *[]){target->name, NULL});
    if (found) {
        MbValue written = mb_value_member(setup->outputs, target->name);
        if (written.json == NULL) {
            return mb_fail_unknown(error, setup->outputs.key_place, "target", target->name,
                                   (const char *const *)config->target_names);
        }
        (void)mb_target_read(written, &(MbScope){.target_name = target->name, .in_dbt_file = true},
                             target, &config->traits, &obstacle);
    }
    target->obstacle = obstacle != NULL ? g_strdup(obstacle->message) : NULL;
    return true;
}
