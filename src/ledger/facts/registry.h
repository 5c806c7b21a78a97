/* The kinds of fact. One that is listed here is stored, merged, exported and imported. */
#pragma once

#include "common.h"

/* In the order of an export. NULL ends it. */
extern const MbFactKind *const mb_fact_kinds[];
