/* Starts a ledger from tables that exist. Only time that the ledger knows nothing of is adopted, so
 * adopting again cannot bless what --verify has found wrong. */
#include "mbplan/verify/verify.h"

#include "inspector.h"
#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/text.h"
#include "mbplan/plan/batch_spans.h"
#include "mbplan/plan/survey.h"

static bool want_batches(MbInspector *inspector, const MbInspection *inspection, GError **error)
{
    const MbModel *model = inspection->model;
    int64_t count = mb_grid_count(&model->grid, inspection->window);
    if (count > MB_MAX_PLAN_BATCHES) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "%s has %s to adopt, past the limit of %s; check its begin and batch_size, "
                       "or give --start and --end",
                       model->name, mb_count(count, "batch", "batches").text,
                       mb_number(MB_MAX_PLAN_BATCHES).text);
    }
    for (MbTime start = inspection->window.start; start < inspection->window.end;) {
        MbWindow batch = mb_grid_batch(&model->grid, start);
        mb_inspector_want(inspector, model, batch);
        start = batch.end;
    }
    return true;
}

static MbEntry *entry_for(const MbWindowCounts *counts, MbState state)
{
    MbEntry *entry = mb_entry_new(counts->window, MB_ENTRY_SUCCESS, MB_ORIGIN_ADOPT, counts->now);
    entry->rank = MB_TIME_MIN;
    if (state == MB_STATE_PARTIAL) {
        /* It has no counts, since whatever fills it may go on doing so. */
        entry->as_of = counts->window.start;
        entry->note = g_strdup("adopted, and may be incomplete: no rows follow it");
        return entry;
    }
    entry->rows = counts->table.rows;
    entry->checksum = g_strdup(counts->table.checksum);
    entry->inputs = g_array_ref(counts->inputs);
    return entry;
}

/* Goes from the newest batch back, since a batch's state depends on those after it. */
static bool adopt_span(const MbInspector *inspector, MbInspection *inspection,
                       const MbBatchSpan *span, bool *before_hole, GError **error)
{
    const MbInspectOptions *options = inspector->options;
    const MbModel *model = inspection->model;
    for (MbTime end = span->window.end; end > span->window.start;) {
        MbWindow batch = mb_grid_batch(&model->grid, end - 1);
        g_auto(MbWindowCounts) counts = mb_inspector_read(inspector, model, batch);
        MbState state = mb_judge_unrecorded(&counts, *before_hole);
        *before_hole = state == MB_STATE_MISSING || (state == MB_STATE_EMPTY && *before_hole);
        end = batch.start;
        if (span->state != MB_STATE_MISSING) {
            continue;
        }
        inspection->batches[state]++;
        g_autoptr(MbEntry) entry = state != MB_STATE_MISSING ? entry_for(&counts, state) : NULL;
        if (entry != NULL &&
            !mb_ledger_add_own(options->ledger, mb_series(options->project, model), entry, error)) {
            return false;
        }
    }
    return true;
}

static bool adopt_model(const MbInspector *inspector, MbInspection *inspection, GError **error)
{
    const MbInspectOptions *options = inspector->options;
    MbSeries series = mb_series(options->project, inspection->model);
    g_autoptr(MbCoverage) coverage = mb_ledger_coverage(options->ledger, series, error);
    if (coverage == NULL) {
        return false;
    }
    /* Even a table with no rows has now been looked at, and its holes may be repaired. */
    g_autoptr(MbEntry) start =
        mb_entry_new(inspection->window, MB_ENTRY_VOID, MB_ORIGIN_ADOPT, options->clock.now);
    start->rank = MB_TIME_MIN;
    if (!coverage->has_history && !mb_ledger_add_own(options->ledger, series, start, error)) {
        return false;
    }
    g_autoptr(GArray) spans =
        mb_batch_spans(inspection->model, coverage, inspection->window, options->clock.now);
    bool before_hole = true;
    for (guint i = spans->len; i-- > 0;) {
        if (!adopt_span(inspector, inspection, &g_array_index(spans, MbBatchSpan, i), &before_hole,
                        error)) {
            return false;
        }
    }
    return true;
}

static bool adopt_all(const MbInspector *inspector, GError **error)
{
    mb_foreach (MbInspection, inspection, inspector->inspections) {
        if (mb_inspection_why_not(inspection) != NULL) {
            continue;
        }
        if (mb_inspector_is_absent(inspector, &inspection->model->table)) {
            inspection->skipped = "its table does not exist";
        } else if (!adopt_model(inspector, inspection, error)) {
            return false;
        }
    }
    return mb_inspector_remember(inspector, error);
}

GArray *mb_adopt(const MbInspectOptions *options, GError **error)
{
    g_auto(MbInspector) inspector = {0};
    bool ok = mb_inspector_init(&inspector, options, false, error);
    for (guint i = 0; ok && i < inspector.inspections->len; i++) {
        const MbInspection *inspection = &g_array_index(inspector.inspections, MbInspection, i);
        ok = inspection->skipped != NULL || want_batches(&inspector, inspection, error);
    }
    ok = ok && mb_inspector_count(&inspector, error) && mb_ledger_begin(options->ledger, error) &&
         mb_ledger_end(options->ledger, adopt_all(&inspector, error), error);
    return ok ? g_steal_pointer(&inspector.inspections) : NULL;
}
