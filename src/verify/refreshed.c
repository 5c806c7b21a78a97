/* A classic incremental model's truth is its full refresh, so a table that has just had one is
 * right in each batch that has ended. */
#include "adopt.h"
#include "history.h"

#include "mbplan/judge/observed.h"
#include "mbplan/verify/reader/choose.h"
#include "mbplan/verify/verify.h"
#include "mbplan/verify/watch.h"

/* Until a diff has taken its query, that may be one which reads its own table. */
static bool was_ever_compared(const MbBuiltHistory *history)
{
    bool was = false;
    mb_foreach_ptr (const MbEntry, entry, history->entries) {
        was |= entry->origin == MB_ORIGIN_DIFF;
    }
    return was;
}

/* What read a batch before dbt mended it is stale. */
static MbEntry *take_batch(const MbJudging *judging, const MbBuiltHistory *history, MbWindow batch,
                           MbTime ran_at)
{
    const MbModel *model = judging->inspection->model;
    const MbReplayedSpan *span = mb_replayed_at(history->spans, batch.start);
    g_auto(MbWindowCounts) counts = mb_inspector_read(judging->inspector, model, batch, NULL);
    mb_judge_leave_out_new_rows(counts.inputs, ran_at);
    MbEntry *entry = mb_judge_work_of_dbt(&counts, model->definition);
    entry->rewrites = span != NULL && span->state == MB_STATE_DIFFERS;
    return entry;
}

static bool take_model(MbJudging *judging, GError **error)
{
    const MbInspectOptions *options = judging->inspector->options;
    const MbModel *model = judging->inspection->model;
    g_auto(MbBuiltHistory) history = {0};
    MbTime ran_at = MB_TIME_MAX;
    if (!mb_built_history_read(&history, options, judging->inspection, error) ||
        !mb_classic_last_run(options, model, &ran_at, error)) {
        return false;
    }
    if (!was_ever_compared(&history) || mb_inspector_is_absent(judging->inspector, &model->table)) {
        return mb_adopt_model(judging, error);
    }
    judging->last_id = history.last_id;
    MbWindow ended = mb_window_intersect(judging->inspection->window,
                                         mb_model_ended(model, MIN(ran_at, options->clock.now)));
    for (MbTime at = ended.start; at < ended.end; at = mb_grid_batch(&model->grid, at).end) {
        g_ptr_array_add(judging->entries,
                        take_batch(judging, &history, mb_grid_batch(&model->grid, at), ran_at));
    }
    return true;
}

bool mb_adopt_refreshed(const MbInspectOptions *options, GError **error)
{
    g_autoptr(MbReader) reader = mb_project_reader(options->project, true, options->stop, error);
    g_auto(MbInspector) inspector = {0};
    mb_inspector_init(&inspector, options, reader);
    bool ok = reader != NULL && mb_inspector_add_models(&inspector, false, error);
    mb_foreach (const MbInspection, inspection, inspector.inspections) {
        ok = ok && (inspection->skipped != NULL || mb_adopt_want(&inspector, inspection, error));
    }
    return ok && mb_inspector_count(&inspector, error) &&
           mb_judge_inspections(&inspector, take_model, NULL, error);
}
