/* Every setting, from the value that a file gives it to the field that holds it. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/template/jinja.h"

/* What reading a setting depends on. */
typedef struct {
    MbScope scope;
    MbTime now;
    GPtrArray *warnings;
} MbSettingContext;

/* One entry of `reads` or of `depends_on`. */
typedef struct {
    char *name;
    MbPlace place;
    MbPeriod before, after;
} MbMention;

/* Most settings go straight to the model. Its times are not on boundaries yet. */
typedef struct {
    MbModel model;
    bool enabled;
    char *materialized;
    char *incremental_strategy;
    GArray *reads;         /* MbMention */
    GArray *depends_on;    /* MbMention */
    GPtrArray *pre_hooks;  /* MbParsedSql */
    GPtrArray *post_hooks; /* MbParsedSql */
} MbSettings;

typedef struct MbSetting MbSetting;

/* Also by dbt's other spellings, such as `pre-hook` and `+tags`. NULL if there is none. */
const MbSetting *mb_setting_find(const char *name);
const char *mb_setting_name(const MbSetting *setting);
bool mb_setting_applies_to_sources(const MbSetting *setting);

/* Whether its value has templates that are filled in before it is applied. */
bool mb_setting_is_rendered(const MbSetting *setting);

/* Whether a stronger layer adds to a weaker one's value, where most replace it. */
bool mb_setting_accumulates(const MbSetting *setting);

/* The settings in the order in which they must be applied; NULL after the last. */
const MbSetting *mb_setting_nth(size_t index);

/* NULL-terminated. Free the array, but not the names. */
const char **mb_setting_names(void);

/* Gives every setting its default. */
void mb_settings_init(MbSettings *settings);
void mb_settings_clear(MbSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbSettings, mb_settings_clear)

/* Each setting is applied at most once, unless it accumulates. Null leaves the default. */
bool mb_settings_apply(MbSettings *settings, const MbSetting *setting, MbValue value,
                       const MbSettingContext *context, GError **error);
