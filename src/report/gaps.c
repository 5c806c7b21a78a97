#include "mbplan/report/gaps.h"

#include "mbplan/plan/report.h"
#include "mbplan/report/words.h"
#include "mbplan/run/builders.h"

MbSlice mb_slice_at(GArray *list, guint first, const MbModel *model)
{
    G_STATIC_ASSERT(offsetof(MbGap, model) == 0 && offsetof(MbBatches, model) == 0 &&
                    offsetof(MbAdvice, model) == 0);
    const void *items = list->data;
    gsize stride = g_array_get_element_size(list) / sizeof(void *);
    MbSlice slice = {first, first};
    while (slice.end < list->len && ((const MbModel *const *)items)[slice.end * stride] == model) {
        slice.end++;
    }
    return slice;
}

MbGapTally mb_gaps_tally(const MbGaps *gaps)
{
    MbGapTally tally = {0};
    for (guint i = 0; i < gaps->gaps->len; i++) {
        const MbGap *gap = &g_array_index(gaps->gaps, MbGap, i);
        tally.batches += gap->batches;
        tally.models += i == 0 || gap[-1].model != gap->model;
    }
    return tally;
}

bool mb_gaps_share_repair(const MbSurvey *survey, const MbGaps *gaps)
{
    mb_foreach (const MbBatches, backfill, gaps->backfills) {
        const MbModel *model = backfill->model;
        if (mb_model_is_tracked(model) || !mb_survey_coverage(survey, model)->has_history) {
            return false;
        }
    }
    return gaps->backfills->len > 1;
}

char *mb_gaps_remedy_lead(const MbBatches *batches)
{
    g_autofree char *range = mb_words_batches(batches->model, batches->window);
    return mb_model_is_tracked(batches->model)
               ? g_strdup_printf("It is built elsewhere. After repairing %s, record that", range)
               : g_strdup_printf("To repair %s", range);
}
