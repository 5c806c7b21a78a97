/* What --verify and `adopt` share. */
#include "actions.h"

#include "interrupt.h"
#include "mbplan/plan/load/staleness.h"
#include "mbplan/verify/project_warehouse.h"

/* Bad input must not leave a new ledger behind. This does not connect. */
static bool check_input(const MbContext *context, GError **error)
{
    g_autoptr(MbReader) reader = mb_project_reader(context->project, true, NULL, error);
    return reader != NULL &&
           mb_range_check(mb_context_range(context), context->models, context->clock.now, error);
}

GArray *mb_inspect(MbContext *context, MbInspect inspect, GError **error)
{
    g_autoptr(MbLedger) ledger =
        check_input(context, error) ? mb_context_write_ledger(context, error) : NULL;
    MbInterrupt interrupt;
    if (ledger == NULL || !mb_interrupt_watch(&interrupt, error)) {
        return NULL;
    }
    MbInspectOptions options = {
        .project = context->project,
        .models = context->models,
        .ledger = ledger,
        .clock = context->clock,
        .range = mb_context_range(context),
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
