#include "mbplan/plan/waiting.h"

#include "mbplan/plan/range.h"
#include "mbplan/project/gates.h"

static void add(GArray *awaited, const MbModel *model, const MbParent *parent, MbWindow unready,
                const char *how)
{
    if (!mb_window_is_empty(unready)) {
        g_autofree char *note = g_strdup_printf("it reads %s, which %s", parent->model->name, how);
        mb_spans_fill(awaited, &(MbSpan){mb_model_fed_by(model, parent, unready), MB_STATE_WAITING,
                                         .note = note});
    }
}

/* Older holes are gaps, which no run may ever fill; and so may any of a model that is only tracked.
 */
static MbWindows *find_unbuilt(const MbModel *parent, const MbCoverage *above, MbTime now)
{
    MbWindows *unbuilt = mb_windows_new();
    if (!mb_model_can_wait(parent)) {
        return unbuilt;
    }
    MbTime start = mb_model_regular_run(parent, now, MAX(parent->lookback, 1)).start;
    mb_windows_add(unbuilt, (MbWindow){start, mb_grid_batch(&parent->grid, now).end});
    mb_foreach (const MbSpan, span, above->spans) {
        if (span->state == MB_STATE_RUNNING) {
            mb_windows_add(unbuilt, span->window);
        } else if (span->state != MB_STATE_PARTIAL && span->state != MB_STATE_MISSING) {
            mb_windows_remove(unbuilt, span->window);
        }
    }
    return unbuilt;
}

/* A parent that is read whole holds back the batches of the same time, and only once its own have
 * ended. Otherwise its open batch would keep the child from ever being built. */
void mb_awaited_add(GArray *awaited, const MbModel *model, const MbParent *parent,
                    const MbCoverage *above, MbAwait which, MbTime now)
{
    const MbModel *other = parent->model;
    MbWindow expected = {MAX(other->begin, other->frozen_before),
                         parent->by_window ? other->end : mb_model_ended(other, now).end};
    mb_foreach (const MbSpan, span, above->spans) {
        MbWindow window = mb_window_intersect(span->window, expected);
        if (span->state == MB_STATE_WAITING) {
            add(awaited, model, parent, window, "is waiting");
        } else if (span->state == MB_STATE_FAILED && which >= MB_AWAIT_FAILED) {
            add(awaited, model, parent, window, "has failed");
        }
    }
    if (which == MB_AWAIT_UNBUILT) {
        g_autoptr(MbWindows) unbuilt = find_unbuilt(other, above, now);
        for (guint i = 0; i < unbuilt->len; i++) {
            add(awaited, model, parent, mb_window_intersect(unbuilt->at[i], expected),
                "is not built yet");
        }
    }
}

/* No batch can be ready before the end of what it reads, so its time counts from there. */
MbTime mb_waits_overdue_until(const MbModel *model, MbTime now)
{
    MbTime until = mb_workdays_before(&model->calendar, model->wait_timeout, model->grid.zone, now);
    return mb_grid_floor(&model->grid,
                         until - mb_model_reads_after(model, (MbWindow){until, until}));
}
