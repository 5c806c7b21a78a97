#include "mbplan/verify/verify.h"

#include "adopt.h"
#include "history.h"
#include "published.h"
#include "verify.h"

#include "mbplan/base/text.h"
#include "mbplan/judge/adoption.h"
#include "mbplan/plan/survey.h"
#include "mbplan/time/windows.h"
#include "mbplan/verify/reader/choose.h"
#include "mbplan/verify/watch.h"

/* Where a model's ledger stood when the counting began. No more is kept of it meanwhile, so that
 * memory follows the largest model and not the project. */
typedef struct {
    int64_t last_id;
    MbWindows *running;
} Before;

static Before before_counting(const MbBuiltHistory *history)
{
    Before before = {history->last_id, mb_windows_new()};
    mb_foreach_ptr (const MbEntry, entry, history->entries) {
        if (entry->status == MB_ENTRY_RUNNING) {
            mb_windows_add(before.running, entry->window);
        }
    }
    return before;
}

static void want_history(MbInspector *inspector, const MbModel *model,
                         const MbBuiltHistory *history)
{
    mb_foreach (const MbBuiltWindow, built, history->built) {
        g_autoptr(GArray) finer = mb_finer_windows(model, built);
        mb_inspector_want(inspector, model, built->measured, mb_replayed_counts(built->span));
        mb_foreach (const MbWindow, window, finer) {
            mb_inspector_want(inspector, model, *window, NULL);
        }
    }
    mb_foreach (const MbUnbuiltWindow, unbuilt, history->unbuilt) {
        mb_inspector_want(inspector, model, unbuilt->window, NULL);
    }
}

static bool want_model(MbInspector *inspector, MbInspection *inspection, Before *before,
                       GError **error)
{
    const MbModel *model = inspection->model;
    g_auto(MbBuiltHistory) history = {0};
    if (!mb_inspector_check_size(inspection, "verify", &inspection->error)) {
        return true;
    }
    if (!mb_built_history_read(&history, inspector->options, inspection, error) ||
        (model->observe && !mb_adopt_want(inspector, inspection, error))) {
        return false;
    }
    *before = before_counting(&history);
    want_history(inspector, model, &history);
    if (history.built->len == 0 && !model->observe) {
        inspection->skipped =
            inspection->limited
                ? "nothing is built within its verify_window; --start looks further back"
                : "nothing is built in that time";
    } else {
        mb_row_counts_want_repeats(mb_inspector_counts(inspector, &model->table),
                                   model->unique_key);
    }
    return true;
}

static MbWindows *touched_since(const MbBuiltHistory *history, const Before *before)
{
    MbWindows *touched = mb_windows_new();
    mb_windows_add_all(touched, before->running);
    mb_foreach_ptr (const MbEntry, entry, history->entries) {
        if (entry->id > before->last_id) {
            mb_windows_add(touched, entry->window);
        }
    }
    return touched;
}

/* Rows that were written while the tables were being counted may or may not be in the counts. */
static bool was_counted(const MbJudging *judging, MbWindow window, const MbWindows *touched)
{
    const MbModel *model = judging->inspection->model;
    return !mb_windows_overlap(touched, window) &&
           mb_row_counts_has(mb_inspector_counts(judging->inspector, &model->table), model, window);
}

static void notice_repeats(MbJudging *judging)
{
    const MbModel *model = judging->inspection->model;
    MbNoticeFound found = {"duplicates", mb_windows_new(), NULL};
    int64_t repeats = mb_row_counts_repeats(mb_inspector_counts(judging->inspector, &model->table),
                                            model, found.where);
    g_autofree char *key = g_strjoinv(", ", model->unique_key);
    found.detail = g_strdup_printf("%s of unique_key (%s) %s more than once in the table",
                                   mb_count(repeats, "value", "values").text, key,
                                   repeats == 1 ? "appears" : "appear");
    g_array_append_val(judging->notices, found);
}

/* Where mbplan built a batch from these very inputs, a rebuild would give the same rows; so a
 * failure to reconcile is a fault of the model, and a notice rather than a gap. */
