#include "pace.h"

enum {
    PLANNED_MS = 100, /* Tasks that are taken together should take about that long. */
    QUICK_MS = PLANNED_MS / 2,
    QUICK_IN_A_ROW = 16, /* Before any are taken together. */
};

/* The expected duration follows a slow task at once, and quick ones only gradually. */
void mb_pace_note(MbPace *pace, const MbTask *task)
{
    if (task->kind != MB_TASK_BUILD) {
        return;
    }
    if (pace->step != task->step) {
        *pace = (MbPace){.step = task->step};
    }
    const MbBatch *batch = mb_step_batch(task->step, task->first);
    int64_t took = batch->status == MB_BATCH_SUCCESS ? batch->duration * task->count : INT32_MAX;
    bool is_quick = took < QUICK_MS * G_TIME_SPAN_MILLISECOND;
    pace->quick_tasks = is_quick ? pace->quick_tasks + 1 : 0;
    pace->duration = is_quick ? MAX(took, pace->duration - pace->duration / 4) : 0;
}

guint mb_pace_together(const MbPace *pace, const MbTask *task)
{
    if (task->kind != MB_TASK_BUILD || pace->step != task->step ||
        pace->quick_tasks < QUICK_IN_A_ROW) {
        return 1;
    }
    int64_t fit = PLANNED_MS * G_TIME_SPAN_MILLISECOND / MAX(pace->duration, 1);
    return (guint)CLAMP(fit, 1, MB_MOST_TOGETHER);
}
