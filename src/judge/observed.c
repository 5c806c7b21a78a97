#include "mbplan/judge/observed.h"

#include "mbplan/judge/shrink.h"
#include "mbplan/judge/staleness.h"

#include <string.h>

static bool has_caught_up(const MbModel *model, const MbObserved *observed)
{
    const MbWindowCounts *now = observed->now;
    bool was_in_reach = mb_model_is_classic(model) ||
                        mb_grid_step(&model->grid, observed->record->as_of, -model->lookback) <
                            observed->built->window.end;
    return was_in_reach && now->table.rows > observed->then.rows &&
           (now->inputs->len == 0 || now->table.rows <= now->input_rows);
}

static bool has_dbt_run_since(const MbModel *model, const MbObserved *observed)
{
    MbTime ran_at = observed->built->dbt_ran_at;
    return mb_model_is_classic(model) && ran_at != MB_TIME_MAX && ran_at > observed->record->as_of;
}

/* Without checksums it is taken on trust, unless a table that had each input row now lacks some. */
static bool was_updated(const MbModel *model, const MbObserved *observed)
{
    const MbWindowCounts *now = observed->now;
    if (!mb_model_updates_in_place(model) || !mb_checksum_only_shows_updates(model)) {
        return false;
    }
    if (mb_checksums_compare(now->table.checksum, observed->then.checksum)) {
        return strcmp(now->table.checksum, observed->then.checksum) != 0;
    }
    int64_t rows_read = mb_entry_rows_read(observed->record);
    bool is_short = observed->then.rows == rows_read && now->table.rows < now->input_rows;
    return observed->inputs_changed && has_dbt_run_since(model, observed) && !is_short &&
           now->input_rows >= rows_read;
}

/* An update of a source row shows in no count. Yet it adds a row to a log of versions, and takes
 * one out of the window if it has changed its event time. */
static bool may_follow_updates(const MbModel *model, const MbObserved *observed)
{
    bool has_grown = observed->now->table.rows > observed->then.rows;
    return has_dbt_run_since(model, observed) &&
           ((has_grown && mb_shrink_keeps_any(model)) ||
            (mb_model_updates_in_place(model) && observed->now->inputs->len == 0));
}

/*   Its inputs    The table                                    It shows
 *   changed       changed                                      that tool's work
 *   changed       was emptied, though they have rows           drifted
 *   did not       has caught up with them, while within reach  that tool's work
 *   any           has as many rows, which dbt has updated      the same
 *   did not       changed, as updates of them would have it    the same
 *   changed       did not                                      late, or a loss
 *   did not       changed                                      drifted
 *
 * Any run of a classic incremental model may write any window, so each is within its reach. */
bool mb_judge_is_work_of_tool(const MbModel *model, const MbObserved *observed)
{
    if (!observed->has_drifted) {
        return was_updated(model, observed);
    }
    bool is_emptied = observed->now->table.rows == 0 && observed->now->input_rows > 0;
    return !is_emptied && (observed->inputs_changed || has_caught_up(model, observed) ||
                           may_follow_updates(model, observed));
}

bool mb_judge_work_ends_staleness(const MbModel *model, const MbReplayedSpan *span)
{
    return mb_model_is_classic(model) && mb_stale_applies(model) &&
           span->decided_by == span->built_by &&
           (span->comparison == NULL || span->comparison->status == MB_ENTRY_CHECKSUMS);
}

MbEntry *mb_judge_work_of_dbt(const MbWindowCounts *counts, const char *definition)
{
    MbEntry *work = mb_entry_new(counts->window, MB_ENTRY_SUCCESS, MB_ORIGIN_ADOPT, counts->now);
    work->rows = counts->table.rows;
    work->checksum = counts->table.checksum[0] != '\0' ? g_strdup(counts->table.checksum) : NULL;
    work->inputs = g_array_ref(counts->inputs);
    work->definition = definition;
    return work;
}

bool mb_judge_counts_have_moved(const MbEntry *record, const MbWindowCounts *now)
{
    if (record == NULL) {
        return false;
    }
    bool have_moved =
        record->rows != now->table.rows ||
        (record->checksum != NULL && !g_str_equal(record->checksum, now->table.checksum));
    mb_foreach (const MbInputCount, count, now->inputs) {
        const MbMeasure *then = mb_inputs_find(record->inputs, count->table, count->window);
        have_moved |= then != NULL && mb_measure_shift(then, &count->measure) != MB_SHIFT_NONE;
    }
    return have_moved;
}

void mb_judge_leave_out_new_rows(GArray *inputs, MbTime dbt_ran_at)
{
    mb_foreach (MbInputCount, count, inputs) {
        count->measure.loaded_at = MIN(count->measure.loaded_at, dbt_ran_at);
    }
}
