#include "mbplan/plan/load/staleness.h"

#include "mbplan/judge/staleness.h"
#include "mbplan/ledger/staleness.h"
#include "mbplan/plan/load/survey.h"

/* Adds the model's batches that read what was written to its parents since the last settling. */
static bool add_unsettled_parents(MbLedger *ledger, const MbProject *project, const MbModel *model,
                                  MbWindow *doubtful, GError **error)
{
    for (guint i = 0; i < model->parents->len; i++) {
        const MbParent *parent = &g_array_index(model->parents, MbParent, i);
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
                       MbWindow window, GArray *stale, GError **error)
{
    g_autoptr(GPtrArray) entries =
        mb_ledger_entries(ledger, mb_series(project, model), window, error);
    if (entries == NULL) {
        return false;
    }
    g_autoptr(GArray) replay = mb_replay(entries, window);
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
        g_autoptr(GArray) parent_replay = mb_replay(above, read);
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
    return find_stale(ledger, project, model, doubtful, staleness->spans, error);
}

bool mb_lineage_mark_stale(MbLedger *ledger, const MbProject *project, const MbModel *model,
                           MbCoverage *coverage, GError **error)
{
    g_auto(MbStaleness) staleness = {0};
    bool changed = false;
    if (!mb_stale_applies(model) || !coverage->has_success) {
        return true;
    }
    if (!bring_up_to_date(ledger, project, model, &staleness, &changed, error)) {
        return false;
    }
    mb_stale_apply(coverage, staleness.spans);
    return true;
}

static bool settle_all(MbLedger *ledger, const MbProject *project, GError **error)
{
    g_autoptr(GPtrArray) settled = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (guint i = 0; i < project->models->len; i++) {
        const MbModel *model = project->models->pdata[i];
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

bool mb_lineage_settle(MbLedger *ledger, const MbProject *project, GError **error)
{
    return mb_ledger_begin(ledger, error) &&
           mb_ledger_end(ledger, settle_all(ledger, project, error), error);
}

static bool is_another_parent(const MbModel *model, const MbParent *parent, const MbTable *input)
{
    for (guint i = 0; i < model->parents->len; i++) {
        if (&g_array_index(model->parents, MbParent, i).model->table == input) {
            return &parent->model->table != input;
        }
    }
    return false;
}

static bool any_built_since(const GPtrArray *entries, MbTime since)
{
    for (guint i = 0; i < entries->len; i++) {
        const MbEntry *entry = entries->pdata[i];
        if (entry->status == MB_ENTRY_SUCCESS && entry->origin != MB_ORIGIN_ADOPT &&
            entry->written_at > since) {
            return true;
        }
    }
    return false;
}

/* The least that `window` should hold: the rows of the builds that lie in it and stand whole. dbt
 * reports rows affected, which is no count of a window. */
static int64_t rows_written(const GPtrArray *entries, MbWindow window)
{
    g_autoptr(GArray) replay = mb_replay(entries, window);
    int64_t rows = 0;
    for (guint first = 0, end = 0; first < replay->len; first = end) {
        const MbEntry *build = g_array_index(replay, MbReplayedSpan, first).built_by;
        MbWindow standing = {0};
        for (; end < replay->len && g_array_index(replay, MbReplayedSpan, end).built_by == build;
             end++) {
            standing = mb_window_hull(standing, g_array_index(replay, MbReplayedSpan, end).window);
        }
        if (build != NULL && build->rows != MB_UNKNOWN &&
            mb_window_equal(standing, build->window)) {
            rows += build->rows;
        }
    }
    return rows;
}

bool mb_lineage_explains(MbLedger *ledger, const MbProject *project, const MbModel *model,
                         const MbLoss *loss, bool *explained, GError **error)
{
    *explained = false;
    for (guint i = 0; !loss->input->is_source && i < model->parents->len; i++) {
        const MbParent *parent = &g_array_index(model->parents, MbParent, i);
        if (is_another_parent(model, parent, loss->input)) {
            continue;
        }
        g_autoptr(GPtrArray) entries =
            mb_ledger_entries(ledger, mb_series(project, parent->model), loss->window, error);
        if (entries == NULL) {
            return false;
        }
        bool lost_since = &parent->model->table == loss->input &&
                          loss->rows_left < rows_written(entries, loss->window);
        *explained |= !lost_since && any_built_since(entries, loss->read_at);
    }
    return true;
}
