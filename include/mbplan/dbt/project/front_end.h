/* The front end for dbt's projects: the target comes from the profile, the nodes from the manifest.
 */
#pragma once

#include "mbplan/project/front_end.h"

extern const MbFrontEnd mb_dbt_front_end;
