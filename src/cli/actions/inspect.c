/* What --verify and `adopt` share. */
#include "cli/actions.h"

#include "interrupt.h"
#include "mbplan/plan/load/staleness.h"

GArray *mb_inspect(MbContext *context, MbInspect inspect, GError **error)
{
    /* The input is checked first, because bad input must not leave a new ledger behind. */
    MbRange range = mb_context_range(context);
    if (!mb_context_check_target(context, error) ||
        !mb_range_check(range, context->models, context->clock.now, error)) {
        return NULL;
    }
    g_autoptr(MbLedger) ledger = mb_context_write_ledger(context, error);
    MbInterrupt interrupt;
    if (ledger == NULL || !mb_interrupt_watch(&interrupt, error)) {
        return NULL;
    }
    MbInspectOptions options = {
        .project = context->project,
        .models = context->models,
        .ledger = ledger,
        .clock = context->clock,
        .range = range,
        .stop = interrupt.stop,
    };
    GArray *inspections = inspect(&options, error);
    mb_interrupt_end(&interrupt);
    mb_staleness_settle(ledger, context->project);
    for (guint i = 0; inspections != NULL && i < inspections->len; i++) {
        const MbInspection *inspection = &g_array_index(inspections, MbInspection, i);
        mb_context_complain(context, inspection->model->name, inspection->error);
    }
    return inspections;
}
