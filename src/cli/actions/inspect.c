/* What --verify, `adopt` and `diff` share. */
#include "cli/actions.h"

#include "interrupt.h"
#include "mbplan/plan/load/staleness.h"

/* The input is checked first, because bad input must not leave a new ledger behind. */
static bool begin(const MbContext *context, MbInspectOptions *options, MbInterrupt *interrupt,
                  GError **error)
{
    MbRange range = mb_context_range(context);
    if (!mb_context_check_target(context, error) ||
        !mb_range_check(range, context->models, context->clock.now, error)) {
        return false;
    }
    g_autoptr(MbLedger) ledger = mb_context_write_ledger(context, error);
    if (ledger == NULL || !mb_interrupt_watch(interrupt, error)) {
        return false;
    }
    *options = (MbInspectOptions){
        .project = context->project,
        .models = context->models,
        .ledger = g_steal_pointer(&ledger),
        .clock = context->clock,
        .range = range,
        .stop = interrupt->stop,
    };
    return true;
}

static void end(const MbInspectOptions *options, MbInterrupt *interrupt)
{
    mb_interrupt_end(interrupt);
    mb_staleness_settle(options->ledger, options->project);
    mb_ledger_close(options->ledger);
}

GArray *mb_inspect(MbContext *context, MbInspect inspect, GError **error)
{
    MbInspectOptions options;
    MbInterrupt interrupt;
    if (!begin(context, &options, &interrupt, error)) {
        return NULL;
    }
    GArray *inspections = inspect(&options, error);
    end(&options, &interrupt);
    for (guint i = 0; inspections != NULL && i < inspections->len; i++) {
        const MbInspection *inspection = &g_array_index(inspections, MbInspection, i);
        mb_context_complain(context, inspection->model->name, inspection->error);
    }
    return inspections;
}

bool mb_compare_selected(MbContext *context, MbDiffLimits limits, GArray **diffs, GError **error)
{
    MbDiffOptions options = {
        .limits = limits,
        .threads = context->invocation.threads,
        .rows = (guint)context->arguments->numbers[MB_FLAG_ROWS],
    };
    MbInterrupt interrupt;
    if (!begin(context, &options.inspect, &interrupt, error)) {
        return false;
    }
    bool ok = mb_diff_with_progress(options, diffs, error);
    end(&options.inspect, &interrupt);
    for (guint i = 0; *diffs != NULL && i < (*diffs)->len; i++) {
        const MbModelDiff *diff = &g_array_index(*diffs, MbModelDiff, i);
        mb_context_complain(context, diff->model->name, diff->error);
    }
    return ok;
}
