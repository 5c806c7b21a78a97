/* The front end for mbplan's own projects: mbplan.yml, and the files under models/. */
#pragma once

#include "mbplan/project/front_end.h"

extern const MbFrontEnd mb_standalone_front_end;
