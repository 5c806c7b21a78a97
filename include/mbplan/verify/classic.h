/* The comparison that the repair of a classic incremental model goes by. */
#pragma once

#include "mbplan/judge/classic.h"
#include "mbplan/verify/options.h"
#include "mbplan/verify/reader/reader.h"

typedef struct {
    const MbWindows
        *replaced; /* Just now. If they differ, that is left for the next diff to judge. */
    const MbWindows *overdue; /* dbt may skip their new rows, so those count as a difference. */

    GArray *windows; /* The result: judged MbClassicWindow, which the caller frees. */
} MbClassicLook;

/* A diff of all of the one model in `options`, which must have its SQL. It is recorded as any is.
 */
bool mb_classic_look(const MbInspectOptions *options, MbReader *reader, MbClassicLook *look,
                     GError **error);
