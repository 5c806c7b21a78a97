/* mbplan.yml: the chosen target, the vars, and the layers of settings around each model's own. */
#pragma once

#include "mbplan/project/layer.h"
#include "mbplan/project/target.h"

#define MB_CONFIG_FILE "mbplan.yml"
#define MB_UNNAMED_TARGET "default"

typedef struct MbConfig {
    MbYaml *yaml;
    MbTarget target;
    MbTargetTraits traits;
    GStrv target_names;
    json_t *vars;
    MbSettingContext context;
    GPtrArray *notices;
    struct MbDbtSetup *dbt; /* NULL in a standalone project. */

    MbLayer *defaults;
    GHashTable *models; /* Names to MbLayer, like `target_models`. */
    MbLayer *target_config;
    GHashTable *target_models;
} MbConfig;

/* Beside dbt the file is optional, and the targets are those of dbt's profile. */
MbConfig *mb_config_read(const char *dir, const MbProjectOptions *options, bool beside_dbt,
                         MbTime now, GError **error);
void mb_config_free(MbConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbConfig, mb_config_free)

/* A section of the file, such as "models". */
MbValue mb_config_section(const MbConfig *config, const char *name);

/* All five layers for the model called `name`, whose own config is `own`. */
MbLayer *mb_config_layers(const MbConfig *config, const char *name, const MbLayer *own);
