/* dbt's property files: `sources` and `models` in the YAML files under models/. */
#pragma once

#include "mbplan/project/draft.h"

/* Adds the file's sources to `drafts`, and its models' settings to those already there. */
bool mb_properties_read(MbValue root, MbDraftSet *drafts, const MbSettingContext *context,
                        GError **error);
