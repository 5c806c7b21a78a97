/* The settings of models and sources: their names, their defaults and the fields that they fill. */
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

/* The values of all settings. Most are fields of the model, whose times are not rounded yet. */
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

/* One value of a setting, as it is handed to the setting's reader. */
typedef struct {
    MbValue value;      /* Never null. */
    const char *name;   /* For errors. */
    const MbZone *zone; /* In which times are read. */
    const MbSettingContext *context;
} MbSettingInput;

typedef bool MbSettingReader(const MbSettingInput *input, void *field, GError **error);

enum {
    MB_SETTING_ON_SOURCES = 1 << 0,
    MB_SETTING_VERBATIM = 1 << 1,    /* Its templates are read later, or it has none. */
    MB_SETTING_ACCUMULATES = 1 << 2, /* A stronger layer adds to its value. */
};

typedef struct {
    const char *name;
    MbSettingReader *read;
    size_t offset; /* Of its field in MbSettings. */
    unsigned flags;
} MbSetting;

/* In the order in which they must be applied. An entry without a name ends it. */
extern const MbSetting mb_setting_table[];

/* Also by dbt's other spellings, such as `pre-hook` and `+tags`. NULL if there is none. */
const MbSetting *mb_setting_find(const char *name);

/* NULL-terminated. Free the array, but not the names. */
const char **mb_setting_names(void);

/* Gives every setting its default. */
void mb_settings_init(MbSettings *settings);
void mb_settings_clear(MbSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbSettings, mb_settings_clear)
