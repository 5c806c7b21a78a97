/* The second step towards incidents: which causes are one and the same. */
#pragma once

#include "causes.h"

/* For each MbCause, the index of the one that stands for its group. */
guint *mb_causes_group(const MbSurvey *survey, const GArray *causes);