static void notice_unreconciled(MbJudging *judging, const MbBuiltHistory *history)
{
    const MbModel *model = judging->inspection->model;
    MbNoticeFound found = {"unreconciled", mb_windows_new(), NULL};
    MbWindow where = {0};
    for (guint i = 0; model->reconcile_rows && i < history->built->len; i++) {
        const MbBuiltWindow *built = &g_array_index(history->built, MbBuiltWindow, i);
        const MbEntry *attempt = built->span->built_by;
        int64_t read =
            mb_entry_is_true_to_inputs(attempt) ? mb_entry_rows_read(attempt) : MB_UNKNOWN;
        if (read == MB_UNKNOWN || mb_entry_rows(attempt) == MB_UNKNOWN ||
            read == mb_entry_rows(attempt) || !mb_entry_is_whole(attempt)) {
            continue;
        }
        where = mb_window_hull(where, built->window);
        if (found.detail == NULL) {
            found.detail = g_strdup_printf("reconcile: %s was built with %s from %s",
                                           mb_grid_label(&model->grid, built->window.start).text,
                                           mb_count(mb_entry_rows(attempt), "row", "rows").text,
                                           mb_count(read, "input row", "input rows").text);
        }
    }
    mb_windows_add(found.where, where);
    g_array_append_val(judging->notices, found);
}

/* Counts of a coarser batch stop being comparable once a part of it is rebuilt. So while they still
 * hold, each of today's batches is given counts of its own. */
static void refine_counts(MbJudging *judging, const MbBuiltWindow *built)
{
    const MbModel *model = judging->inspection->model;
    g_autoptr(GArray) finer = mb_finer_windows(model, built);
    mb_foreach (const MbWindow, window, finer) {
        g_auto(MbWindowCounts) now = mb_inspector_read(judging->inspector, model, *window, NULL);
        g_ptr_array_add(judging->entries, mb_judge_baseline(built, &now));
    }
}

/* A classic model takes late rows in its next run. */
static bool judge_built(MbJudging *judging, const MbBuiltWindow *built, GError **error)
{
    const MbModel *model = judging->inspection->model;
    g_auto(MbWindowCounts) now = mb_inspector_read(judging->inspector, model, built->measured,
                                                   mb_replayed_counts(built->span));
    g_auto(MbLossFound) found = {0};
    if (mb_inputs_loaded_since(now.inputs, built->dbt_ran_at)) {
        return true;
    }
    if (!mb_losses_find(&judging->losses, built->span, &now, &found, error)) {
        return false;
    }
    MbJudgement judgement = mb_judge_built(model, built, &now, &found);
    judging->inspection->new_baselines += judgement.took_baseline;
    if (judgement.finding != NULL) {
        g_ptr_array_add(judging->entries, judgement.finding);
    }
    if (judgement.passed) {
        refine_counts(judging, built);
    }
    return true;
}

static bool judge_unbuilt(MbJudging *judging, const MbUnbuiltWindow *unbuilt, GError **error)
{
    g_auto(MbWindowCounts) now =
        mb_inspector_read(judging->inspector, judging->inspection->model, unbuilt->window, NULL);
    g_auto(MbLossFound) found = {0};
    if (!mb_losses_find(&judging->losses, NULL, &now, &found, error)) {
        return false;
    }
    MbEntry *finding = mb_judge_unbuilt(unbuilt->span, &now, &found);
    if (finding != NULL) {
        g_ptr_array_add(judging->entries, finding);
    }
    return true;
}

/* Whether the model was one-to-one in the counts on record, which a fault has not had time to
 * spoil.
 */
static bool was_one_to_one(const MbJudging *judging, bool *was, GError **error)
{
    const MbInspectOptions *options = judging->inspector->options;
    const MbModel *model = judging->inspection->model;
    g_autoptr(GPtrArray) entries =
        mb_ledger_entries(options->ledger, mb_series(options->project, model), MB_ALL_TIME, error);
    *was = entries != NULL && mb_is_one_to_one(model, mb_row_matches_on_record(entries));
    return entries != NULL;
}

/* Finds whether a dbt model writes one row for each input row. Other models do not need this: only
 * dbt reads its inputs some time after mbplan has counted them. */
