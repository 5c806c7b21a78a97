/* Starts a ledger from tables that exist. Only time that the ledger knows nothing of is adopted, or
 * that an earlier adoption left in doubt. So adopting again cannot bless what --verify has found
 * wrong. */
#include "adopt.h"

#include "mbplan/judge/adoption.h"
#include "mbplan/judge/observed.h"
#include "mbplan/plan/batch_spans.h"
#include "mbplan/plan/survey.h"
#include "mbplan/project/gates.h"
#include "mbplan/verify/watch.h"

bool mb_adopt_want(MbInspector *inspector, const MbInspection *inspection, GError **error)
{
    const MbModel *model = inspection->model;
    if (!mb_inspector_check_size(inspection, "adopt", error)) {
        return false;
    }
    for (MbTime start = inspection->window.start; start < inspection->window.end;) {
        MbWindow batch = mb_grid_batch(&model->grid, start);
        mb_inspector_want(inspector, model, batch, NULL);
        start = batch.end;
    }
    return true;
}

static bool is_one_to_one(const MbJudging *judging)
{
    const MbInspection *inspection = judging->inspection;
    const MbModel *model = inspection->model;
    MbRowMatches matches = {0};
    for (MbTime start = inspection->window.start; start < inspection->window.end;) {
        MbWindow batch = mb_grid_batch(&model->grid, start);
        g_auto(MbWindowCounts) counts = mb_inspector_read(judging->inspector, model, batch, NULL);
        mb_row_matches_add(&matches, &counts);
        start = batch.end;
    }
    return mb_is_one_to_one(model, matches);
}

static bool find_sparse(const MbJudging *judging, bool *is, GError **error)
{
    const MbInspectOptions *options = judging->inspector->options;
    const MbModel *model = judging->inspection->model;
    if (!mb_model_is_classic(model)) {
        return true;
    }
    g_autoptr(GPtrArray) entries =
        mb_ledger_entries(options->ledger, mb_series(options->project, model), MB_ALL_TIME, error);
    *is = entries != NULL && mb_is_sparse(entries);
    return entries != NULL;
}

/* `doubt` is NULL unless it is partial. It then has no counts, since whatever fills it may go on.
 */
static bool add_adoption(MbJudging *judging, const MbWindowCounts *counts, const char *doubt,
                         GError **error)
{
    g_auto(MbLossFound) found = {0};
    if (!mb_losses_find(&judging->losses, NULL, counts, &found, error)) {
        return false;
    }
    MbEntry *entry = mb_entry_new(counts->window, MB_ENTRY_SUCCESS, MB_ORIGIN_ADOPT, counts->now);
    g_ptr_array_add(judging->entries, entry);
    entry->rank = MB_TIME_MIN;
    entry->loss = found.loss;
    if (doubt != NULL) {
        entry->as_of = counts->window.start;
        entry->note = g_strconcat(doubt, found.note != NULL ? "; " : "", found.note, NULL);
        return true;
    }
    entry->note = g_strdup(found.note);
    entry->rows = counts->table.rows;
    entry->checksum = g_strdup(counts->table.checksum);
    entry->inputs = g_array_ref(counts->inputs);
    return true;
}

/* Of the partial spans, only those of an adoption have a note. */
static bool was_left_in_doubt(const MbBatchSpan *span)
{
    return span->state == MB_STATE_PARTIAL && span->cause->note != NULL;
}

/* Goes from the newest batch back, since a batch's state depends on those after it. */
static bool adopt_span(MbJudging *judging, const MbBatchSpan *span, MbSurroundings *around,
                       MbTime dbt_ran_at, GError **error)
{
    const MbModel *model = judging->inspection->model;
    for (MbTime end = span->window.end; end > span->window.start;) {
        MbWindow batch = mb_grid_batch(&model->grid, end - 1);
        g_auto(MbWindowCounts) counts = mb_inspector_read(judging->inspector, model, batch, NULL);
        g_autofree char *doubt = NULL;
        around->has_run_after = dbt_ran_at != MB_TIME_MAX && dbt_ran_at >= batch.end;
        around->is_day_off = !mb_model_works_in(model, batch);
        around->awaits_dbt = mb_inputs_loaded_since(counts.inputs, dbt_ran_at);
        mb_judge_leave_out_new_rows(counts.inputs, dbt_ran_at);
        MbState state = mb_judge_unrecorded(&counts, *around, &doubt);
        around->before_hole =
            state == MB_STATE_MISSING || (state == MB_STATE_EMPTY && around->before_hole);
        around->may_be_unready &= counts.table.rows == 0;
        end = batch.start;
        if (span->state != MB_STATE_MISSING &&
            !(was_left_in_doubt(span) && state == MB_STATE_DONE)) {
            continue;
        }
        judging->inspection->batches[state]++;
        if (state != MB_STATE_MISSING && !add_adoption(judging, &counts, doubt, error)) {
            return false;
        }
    }
    return true;
}

/* Even a table with no rows has now been looked at, and its holes may be repaired. */
static void begin_history(MbJudging *judging)
{
    MbEntry *start = mb_entry_new(judging->inspection->window, MB_ENTRY_VOID, MB_ORIGIN_ADOPT,
                                  judging->inspector->options->clock.now);
    start->rank = MB_TIME_MIN;
    g_ptr_array_add(judging->entries, start);
}

bool mb_adopt_model(MbJudging *judging, GError **error)
{
    const MbInspectOptions *options = judging->inspector->options;
    MbInspection *inspection = judging->inspection;
    const MbModel *model = inspection->model;
    if (mb_inspector_is_absent(judging->inspector, &model->table)) {
        inspection->skipped = "its table does not exist";
        return true;
    }
    g_autoptr(MbCoverage) coverage =
        mb_ledger_coverage(options->ledger, mb_series(options->project, model), error);
    if (coverage == NULL) {
        return false;
    }
    if (!coverage->has_history) {
        begin_history(judging);
    }
    g_autoptr(GArray) spans =
        mb_batch_spans(model, coverage, inspection->window, options->clock.now);
    MbSurroundings around = {.before_hole = true,
                             .is_one_to_one = is_one_to_one(judging),
                             .may_be_unready = mb_model_has_conditions(model)};
    MbTime ran_at = MB_TIME_MAX;
    bool ok = mb_classic_last_run(options, model, &ran_at, error) &&
              find_sparse(judging, &around.is_sparse, error);
    for (guint i = spans->len; ok && i-- > 0;) {
        ok = adopt_span(judging, &g_array_index(spans, MbBatchSpan, i), &around, ran_at, error);
    }
    return ok;
}
