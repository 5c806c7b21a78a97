#include "mbplan/plan/plan.h"

const char *mb_batch_status_name(MbBatchStatus status)
{
    static const char *const names[] = {"planned", "success", "failed", "skipped", "waiting"};
    return names[status];
}

static void clear_batch(void *batch)
{
    g_free(((MbBatch *)batch)->error);
    g_free(((MbBatch *)batch)->warning);
}

GArray *mb_batches_new(void)
{
    return mb_array_new(sizeof(MbBatch), clear_batch);
}

static void free_step(void *element)
{
    MbStep *step = element;
    g_array_unref(step->batches);
    g_array_unref(step->unready);
    g_ptr_array_unref(step->between);
    g_ptr_array_unref(step->views);
    g_ptr_array_unref(step->tests);
    g_clear_error(&step->error);
    g_free(step);
}

MbPlan *mb_plan_new(void)
{
    MbPlan *plan = g_new0(MbPlan, 1);
    plan->steps = g_ptr_array_new_with_free_func(free_step);
    plan->notices = g_ptr_array_new_with_free_func(g_free);
    plan->warnings = g_ptr_array_new_with_free_func(g_free);
    plan->may_go_stale = g_ptr_array_new();
    plan->downstream = g_ptr_array_new();
    plan->rebuilt_after = g_ptr_array_new();
    return plan;
}

void mb_plan_free(MbPlan *plan)
{
    g_ptr_array_unref(plan->steps);
    g_ptr_array_unref(plan->notices);
    g_ptr_array_unref(plan->warnings);
    g_ptr_array_unref(plan->may_go_stale);
    g_ptr_array_unref(plan->downstream);
    g_ptr_array_unref(plan->rebuilt_after);
    g_free(plan);
}

guint mb_step_count(const MbStep *step, MbBatchStatus status)
{
    guint count = 0;
    for (guint i = 0; i < step->batches->len; i++) {
        count += mb_step_batch(step, i)->status == status;
    }
    return count;
}

guint mb_step_count_kept(const MbStep *step)
{
    guint count = 0;
    mb_foreach (const MbBatch, batch, step->batches) {
        count += mb_batch_is_kept(batch);
    }
    return count;
}

GArray *mb_step_adjacent_batches(const MbStep *step)
{
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(MbBatches));
    MbBatches batches = {step->model, mb_step_batch(step, 0)->window, 1};
    for (guint i = 1; i < step->batches->len; i++) {
        MbWindow window = mb_step_batch(step, i)->window;
        if (window.start != batches.window.end) {
            g_array_append_val(windows, batches);
            batches = (MbBatches){step->model, window, 0};
        }
        batches.window.end = window.end;
        batches.count++;
    }
    g_array_append_val(windows, batches);
    return windows;
}

/* Both arrays are in time order, and give up their batches. */
static GArray *merge_batches(GArray *first, GArray *second)
{
    GArray *merged = mb_batches_new();
    guint next = 0;
    mb_foreach (MbBatch, later, second) {
        for (; next < first->len &&
               g_array_index(first, MbBatch, next).window.start <= later->window.start;
             next++) {
            g_array_append_val(merged, g_array_index(first, MbBatch, next));
        }
        MbBatch *last = merged->len > 0 ? &g_array_index(merged, MbBatch, merged->len - 1) : NULL;
        if (last == NULL || !mb_window_equal(last->window, later->window)) {
            g_array_append_val(merged, *later);
        } else if (later->status == MB_BATCH_WAITING) {
            clear_batch(later); /* That it was not tried again must not hide the first try. */
        } else {
            clear_batch(last);
            *last = *later;
        }
    }
    g_array_append_vals(merged, &g_array_index(first, MbBatch, next), first->len - next);
    g_free(g_array_steal(first, NULL));
    g_free(g_array_steal(second, NULL));
    return merged;
}

void mb_plan_add_batches(MbPlan *plan, MbStep *step, GArray *batches)
{
    g_autoptr(GArray) before = step->batches;
    plan->batches -= before->len;
    step->batches = merge_batches(before, batches);
    plan->batches += step->batches->len;
}

void mb_plan_set_aside_unready(MbPlan *plan, MbStep *step)
{
    g_autoptr(GArray) before = step->batches;
    bool became_ready = false;
    mb_foreach (const MbBatch, batch, before) {
        became_ready |= batch->was_waiting && batch->status == MB_BATCH_PLANNED;
    }
    step->batches = mb_batches_new();
    mb_foreach (MbBatch, batch, before) {
        if (batch->was_waiting && batch->status == MB_BATCH_PLANNED && !step->full_refresh &&
            plan->room-- <= 0) {
            plan->left_out++;
        } else if (!batch->is_incidental || became_ready) {
            g_array_append_vals(batch->status == MB_BATCH_PLANNED ? step->batches : step->unready,
                                batch, 1);
            batch->error = NULL;
        }
    }
    plan->batches -= before->len - step->batches->len;
    step->from_begin &= step->batches->len == before->len;
}

void mb_plan_take_back_unready(MbPlan *plan)
{
    mb_foreach_ptr (MbStep, step, plan->steps) {
        if (step->unready->len > 0) {
            mb_plan_add_batches(plan, step, step->unready);
        }
    }
}

void mb_plan_absorb(MbPlan *plan, MbPlan *second)
{
    guint place = 0;
    plan->leaves_gaps |= second->leaves_gaps;
    while (second->steps->len > 0) {
        MbStep *later = g_ptr_array_steal_index(second->steps, 0);
        MbStep **steps = (MbStep **)plan->steps->pdata;
        while (place < plan->steps->len && steps[place]->model->index < later->model->index) {
            place++;
        }
        if (place == plan->steps->len || steps[place]->model != later->model) {
            plan->batches += later->batches->len;
            g_ptr_array_insert(plan->steps, (int)place, later);
            continue;
        }
        MbStep *step = steps[place];
        mb_plan_add_batches(plan, step, later->batches);
        step->error = step->error != NULL ? step->error : g_steal_pointer(&later->error);
        if (later->between->len > 0) {
            GPtrArray *fewer = step->between;
            step->between = later->between;
            later->between = fewer;
        }
        free_step(later);
    }
}