static bool find_one_to_one(const MbJudging *judging, const MbBuiltHistory *history, bool *is,
                            GError **error)
{
    const MbModel *model = judging->inspection->model;
    MbRowMatches matches = {0};
    bool has_excess = false;
    for (guint i = 0; model->dbt != NULL && i < history->built->len; i++) {
        const MbBuiltWindow *built = &g_array_index(history->built, MbBuiltWindow, i);
        g_auto(MbWindowCounts) now = mb_inspector_read(judging->inspector, model, built->measured,
                                                       mb_replayed_counts(built->span));
        mb_row_matches_add(&matches, &now);
        has_excess |= now.inputs->len > 0 && now.table.rows > now.input_rows;
    }
    *is = model->dbt != NULL && mb_is_one_to_one(model, matches);
    return *is || !has_excess || was_one_to_one(judging, is, error);
}

/* dbt may also run where mbplan never hears of it, and rows of a later batch show that it has. */
static bool find_last_run(const MbJudging *judging, MbTime *at, GError **error)
{
    const MbInspectOptions *options = judging->inspector->options;
    const MbModel *model = judging->inspection->model;
    const MbRowCounts *counts = mb_inspector_counts(judging->inspector, &model->table);
    if (!mb_classic_last_run(options, model, at, error)) {
        return false;
    }
    MbWindow ended =
        mb_window_intersect(judging->inspection->window, mb_model_ended(model, options->clock.now));
    for (MbTime end = ended.end; counts != NULL && end > MAX(*at, ended.start);) {
        MbWindow batch = mb_grid_batch(&model->grid, end - 1);
        if (mb_row_counts_has(counts, model, batch) &&
            mb_row_counts_read(counts, model, batch).rows > 0) {
            *at = MAX(*at, batch.start);
        }
        end = batch.start;
    }
    return true;
}

static bool judge_history(MbJudging *judging, const Before *before, MbBuiltHistory *history,
                          GError **error)
{
    if (!mb_built_history_read(history, judging->inspector->options, judging->inspection, error)) {
        return false;
    }
    judging->last_id = history->last_id;
    g_autoptr(MbWindows) touched = touched_since(history, before);
    bool is_one_to_one = false;
    MbTime dbt_ran_at = MB_TIME_MAX;
    bool ok = find_one_to_one(judging, history, &is_one_to_one, error) &&
              find_last_run(judging, &dbt_ran_at, error);
    mb_foreach (MbBuiltWindow, built, history->built) {
        built->is_one_to_one = is_one_to_one;
        built->dbt_ran_at = dbt_ran_at;
        if (ok && was_counted(judging, built->measured, touched)) {
            mb_published_judge(judging, built);
            ok = judge_built(judging, built, error);
        }
    }
    mb_foreach (const MbUnbuiltWindow, unbuilt, history->unbuilt) {
        ok = ok && (!was_counted(judging, unbuilt->window, touched) ||
                    judge_unbuilt(judging, unbuilt, error));
    }
    return ok;
}

static bool judge_model(MbJudging *judging, GError **error)
{
    const MbInspectOptions *options = judging->inspector->options;
    const MbInspection *inspection = judging->inspection;
    const MbModel *model = inspection->model;
    g_auto(MbBuiltHistory) history = {0};
    const Before *before = judging->context;
    if (!judge_history(judging, &before[model->index], &history, error)) {
        return false;
    }
    notice_repeats(judging);
    notice_unreconciled(judging, &history);
    judging->checked = (MbChecked){
        .by = model->table.checksum ? MB_CHECKED_BY_CHECKSUMS : MB_CHECKED_BY_COUNTS,
        .at = options->clock.now,
        .is_partial =
            !mb_window_equal(inspection->window, mb_model_writable(model, options->clock.now)),
    };
    bool is_gone = mb_inspector_is_absent(judging->inspector, &model->table);
    return !model->observe || is_gone || mb_adopt_model(judging, error);
}

static bool judge_batches(MbJudging *judging, GError **error)
{
    g_auto(MbBuiltHistory) history = {0};
    return judge_history(judging, judging->context, &history, error);
}

