#include "mbplan/report/gaps.h"

#include "mbplan/base/text.h"
#include "mbplan/plan/report.h"
#include "mbplan/report/words.h"
#include "mbplan/run/builders.h"

MbSlice mb_slice_at(GArray *list, guint first, const MbModel *model)
{
    G_STATIC_ASSERT(offsetof(MbGap, model) == 0 && offsetof(MbBatches, model) == 0 &&
                    offsetof(MbProposal, batches) == 0 && offsetof(MbAdvice, model) == 0);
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
    /* A repair of everything passes over a classic model's history, and fails on any other's. */
    bool is_held = gaps->waits->len > 0;
    mb_foreach (const MbProposal, decision, gaps->decisions) {
        is_held |= !mb_model_is_classic(decision->batches.model) ||
                   decision->remedy == MB_REMEDY_FULL_REFRESH;
    }
    if (is_held) {
        return false;
    }
    bool is_direct = mb_gaps_need_direct(gaps);
    mb_foreach (const MbProposal, backfill, gaps->backfills) {
        const MbModel *model = backfill->batches.model;
        if ((is_direct && mb_survey_direct_obstacle(survey, model) != NULL) ||
            backfill->upstream != NULL || mb_model_is_tracked(model) ||
            backfill->remedy == MB_REMEDY_TEST || backfill->spares_children ||
            backfill->vars != g_array_index(gaps->backfills, MbProposal, 0).vars ||
            !mb_survey_coverage(survey, model)->has_history) {
            return false;
        }
    }
    return gaps->backfills->len > 1;
}

char *mb_gaps_remedy_lead(const MbProposal *proposal)
{
    const MbBatches *batches = &proposal->batches;
    g_autofree char *range = mb_words_batches(batches->model, batches->window);
    g_autofree char *why =
        g_strdup_printf("Your decision: %s. ", proposal->why != NULL ? proposal->why : "");
    const char *first = proposal->why != NULL ? why : "";
    if (proposal->remedy == MB_REMEDY_ACCEPT) {
        return g_strdup_printf("%sTo accept %s", first, range);
    }
    if (proposal->remedy == MB_REMEDY_STOP_WAITING) {
        return g_strdup_printf("%sTo stop waiting for %s", first, range);
    }
    if (proposal->remedy == MB_REMEDY_TEST) {
        return g_strdup("Once the rows are right, run its tests again");
    }
    if (mb_model_is_classic(batches->model) && proposal->is_direct) {
        return g_strdup_printf(
            "%sTo repair %s without `dbt run --full-refresh --select %s`", first,
            batches->count == 1 ? range : mb_count(batches->count, "batch", "batches").text,
            batches->model->name);
    }
    return mb_model_is_tracked(batches->model)
               ? g_strdup_printf("%sIt is built elsewhere. After repairing %s, record that", first,
                                 range)
               : g_strdup_printf("%sTo repair %s", first, range);
}
