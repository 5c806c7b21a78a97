/* The rules that keep a table from being recreated, or its years rebuilt, by accident. */
#pragma once

#include "mbplan/plan/plan.h"
#include "mbplan/warehouse/connection.h"

typedef struct {
    bool full_refresh;
    bool allow_create;
    bool repairs;             /* mbplan chose some batches itself, and the table may have rows. */
    const char *target_flags; /* As in MbRunOptions. */
} MbIntent;

/* Whether the model's table may be written; MB_ERROR_REFUSED if not. `lookup` is NULL if the table
 * was not looked up. A lookup that failed never gets this far. */
bool mb_guard_admit(const MbModel *model, const MbCoverage *coverage, const MbLookup *lookup,
                    MbIntent intent, GError **error);
