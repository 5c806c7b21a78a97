/* The warehouse's answers about a project, as plain data: those who ask fill them in, and reports
 * render them without knowing how they were got. */
#pragma once

#include "mbplan/plan/plan.h"
#include "mbplan/state/entry.h"
#include "mbplan/time/windows.h"

/* What --verify or `adopt` made of one model. */
typedef struct {
    const MbModel *model;
    MbWindow window;       /* What was looked at. */
    const MbWindows *only; /* For a diff, the batches of it that were; else NULL. */
    bool limited;          /* By verify_window. */
    const char *skipped;   /* Why there was nothing to look at, or NULL. */
    GError *error;         /* Why it could not be looked at, or NULL. */

    int64_t new_baselines; /* Windows whose checksums or load times had none to be compared with. */

    /* Adoption: the batches that it gave each state; and those it left missing. */
    int64_t batches[MB_STATE_COUNT];
} MbInspection;

/* NULL if the model was looked at. */
static inline const char *mb_inspection_why_not(const MbInspection *inspection)
{
    return inspection->error != NULL ? inspection->error->message : inspection->skipped;
}

/* What `check` found of one table. */
typedef struct {
    const MbTable *table;
    const MbModel *model; /* NULL for a table that is only read. */
    const char *presence; /* "present", "absent" or "unknown". */
    GError *problem;      /* What a run would stop at, or NULL. */
    char *remark;         /* Worth knowing and no obstacle, or NULL. */
} MbTableCheck;

/* What one step would read, by a dry run. */
typedef struct {
    const MbStep *step;
    int64_t bytes; /* MB_UNKNOWN after an error, and for a model whose SQL mbplan does not have. */
    GError *error;
} MbEstimate;

/* What `check` says of an incremental model. It owns its strings, and so outlives the project. */
typedef struct {
    char *model;
    char *strategy;
    bool is_watched;
    char *watching;       /* How it is watched, or would be; NULL if it cannot be. */
    char *not_comparable; /* Why diff cannot compare it, and what to add; or NULL. */
    char *not_direct;     /* Why --direct is known to refuse it, besides that; or NULL. */
} MbIncrementalCheck;
