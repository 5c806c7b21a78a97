/* What dbt's own files and variables say: dbt_project.yml, profiles.yml and DBT_*. */
#pragma once

#include "mbplan/project/config.h"

#define MB_DBT_PROJECT_FILE "dbt_project.yml"

typedef struct MbDbtSetup {
    MbDbtProject project;
    char *name;           /* The project's, or NULL. */
    MbYaml *project_yaml; /* dbt_project.yml */
    MbYaml *profiles;     /* Or NULL. */
    MbValue outputs;      /* The profile's targets; absent if there is no profile. */
    char *manifest;       /* Its path, and the same for messages. */
    char *manifest_shown;
    json_t *digest;         /* Of the manifest. */
    char *wrong_target;     /* Why the manifest's tables are not this target's, or NULL. */
    char *unparsed_refresh; /* As in MbDbtModel. */
} MbDbtSetup;

/* Fills in `config->dbt` and the target, given the rest of `config->yaml`. A profile that is
 * missing or unusable is no error: it becomes the target's `obstacle`. */
bool mb_dbt_setup_read(MbConfig *config, const MbProjectOptions *options, const char *dir,
                       GError **error);
void mb_dbt_setup_free(MbDbtSetup *setup);

/* The variable DBT_ENGINE_`name` or else DBT_`name`; NULL if both are unset or empty. */
const char *mb_dbt_variable(const char *name);

/* The text of `value` with its tags filled in. `text` stays NULL if it is unset. */
bool mb_dbt_read_text(MbValue value, const char *name, char **text, GError **error);

/* profile.c: finds the profile and chooses among its targets. */
bool mb_profile_read(MbConfig *config, const MbProjectOptions *options, const char *dir,
                     GError **error);

/* manifest_fit.c: fails if the manifest is another project's. If it is another target's or is out
 * of date, that goes to `wrong_target` and the notices. */
bool mb_manifest_check_fit(MbConfig *config, const char *dir, GError **error);

/* The profiles_dir of mbplan.yml's `dbt` section, made absolute. It leaves `folder` if none is. */
bool mb_profile_stated_folder(MbValue section, const char *dir, char **folder, GError **error);
