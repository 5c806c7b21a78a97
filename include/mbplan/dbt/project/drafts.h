/* The front end for dbt's projects: a draft for each node of the manifest's digest. */
#pragma once

#include "mbplan/project/config.h"
#include "mbplan/project/draft.h"

MbDraftSet *mb_dbt_drafts_read(const MbConfig *config, GError **error);
