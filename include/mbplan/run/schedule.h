/* The order of a plan's work. It hands out whatever may start, and is told when that is over.
 * It does no locking of its own. */
#pragma once

#include "mbplan/plan/plan.h"
#include "mbplan/time/windows.h"

typedef struct MbSchedule MbSchedule;

typedef enum {
    MB_TASK_CHECK,   /* First, for a step that may wait. It may take batches out of the step. */
    MB_TASK_PREPARE, /* Once per step, before its batches. */
    MB_TASK_BUILD,   /* Adjacent batches, in one statement. */
    MB_TASK_SKIP,    /* Batches that must not run. */
    MB_TASK_FINISH,  /* Once per step that was prepared, after its batches. */
} MbTaskKind;

typedef struct MbTask {
    MbTaskKind kind;
    MbStep *step;
    guint first; /* BUILD and SKIP: which of the step's batches. */
    guint count;
    const MbModel *blocker; /* SKIP: whose trouble causes it; NULL once stopped. */
} MbTask;

/* A step that has an error already is skipped, with its children. */
MbSchedule *mb_schedule_new(MbPlan *plan, int coalesce);
void mb_schedule_free(MbSchedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbSchedule, mb_schedule_free)

/* False if nothing can start until some task is done. */
bool mb_schedule_next(MbSchedule *schedule, MbTask *task);

/* Another BUILD task of the same step as `after`, if its very next batches can start now. */
bool mb_schedule_follow(MbSchedule *schedule, const MbTask *after, MbTask *task);

/* The task's batches must have their final status by now, and its step its error, if any. */
void mb_schedule_done(MbSchedule *schedule, const MbTask *task);

/* Batches of the step that are not over and wait for no parent: all those under way, and as many
 * more as are cheap to find. */
MbWindows *mb_schedule_ready(const MbSchedule *schedule, const MbStep *step);

/* From now on, every batch that has not started is skipped. */
void mb_schedule_stop(MbSchedule *schedule);

bool mb_schedule_is_over(const MbSchedule *schedule);
