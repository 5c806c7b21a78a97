#include "mbplan/plan/waiting.h"

#include "mbplan/plan/range.h"
#include "mbplan/project/gates.h"

static void add(GArray *awaited, const MbModel *model, const MbParent *parent, MbWindow unready,
                const char *how)
{
    if (!mb_window_is_empty(unready)) {
        g_autofree char *note =
            g_strdup_printf(MB_NOTE_FOR_PARENT "%s, which %s", parent->model->name, how);
        mb_spans_fill(awaited, &(MbSpan){mb_model_fed_by(model, parent, unready), MB_STATE_WAITING,
                                         .note = note});
    }
}

MbWindow mb_ended_since_last_run(const MbModel *model, const MbCoverage *coverage, MbTime now)
{
    MbWindow since = {MB_TIME_MAX, mb_model_ended(model, now).end};
    mb_foreach (const MbSpan, span, coverage->spans) {
        if (span->state != MB_STATE_MISSING && span->window.start < since.end) {
            since.start = span->state == MB_STATE_PARTIAL ? span->window.start : span->window.end;
        }
    }
    return mb_window_intersect(since, mb_model_writable(model, now));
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
    mb_windows_add(unbuilt, mb_ended_since_last_run(parent, above, now));
    mb_foreach (const MbSpan, span, above->spans) {
        if (span->state == MB_STATE_RUNNING) {
            mb_windows_add(unbuilt, span->window);
        } else if (span->state != MB_STATE_PARTIAL && span->state != MB_STATE_MISSING) {
            mb_windows_remove(unbuilt, span->window);
        }
    }
    return unbuilt;
}

/* Whether the model's post_hook has yet to succeed. That affects all of its batches, though only
 * one is shown as failed. */
static bool owes_hook(const MbModel *model, const MbCoverage *coverage)
{
    bool owes = false;
    mb_foreach (const MbNotice, notice, coverage->notices) {
        owes |= g_str_equal(notice->kind, MB_NOTICE_POST_HOOK);
    }
    return owes && model->post_hooks->len > 0;
}

/* A parent that is read whole holds back the batches of the same time, and only once its own have
 * ended. Otherwise its open batch would keep the child from ever being built. */
void mb_awaited_add(GArray *awaited, const MbModel *model, const MbParent *parent,
                    const MbCoverage *above, MbAwait which, MbTime now)
{
    const MbModel *other = parent->model;
    MbWindow expected = {MAX(other->begin, other->frozen_before),
                         parent->by_window ? other->end : mb_model_ended(other, now).end};
    bool failures_hold = which >= MB_AWAIT_FAILED || other->audits->len > 0;
    mb_foreach (const MbSpan, span, above->spans) {
        MbWindow window = mb_window_intersect(span->window, expected);
        if (span->state == MB_STATE_WAITING) {
            add(awaited, model, parent, window, "is waiting");
        } else if (span->state == MB_STATE_FAILED && failures_hold) {
            add(awaited, model, parent, window, "has failed");
        }
    }
    if (which >= MB_AWAIT_FAILED && owes_hook(other, above)) {
        add(awaited, model, parent, expected, "has yet to run its post_hook");
    }
    /* A parent that has only ever waited has no table to read. */
    if (which == MB_AWAIT_UNBUILT ||
        (!above->has_success && mb_spans_have(above->spans, MB_STATE_WAITING))) {
        g_autoptr(MbWindows) unbuilt = find_unbuilt(other, above, now);
        for (guint i = 0; i < unbuilt->len; i++) {
            add(awaited, model, parent, mb_window_intersect(unbuilt->at[i], expected),
                "is not built yet");
        }
    }
}

bool mb_span_waits_for_parent(const MbSpan *span)
{
    return span->note != NULL && g_str_has_prefix(span->note, MB_NOTE_FOR_PARENT);
}

/* The end of the model's batches that had ended by `time`, with all that they read. Days off count
 * as ending with the next batch that is none, since they may wait for that one. */
static MbTime ended_by(const MbModel *model, MbTime time)
{
    const MbGrid *grid = &model->grid;
    MbTime end = mb_grid_floor(grid, time - mb_model_reads_after(model, (MbWindow){time, time}));
    while (end > model->begin && !mb_model_works_in(model, mb_grid_batch(grid, end - 1))) {
        end = mb_grid_floor(grid, end - 1);
    }
    return end;
}

/* The same, with the batches upstream that they read. `known` has the answer for each model seen.
 * NOLINTNEXTLINE(misc-no-recursion): the depth is that of the graph. */
static MbTime ended_upstream_by(const MbModel *model, MbTime time, GHashTable *known)
{
    const MbTime *answer = g_hash_table_lookup(known, model);
    if (answer != NULL) {
        return *answer;
    }
    MbTime end = ended_by(model, time);
    mb_foreach (const MbParent, parent, model->parents) {
        if (parent->by_window) {
            MbTime above = ended_upstream_by(parent->model, time, known);
            end = MIN(end, mb_period_before(parent->after, model->grid.zone, above));
        }
    }
    end = mb_grid_floor(&model->grid, end);
    g_hash_table_insert(known, (void *)model, g_memdup2(&end, sizeof end));
    return end;
}

/* No batch can be ready before the end of what it reads, so its time counts from there. A day that
 * waits for a parent's month reads a batch which ends with that month. */
MbOverdue mb_waits_overdue_until(const MbModel *model, MbTime now)
{
    MbTime until = mb_workdays_before(&model->calendar, model->wait_timeout, model->grid.zone, now);
    g_autoptr(GHashTable) known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return (MbOverdue){ended_by(model, until), ended_upstream_by(model, until, known)};
}
