/* mbplan.yml: its vars, and the layers of settings that it puts around each model's own. */
#pragma once

#include "mbplan/project/folder.h"
#include "mbplan/project/settings/layer.h"

#define MB_CONFIG_FILE "mbplan.yml"
#define MB_UNNAMED_TARGET "default"

/* The settings that the top of the file states, or that one target does. */
typedef struct {
    MbLayer *shared;    /* For every model: `defaults`, or the target's `config`. */
    GHashTable *models; /* Names to MbLayer. */
} MbConfigLayers;

typedef struct MbConfig {
    MbYaml *yaml;
    json_t *vars;
    MbSettingContext context; /* Its scope has the vars and the name of the chosen target. */
    MbConfigLayers of_project;
    MbConfigLayers of_target;
} MbConfig;

/* Only parses the YAML. A missing file counts as empty, since it is optional beside dbt. */
MbConfig *mb_config_open(const char *dir, GError **error);
void mb_config_free(MbConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbConfig, mb_config_free)

/* A section of the file, such as "models". */
MbValue mb_config_section(const MbConfig *config, const char *name);

/* Fails at the first key of the file that is not a section. */
bool mb_config_check_sections(const MbConfig *config, bool beside_dbt, GError **error);

/* Puts the chosen target's name, which it borrows, and its vars into the scope. `given` are
 * those of the command line, which outrank the others; or NULL. */
bool mb_config_use_target(MbConfig *config, const char *name, const char *given, GError **error);

/* Checks the settings under a target that was not chosen. */
bool mb_config_check_other_target(const MbConfig *config, MbValue target, GError **error);

/* Fills in `of_project` and `of_target`. */
bool mb_config_read_layers(MbConfig *config, GError **error);

/* All five layers for the model called `name`, whose own config is `own`. */
MbLayer *mb_config_layers(const MbConfig *config, const char *name, const MbLayer *own);
