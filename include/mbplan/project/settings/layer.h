/* A layer is a list of stated settings, from weakest to strongest. Each value is checked as it is
 * added, so that a mistake shows even where a stronger layer hides it. */
#pragma once

#include "mbplan/project/settings.h"

typedef struct {
    const MbSetting *setting;
    MbOwnedValue value; /* With its templates filled in. */
    bool is_shared;     /* Stated for every model, and not for this one. */
} MbStated;

typedef GArray MbLayer;

/* Where a setting was written. Without MB_IN_DBT_CONFIG, a key that is no setting is an error. */
typedef enum {
    MB_IN_PROJECT = 0,
    MB_IN_DBT_CONFIG = 1 << 0,   /* Where `meta` and dbt's other keys may stand too. */
    MB_IN_SOURCE = 1 << 1,       /* Only the settings of sources are allowed. */
    MB_IN_OTHER_TARGET = 1 << 2, /* Values with templates are left unread. */
} MbWrittenIn;

MbLayer *mb_layer_new(void);

bool mb_layer_add(MbLayer *layer, const char *key, MbValue value, MbWrittenIn where,
                  const MbSettingContext *context, GError **error);

/* Adds every member of a mapping that errors call `name`. It may be unset. */
bool mb_layer_add_all(MbLayer *layer, MbValue mapping, const char *name, MbWrittenIn where,
                      const MbSettingContext *context, GError **error);

/* Puts `stronger`, which may be NULL, on top. */
void mb_layer_stack(MbLayer *layer, const MbLayer *stronger, bool is_shared);

/* What decides the setting called `name`; NULL if nothing does, or if null resets it. */
const MbStated *mb_layer_find(const MbLayer *layer, const char *name);
const MbStated *mb_layer_find_setting(const MbLayer *layer, const MbSetting *setting);

bool mb_layer_apply(const MbLayer *layer, MbSettings *settings, const MbSettingContext *context,
                    GError **error);
