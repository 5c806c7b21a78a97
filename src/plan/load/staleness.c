#include "mbplan/plan/load/staleness.h"

#include "mbplan/base/log.h"
#include "mbplan/judge/staleness.h"
#include "mbplan/ledger/staleness.h"
#include "mbplan/plan/survey.h"

/* Adds the model's batches that read what was written to its parents since the last settling. */
static bool add_unsettled_parents(MbLedger *ledger, const MbProject *project, const MbModel *model,
                                  MbWindow *doubtful, GError **error)
{
    mb_foreach (const MbParent, parent, model->parents) {
        g_auto(MbStaleness) above = {0};
        if (!mb_ledger_staleness(ledger, mb_series(project, parent->model), &above, error)) {
            return false;
        }
        if (parent->by_window && !mb_window_is_empty(above.unsettled)) {
            *doubtful = mb_window_hull(*doubtful, mb_model_fed_by(model, parent, above.unsettled));
        }
    }
    return true;
}

static void fill_all(GArray *spans, GArray *more)
{
    for (guint i = 0; i < more->len; i++) {
        mb_spans_fill(spans, &g_array_index(more, MbSpan, i));
    }
    g_array_unref(more);
}

static bool find_stale(MbLedger *ledger, const MbProject *project, const MbModel *model,
                       MbWindow window, MbChangeRule rule, GArray *stale, GError **error)
{
    g_autoptr(GPtrArray) entries =
        mb_ledger_entries(ledger, mb_series(project, model), window, error);
    if (entries == NULL) {
        return false;
    }
    g_autoptr(GArray) replay = mb_replay(entries, window, rule);
    for (guint i = 0; replay->len > 0 && i < model->parents->len; i++) {
        const MbParent *parent = &g_array_index(model->parents, MbParent, i);
        if (!parent->by_window) {
            continue;
        }
        MbWindow read = mb_model_reads(model, parent->before, parent->after, window);
        g_autoptr(GPtrArray) above =
            mb_ledger_entries(ledger, mb_series(project, parent->model), read, error);
        if (above == NULL) {
            return false;
        }
        g_autoptr(GArray) parent_replay = mb_replay(above, read, rule);
        fill_all(stale, mb_stale_by_parent(model, replay, parent, parent_replay));
    }
    if (model->reads_this) {
        fill_all(stale, mb_stale_by_itself(model, replay));
    }
    return true;
}

static GArray *spans_outside(const GArray *spans, MbWindow window)
{
    const MbWindow sides[] = {{MB_TIME_MIN, window.start}, {window.end, MB_TIME_MAX}};
    GArray *outside = mb_spans_new();
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
        for (guint i = 0; i < spans->len; i++) {
            MbSpan span = g_array_index(spans, MbSpan, i);
            span.window = mb_window_intersect(span.window, sides[side]);
            mb_spans_append(outside, &span);
        }
    }
    return outside;
}

/* The stored answer, with whatever is in doubt worked out again. */
static bool bring_up_to_date(MbLedger *ledger, const MbProject *project, const MbModel *model,
                             MbStaleness *staleness, bool *changed, GError **error)
{
    if (!mb_ledger_staleness(ledger, mb_series(project, model), staleness, error)) {
        return false;
    }
    MbWindow doubtful = staleness->unsettled;
    if (!add_unsettled_parents(ledger, project, model, &doubtful, error)) {
        return false;
    }
    g_autofree char *old_premises = staleness->premises;
    staleness->premises = mb_stale_premises(model);
    if (g_strcmp0(old_premises, staleness->premises) != 0 ||
        (model->reads_this && !mb_window_is_empty(doubtful))) {
        doubtful = MB_ALL_TIME;
    }
    *changed = !mb_window_is_empty(doubtful);
    if (!*changed) {
        return true;
    }
    doubtful = mb_grid_widen(&model->grid, doubtful);
    g_autoptr(GArray) stored = staleness->spans;
    staleness->spans = spans_outside(stored, doubtful);
    return find_stale(ledger, project, model, doubtful, mb_stale_is_change, staleness->spans,
                      error);
}

MbCoverage *mb_staleness_coverage(MbLedger *ledger, const MbProject *project, const MbModel *model,
                                  GError **error)
{
    g_autoptr(MbCoverage) coverage = mb_ledger_coverage(ledger, mb_series(project, model), error);
    g_auto(MbStaleness) staleness = {0};
    bool changed = false;
    if (coverage != NULL && mb_stale_applies(model) && coverage->has_success) {
        if (!bring_up_to_date(ledger, project, model, &staleness, &changed, error)) {
            return NULL;
        }
        mb_spans_mark(&coverage->spans, staleness.spans);
    }
    return g_steal_pointer(&coverage);
}

bool mb_staleness_was_rewritten(MbLedger *ledger, const MbProject *project, const MbModel *model,
                                MbWindow batch)
{
    g_autoptr(GArray) stale = mb_spans_new();
    MbWindow read = {model->reads_this ? MB_TIME_MIN : batch.start, batch.end};
    if (mb_stale_applies(model) &&
        !find_stale(ledger, project, model, read, mb_stale_is_rewrite, stale, NULL)) {
        return true;
    }
    return stale->len > 0 && g_array_index(stale, MbSpan, stale->len - 1).window.end > batch.start;
}

static bool settle_all(MbLedger *ledger, const MbProject *project, GError **error)
{
    g_autoptr(GPtrArray) settled = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    mb_foreach_ptr (const MbModel, model, project->models) {
        g_auto(MbStaleness) staleness = {0};
        bool changed = false;
        if (!mb_stale_applies(model)) {
            continue;
        }
        if (!bring_up_to_date(ledger, project, model, &staleness, &changed, error) ||
            (changed &&
             !mb_ledger_store_staleness(ledger, mb_series(project, model), &staleness, error))) {
            return false;
        }
        g_ptr_array_add(settled, model->name);
    }
    return mb_ledger_settle(ledger, project->target.name, (const char *const *)settled->pdata,
                            error);
}

void mb_staleness_settle(MbLedger *ledger, const MbProject *project)
{
    g_autoptr(GError) error = NULL;
    if (!mb_ledger_begin(ledger, &error) ||
        !mb_ledger_end(ledger, settle_all(ledger, project, &error), &error)) {
        mb_log(MB_LOG_DEBUG, "could not store what is stale: %s", error->message);
    }
}
