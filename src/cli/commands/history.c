#include "mbplan/report/history.h"
#include "cli/commands.h"
#include "mbplan/plan/advice.h"
#include "mbplan/plan/load/staleness.h"
#include "mbplan/plan/load/survey.h"

enum {
    SHOWN_IN_TEXT = 20
};

static int oldest_first(const void *a, const void *b)
{
    const MbEntry *first = *(const MbEntry *const *)a;
    const MbEntry *second = *(const MbEntry *const *)b;
    if (first->as_of != second->as_of) {
        return mb_compare(first->as_of, second->as_of);
    }
    return mb_compare(first->id, second->id);
}

/* Without a range, the states are those of the expected batches, but no attempt is left out. */
static bool choose_windows(const MbContext *context, const MbModel *model, MbWindow *of_states,
                           MbWindow *of_attempts, GError **error)
{
    MbRange range = mb_context_range(context);
    *of_states = mb_model_lifetime(model, context->clock.now);
    *of_attempts = MB_ALL_TIME;
    if (!mb_range_is_given(range)) {
        return true;
    }
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    g_ptr_array_add(models, (void *)model);
    if (!mb_range_check(range, models, context->clock.now, error) ||
        !mb_range_resolve(range, model, context->clock.now, of_states, error)) {
        return false;
    }
    *of_states = *of_attempts = mb_grid_widen(&model->grid, *of_states);
    return true;
}

static void print(const MbContext *context, MbHistory history)
{
    const MbArguments *arguments = context->arguments;
    history.limit = (guint)arguments->numbers[MB_FLAG_LIMIT];
    if (mb_arguments_format_is(arguments, "json")) {
        mb_history_print_json(context->out, &history, &context->invocation);
        return;
    }
    if (!mb_arguments_has(arguments, MB_FLAG_LIMIT)) {
        history.limit = SHOWN_IN_TEXT;
    }
    mb_history_print_text(context->out, &history, &context->invocation);
}

bool mb_cli_history(MbContext *context, GError **error)
{
    MbWindow of_states;
    MbWindow of_attempts;
    const MbModel *model = mb_context_operand_model(context, error);
    if (model == NULL || !choose_windows(context, model, &of_states, &of_attempts, error)) {
        return false;
    }
    g_autoptr(MbLedger) ledger = mb_context_read_ledger(context, error);
    if (ledger == NULL || !mb_ledger_begin(ledger, error)) {
        return false;
    }
    MbSeries series = mb_series(context->project, model);
    g_autoptr(MbCoverage) coverage = mb_staleness_coverage(ledger, context->project, model, error);
    MbTime now = context->clock.now;
    g_autoptr(GPtrArray) entries =
        coverage != NULL ? mb_ledger_entries(ledger, series, of_attempts, error) : NULL;
    g_autoptr(GPtrArray) recent =
        entries != NULL ? mb_ledger_entries(ledger, series, mb_advice_window(model, now), error)
                        : NULL;
    if (!mb_ledger_end(ledger, recent != NULL, error)) {
        return false;
    }
    g_autofree char *advice = mb_advice_on_lookback(model, recent, now);
    g_ptr_array_sort(entries, oldest_first);
    g_autoptr(GArray) spans = mb_batch_spans(model, coverage, of_states, now);
    print(context,
          (MbHistory){
              .model = model, .now = now, .spans = spans, .entries = entries, .advice = advice});
    return true;
}
