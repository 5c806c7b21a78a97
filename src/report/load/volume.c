/* How many rows a model's latest batches hold, as far as the ledger knows. */
#include "mbplan/report/load/nightly.h"

#include "mbplan/plan/range.h"
#include "mbplan/state/replay.h"

/* The horizon bounds the work for each model, however long its history. */
enum {
    LATEST_BATCHES = 13 * 7,
    LATEST_SHORT_BATCHES = 7 * 24,
};

static MbVolume *volume_new(const MbModel *model, MbTime now)
{
    const MbGrid *grid = &model->grid;
    int most = mb_grid_is_whole_days(grid) ? LATEST_BATCHES : LATEST_SHORT_BATCHES;
    MbWindow window = mb_model_lifetime(model, now);
    guint batches = 0;
    if (!mb_window_is_empty(window)) {
        batches = (guint)MIN(mb_grid_count(grid, window), most);
        window.start = mb_grid_step(grid, window.end, -(int64_t)batches);
    }
    MbVolume *volume = g_malloc(sizeof *volume + batches * sizeof volume->rows[0]);
    volume->window = window;
    volume->batches = batches;
    for (guint i = 0; i < batches; i++) {
        volume->rows[i] = MB_UNKNOWN;
    }
    return volume;
}

static void count_rows(MbVolume *volume, const MbGrid *grid, const GPtrArray *entries)
{
    g_autoptr(GArray) spans = mb_replay(entries, volume->window, NULL);
    mb_foreach (const MbReplayedSpan, span, spans) {
        MbWindow batch = mb_grid_batch(grid, span->window.start);
        if (span->built_by != NULL && mb_window_equal(span->built_by->window, batch)) {
            int64_t place = mb_grid_count(grid, (MbWindow){volume->window.start, batch.end}) - 1;
            volume->rows[place] = mb_entry_rows(span->built_by);
        }
    }
}

static bool read_volumes(MbLedger *ledger, const MbSurvey *survey, GPtrArray *volumes,
                         GError **error)
{
    mb_foreach_ptr (const MbModel, model, survey->models) {
        MbVolume *volume = volume_new(model, survey->now);
        g_ptr_array_add(volumes, volume);
        if (volume->batches == 0) {
            continue;
        }
        g_autoptr(GPtrArray) entries =
            mb_ledger_entries(ledger, mb_series(survey->project, model), volume->window, error);
        if (entries == NULL) {
            return false;
        }
        count_rows(volume, &model->grid, entries);
    }
    return true;
}

GPtrArray *mb_volumes_read(MbLedger *ledger, const MbSurvey *survey, GError **error)
{
    g_autoptr(GPtrArray) volumes = g_ptr_array_new_with_free_func(g_free);
    bool read = mb_ledger_begin(ledger, error) &&
                mb_ledger_end(ledger, read_volumes(ledger, survey, volumes, error), error);
    return read ? g_steal_pointer(&volumes) : NULL;
}
