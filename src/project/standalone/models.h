/* The front end for mbplan's own projects: the files under models/, and the models that only
 * mbplan.yml names. */
#pragma once

#include "mbplan/project/config.h"
#include "mbplan/project/draft.h"

MbDraftSet *mb_standalone_read(const char *dir, const MbConfig *config, GError **error);
