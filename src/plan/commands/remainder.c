#include "mbplan/plan/commands/remainder.h"

#include "mbplan/time/windows.h"

static const MbStep *find_step(const MbPlan *plan, const MbModel *model)
{
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        if (step->model == model) {
            return step;
        }
    }
    return NULL;
}

static MbWindows *unbuilt_windows(const MbStep *wanted, const MbStep *tried)
{
    g_autoptr(MbWindows) built = mb_windows_new();
    for (guint i = 0; tried != NULL && i < tried->batches->len; i++) {
        if (mb_step_batch(tried, i)->status == MB_BATCH_SUCCESS ||
            mb_step_batch(tried, i)->status == MB_BATCH_WAITING ||
            mb_step_batch(tried, i)->is_withheld) {
            mb_windows_add(built, mb_step_batch(tried, i)->window);
        }
    }
    MbWindows *unbuilt = mb_windows_new();
    mb_foreach (const MbBatch, batch, wanted->batches) {
        if (!mb_windows_overlap(built, batch->window)) {
            mb_windows_add(unbuilt, batch->window);
        }
    }
    return unbuilt;
}

/* Takes over `command`. One without a range may serve several windows. */
static void add_command(MbRemainder *remainder, char *command)
{
    GPtrArray *commands = remainder->commands;
    if (commands->len > 0 && g_str_equal(commands->pdata[commands->len - 1], command)) {
        g_free(command);
    } else {
        g_ptr_array_add(commands, command);
    }
}

static void add_step(MbRemainder *remainder, const MbInvocation *invocation, const MbStep *wanted,
                     const MbStep *tried)
{
    g_autoptr(MbWindows) unbuilt = unbuilt_windows(wanted, tried);
    if (unbuilt->len > 0 && wanted->full_refresh) {
        mb_windows_add(unbuilt, mb_step_window(wanted));
    }
    for (guint i = 0; i < unbuilt->len; i++) {
        g_autofree char **commands = mb_pasteable_build(invocation, wanted, unbuilt->at[i]);
        for (char **command = commands; *command != NULL; command++) {
            add_command(remainder, *command);
        }
        remainder->batches += mb_grid_count(&wanted->model->grid, unbuilt->at[i]);
        remainder->includes_fed = remainder->includes_fed || wanted->fed_batches > 0;
    }
}

static void add_plan(MbRemainder *remainder, const MbInvocation *invocation, const MbPlan *wanted,
                     const MbPlan *outcome)
{
    mb_foreach_ptr (const MbStep, step, wanted->steps) {
        if (!mb_model_is_tracked(step->model)) {
            add_step(remainder, invocation, step, find_step(outcome, step->model));
        }
    }
}

/* The plan as it would have been without --max-batches, or NULL if that cannot be told: it is past
 * the limit, or the warehouse knew better than the ledger which tables exist. */
static MbPlan *plan_without_cut(const MbSurvey *before, MbRequest request, const MbPlan *outcome)
{
    request.max_batches = 0;
    g_autoptr(MbPlan) whole = mb_plan_make(before, &request, NULL, NULL);
    bool agrees = whole != NULL && whole->batches >= outcome->batches + outcome->left_out &&
                  (request.backfill || whole->batches == outcome->batches + outcome->left_out);
    return agrees ? g_steal_pointer(&whole) : NULL;
}

MbRemainder mb_remainder_of(const MbPlan *outcome, const MbSurvey *before, MbRequest request,
                            const MbInvocation *invocation)
{
    g_autoptr(MbPlan) whole =
        outcome->left_out > 0 ? plan_without_cut(before, request, outcome) : NULL;
    MbRemainder remainder = {g_ptr_array_new_with_free_func(g_free),
                             .is_unknown = outcome->left_out > 0 && whole == NULL};
    if (remainder.is_unknown) {
        remainder.batches = outcome->left_out;
    } else {
        add_plan(&remainder, invocation, whole != NULL ? whole : outcome, outcome);
    }
    return remainder;
}

void mb_remainder_clear(MbRemainder *remainder)
{
    g_ptr_array_unref(remainder->commands);
}
