#include "mbplan/judge/volume.h"

#include "mbplan/base/text.h"
#include "mbplan/state/coverage.h"

enum {
    FEWEST_LIKES = 4
};

/* The rows of the finished batches that start at the same time of day, every `days` days before. */
static GArray *find_likes(const MbModel *model, const GArray *finished, MbTime start, int days)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int back = days; back <= 7 * MB_VOLUME_PERIOD.count; back += days) {
        MbTime then = mb_period_before((MbPeriod){back, MB_UNIT_DAY}, model->grid.zone, start);
        guint i = mb_array_first_above(finished, offsetof(MbBatchRows, batch.start), then - 1);
        if (i < finished->len && g_array_index(finished, MbBatchRows, i).batch.start == then) {
            g_array_append_val(rows, g_array_index(finished, MbBatchRows, i).rows);
        }
    }
    return rows;
}

static double median_of(GArray *rows)
{
    g_array_sort(rows, mb_compare_first_member);
    int64_t lower = g_array_index(rows, int64_t, (rows->len - 1) / 2);
    int64_t upper = g_array_index(rows, int64_t, rows->len / 2);
    return ((double)lower + (double)upper) / 2;
}

/*   The batch              Its likes, in the eight weeks before it
 *   is a day or longer     those on the same weekday
 *   is shorter             those at the same time on that weekday; with fewer than four of these,
 *                          those at the same time on any day
 *
 * Later batches play no part, so a table that grows does not make its past look low. */
static char *judge(const MbModel *model, const GArray *finished, const MbBatchRows *own)
{
    g_autoptr(GArray) likes = find_likes(model, finished, own->batch.start, 7);
    if (likes->len < FEWEST_LIKES && !mb_grid_is_whole_days(&model->grid)) {
        g_array_unref(likes);
        likes = find_likes(model, finished, own->batch.start, 1);
    }
    if (likes->len < FEWEST_LIKES || (double)own->rows >= model->low_volume * median_of(likes)) {
        return NULL;
    }
    return g_strdup_printf("%s, where the median of %u earlier batches like it is %s",
                           mb_count(own->rows, "row", "rows").text, likes->len,
                           mb_number((int64_t)(median_of(likes) + 0.5)).text);
}

void mb_judge_volumes(const MbModel *model, const GArray *finished, MbTime start, GArray *notices)
{
    mb_foreach (const MbBatchRows, own, finished) {
        char *detail = own->batch.start >= start ? judge(model, finished, own) : NULL;
        if (detail != NULL) {
            MbNotice notice = {MB_NOTICE_LOW_VOLUME, own->batch, detail, own->batch.end};
            g_array_append_val(notices, notice);
        }
    }
}