bool mb_verify_batches(MbInspector *inspector, const MbModel *model, const MbWindows *batches,
                       GError **failure, GError **error)
{
    MbInspection *inspection = mb_inspector_restart(inspector, model, batches);
    g_auto(MbBuiltHistory) history = {0};
    if (!mb_built_history_read(&history, inspector->options, inspection, error)) {
        return false;
    }
    want_history(inspector, model, &history);
    for (guint i = 0; i < batches->len; i++) {
        for (MbWindow batch = {.end = batches->at[i].start}; batch.end < batches->at[i].end;) {
            batch = mb_grid_batch(&model->grid, batch.end);
            mb_inspector_want(inspector, model, batch, NULL);
        }
    }
    Before before = before_counting(&history);
    bool ok = mb_inspector_count(inspector, error) &&
              mb_judge_inspections(inspector, judge_batches, &before, error);
    mb_windows_free(before.running);
    *failure = g_steal_pointer(&inspection->error);
    return ok;
}

static bool judge_new_batches(MbJudging *judging, GError **error)
{
    g_auto(MbBuiltHistory) history = {0};
    const Before *before = judging->context;
    return judge_history(judging, &before[judging->inspection->model->index], &history, error);
}

static bool want_new_batches(MbInspector *inspector, const MbModel *model, const MbWindows *batches,
                             Before *before, GError **error)
{
    MbInspection inspection = {model, mb_windows_hull(batches), .only = batches};
    g_auto(MbBuiltHistory) history = {0};
    if (!mb_built_history_read(&history, inspector->options, &inspection, error)) {
        return false;
    }
    g_array_append_val(inspector->inspections, inspection);
    *before = before_counting(&history);
    want_history(inspector, model, &history);
    return true;
}

GArray *mb_verify_new_batches(const MbInspectOptions *options, MbReader *reader,
                              MbWindows *const *batches, GError **error)
{
    g_auto(MbInspector) inspector = {0};
    mb_inspector_init(&inspector, options, reader);
    guint model_count = options->project->models->len;
    g_autofree Before *before = g_new0(Before, model_count);
    bool ok = true;
    mb_foreach_ptr (const MbModel, model, options->project->models) {
        const MbWindows *built = batches[model->index];
        ok = ok && (built == NULL || model->table.event_time == NULL ||
                    want_new_batches(&inspector, model, built, &before[model->index], error));
    }
    ok = ok && mb_inspector_count(&inspector, error) && mb_published_audit(&inspector, error) &&
         mb_judge_inspections(&inspector, judge_new_batches, before, error);
    for (guint i = 0; i < model_count; i++) {
        g_clear_pointer(&before[i].running, mb_windows_free);
    }
    return ok ? g_steal_pointer(&inspector.inspections) : NULL;
}

GArray *mb_verify(const MbInspectOptions *options, GError **error)
{
    g_autoptr(MbReader) reader = mb_project_reader(options->project, true, options->stop, error);
    g_auto(MbInspector) inspector = {0};
    mb_inspector_init(&inspector, options, reader);
    if (reader == NULL || !mb_inspector_add_models(&inspector, true, error)) {
        return NULL;
    }
    guint model_count = options->project->models->len;
    g_autofree Before *before = g_new0(Before, model_count);
    bool ok = true;
    mb_foreach (MbInspection, inspection, inspector.inspections) {
        ok = ok && (inspection->skipped != NULL ||
                    want_model(&inspector, inspection, &before[inspection->model->index], error));
    }
    ok = ok && mb_inspector_count(&inspector, error) && mb_published_audit(&inspector, error) &&
         mb_judge_inspections(&inspector, judge_model, before, error);
    for (guint i = 0; i < model_count; i++) {
        g_clear_pointer(&before[i].running, mb_windows_free);
    }
    return ok ? g_steal_pointer(&inspector.inspections) : NULL;
}

GArray *mb_adopt(const MbInspectOptions *options, GError **error)
{
    g_autoptr(MbReader) reader = mb_project_reader(options->project, true, options->stop, error);
    g_auto(MbInspector) inspector = {0};
    mb_inspector_init(&inspector, options, reader);
    bool ok = reader != NULL && mb_inspector_add_models(&inspector, false, error);
    for (guint i = 0; ok && i < inspector.inspections->len; i++) {
        const MbInspection *inspection = &g_array_index(inspector.inspections, MbInspection, i);
        ok = inspection->skipped != NULL || mb_adopt_want(&inspector, inspection, error);
    }
    ok = ok && mb_inspector_count(&inspector, error) &&
         mb_judge_inspections(&inspector, mb_adopt_model, NULL, error);
    return ok ? g_steal_pointer(&inspector.inspections) : NULL;
}
