#include "mbplan/plan/commands/calls.h"

static void free_call(void *call)
{
    g_ptr_array_unref(((MbCall *)call)->steps);
    g_free(call);
}

GPtrArray *mb_calls_new(void)
{
    return g_ptr_array_new_with_free_func(free_call);
}

guint mb_calls_append(GPtrArray *calls, MbStep *step, MbWindow window, bool may_share)
{
    MbCall call = {g_ptr_array_new(), window, may_share};
    g_ptr_array_add(call.steps, step);
    g_ptr_array_add(calls, g_memdup2(&call, sizeof call));
    return calls->len - 1;
}

typedef struct {
    MbWindow window;
    guint call;
} Placement;

static guint last_call_in(const GArray *placements, MbWindow window)
{
    guint last = 0;
    for (guint i = 0; placements != NULL && i < placements->len; i++) {
        const Placement *placement = &g_array_index(placements, Placement, i);
        if (mb_window_overlaps(placement->window, window)) {
            last = MAX(last, placement->call);
        }
    }
    return last;
}

/* A child may share its parent's call: a builder that shares calls builds the parent first, and
 * skips the child if any of that fails. */
static guint earliest_call(GHashTable *placed, const MbStep *step, MbWindow window)
{
    const MbModel *model = step->model;
    bool keeps_order = model->reads_this || step->newest_first;
    guint earliest =
        keeps_order ? last_call_in(g_hash_table_lookup(placed, model), MB_ALL_TIME) : 0;
    mb_foreach (const MbParent, parent, model->parents) {
        MbWindow read = parent->by_window
                            ? mb_model_reads(model, parent->before, parent->after, window)
                            : MB_ALL_TIME;
        guint last = last_call_in(g_hash_table_lookup(placed, parent->model), read);
        earliest = MAX(earliest, last);
    }
    return earliest;
}

GPtrArray *mb_calls_cover(const MbPlan *plan, MbCallPlacer place)
{
    GPtrArray *calls = mb_calls_new();
    g_autoptr(GHashTable) placed =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    mb_foreach_ptr (MbStep, step, plan->steps) {
        g_autoptr(GArray) windows = mb_step_adjacent_batches(step);
        GArray *placements = g_array_new(FALSE, FALSE, sizeof(Placement));
        g_hash_table_insert(placed, (void *)step->model, placements);
        for (guint j = 0; j < windows->len; j++) {
            guint next = step->newest_first ? windows->len - 1 - j : j;
            MbWindow window = g_array_index(windows, MbBatches, next).window;
            guint earliest = earliest_call(placed, step, window);
            Placement placement = {window, place(calls, earliest, step, window)};
            g_array_append_val(placements, placement);
        }
    }
    return calls;
}
