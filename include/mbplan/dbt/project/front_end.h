/* The front end for dbt's projects, which reads the profile and the manifest. */
#pragma once

#include "mbplan/project/front_end.h"

extern const MbFrontEnd mb_dbt_front_end;
