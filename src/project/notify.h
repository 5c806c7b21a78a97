/* The `notify` section, as it is checked while a project loads. */
#pragma once

#include "mbplan/project/config.h"

/* Checks all but the values that hold a tag. */
bool mb_notify_check(const MbConfig *config, GError **error);
