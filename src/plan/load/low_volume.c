#include "mbplan/plan/load/low_volume.h"

#include "mbplan/judge/volume.h"
#include "mbplan/plan/load/survey.h"
#include "mbplan/plan/range.h"
#include "mbplan/project/gates.h"
#include "mbplan/state/replay.h"

/* MB_UNKNOWN unless the span starts a batch that was built whole, and counted by itself. A count by
 * --verify serves where the builder gave none. */
static int64_t rows_of(const MbReplayedSpan *span, MbWindow batch)
{
    const MbEntry *counts =
        mb_replayed_counts(span) != NULL ? mb_replayed_counts(span) : span->built_by;
    bool is_finished = span->built_by != NULL && span->state != MB_STATE_ACCEPTED &&
                       (mb_entry_whole_until(span->built_by) >= batch.end || span->proved_whole);
    return is_finished && span->window.start == batch.start &&
                   mb_window_equal(counts->window, batch)
               ? mb_entry_rows(counts)
               : MB_UNKNOWN;
}

static bool read_model(MbSurvey *survey, MbLedger *ledger, const MbModel *model, GError **error)
{
    if (model->low_volume <= 0) {
        return true;
    }
    MbTime start = mb_period_before(MB_VOLUME_PERIOD, model->grid.zone, survey->now);
    MbWindow read = {mb_period_before(MB_VOLUME_PERIOD, model->grid.zone, start),
                     mb_model_ended(model, survey->now).end};
    g_autoptr(GPtrArray) entries =
        mb_ledger_entries(ledger, mb_series(survey->project, model), read, error);
    if (entries == NULL) {
        return false;
    }
    g_autoptr(GArray) replay = mb_replay(entries, read, NULL);
    g_autoptr(GArray) finished = g_array_new(FALSE, FALSE, sizeof(MbBatchRows));
    mb_foreach (const MbReplayedSpan, span, replay) {
        MbWindow batch = mb_grid_batch(&model->grid, span->window.start);
        MbBatchRows counted = {batch, rows_of(span, batch)};
        if (counted.rows != MB_UNKNOWN && mb_model_works_in(model, batch)) {
            g_array_append_val(finished, counted);
        }
    }
    mb_judge_volumes(model, finished, start, mb_survey_coverage(survey, model)->notices);
    return true;
}

bool mb_survey_read_volumes(MbSurvey *survey, MbLedger *ledger, GError **error)
{
    return mb_survey_read_more(survey, ledger, read_model, error);
}
