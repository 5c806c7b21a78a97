#include "mbplan/plan/gaps/advice.h"

#include "mbplan/judge/shrink.h"

enum {
    BATCHES_CONSIDERED = 60,

    /* Fewer than this is an incident, and no reason to rebuild more on every run. */
    LEAST_BUILT = 14,
    LEAST_LATE = 3,

    /* Without a load time, rows are known only to have come before they were found. After this many
     * batches and two days, that says more about when somebody looked than about the rows. */
    LONGEST_WAIT_TO_FIND = 14,
};

MbWindow mb_advice_window(const MbModel *model, MbTime now)
{
    return (MbWindow){mb_grid_step(&model->grid, now, -BATCHES_CONSIDERED),
                      mb_grid_floor(&model->grid, now)};
}

static int compare_entries(const void *a, const void *b)
{
    const MbEntry *first = *(const MbEntry *const *)a;
    const MbEntry *second = *(const MbEntry *const *)b;
    if (first->window.start != second->window.start) {
        return mb_compare(first->window.start, second->window.start);
    }
    if (first->as_of != second->as_of) {
        return mb_compare(first->as_of, second->as_of);
    }
    return mb_entry_compare_recorded(first, second);
}

/* The lookback with which a run at `time` reaches back to `batch`. */
static int64_t lookback_at(const MbModel *model, MbWindow batch, MbTime time)
{
    return mb_grid_count(&model->grid, (MbWindow){batch.start, mb_grid_floor(&model->grid, time)});
}

static int64_t lookback_to_find(const MbModel *model, const MbEntry *entry)
{
    int64_t lookback = lookback_at(model, entry->window, entry->as_of);
    bool is_telling =
        lookback <= LONGEST_WAIT_TO_FIND || entry->as_of - entry->window.end <= 2 * MB_DAY;
    return is_telling ? lookback : 0;
}

/* Whether an input gained rows between two builds, and when the last were loaded, if known. */
static bool gained_rows(const MbModel *model, const MbEntry *earlier, const MbEntry *later,
                        MbTime *loaded_at)
{
    bool gained = false;
    *loaded_at = MB_TIME_MIN;
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        const MbMeasure *then = mb_input_count(earlier->inputs, model, input, later->window);
        const MbMeasure *now = mb_input_count(later->inputs, model, input, later->window);
        if (then != NULL && now != NULL &&
            (now->rows > then->rows || mb_measure_shift(then, now) == MB_SHIFT_RELOADED)) {
            gained = true;
            *loaded_at = MAX(*loaded_at, now->loaded_at);
        }
    }
    return gained;
}

/* The lookback that one batch needed, from its entries in time order; -1 if it was never built
 * after its end. A load time, once a rebuild has recorded it, is better than a finding's date. */
static int64_t lookback_needed(const MbModel *model, MbEntry *const *entries, guint count)
{
    const MbEntry *built = NULL;
    int64_t needed = 0;
    int64_t found = 0; /* By the first finding since `built`. */
    for (guint i = 0; i < count; i++) {
        const MbEntry *entry = entries[i];
        MbTime loaded_at = MB_TIME_MIN;
        if (entry->status == MB_ENTRY_LATE && built != NULL && found == 0) {
            found = lookback_to_find(model, entry);
        }
        if (entry->status != MB_ENTRY_SUCCESS || entry->as_of < entry->window.end) {
            continue;
        }
        if (built != NULL && gained_rows(model, built, entry, &loaded_at)) {
            if (loaded_at > built->as_of) {
                found = lookback_at(model, entry->window, mb_grid_ceil(&model->grid, loaded_at));
            } else if (found == 0 && entry->regular) {
                found = lookback_at(model, entry->window, entry->as_of);
            }
        }
        needed = MAX(needed, found);
        found = 0;
        built = entry;
    }
    return built != NULL ? MAX(needed, found) : -1;
}

static GPtrArray *whole_batch_entries(const MbModel *model, const GPtrArray *entries, MbTime now)
{
    MbWindow considered = mb_advice_window(model, now);
    GPtrArray *kept = g_ptr_array_new();
    mb_foreach_ptr (MbEntry, entry, entries) {
        if (mb_window_overlaps(entry->window, considered) &&
            mb_window_equal(entry->window, mb_grid_batch(&model->grid, entry->window.start))) {
            g_ptr_array_add(kept, entry);
        }
    }
    g_ptr_array_sort(kept, compare_entries);
    return kept;
}

char *mb_advice_on_lookback(const MbModel *model, const GPtrArray *entries, MbTime now)
{
    g_autoptr(GPtrArray) sorted = whole_batch_entries(model, entries, now);
    MbEntry *const *all = (MbEntry *const *)sorted->pdata;
    int shortfall = model->dbt != NULL && model->dbt->is_v2; /* Its lookback takes one fewer. */
    int built = 0;
    int late = 0;
    int64_t longest = 0;
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        while (end < sorted->len && all[end]->window.start == all[first]->window.start) {
            end++;
        }
        int64_t needed = lookback_needed(model, all + first, end - first);
        built += needed >= 0;
        late += needed > 0 && needed + shortfall > model->lookback;
        longest = MAX(longest, needed);
    }
    if (built < LEAST_BUILT || late < LEAST_LATE || longest > BATCHES_CONSIDERED + 1) {
        return NULL;
    }
    MbPeriod lateness = {(int)longest * model->grid.size.count, model->grid.size.unit};
    return g_strdup_printf("rows arrived up to %s late in %d of the last %d batches; lookback %d "
                           "would have caught them",
                           mb_period_format(lateness).text, late, built, (int)longest + shortfall);
}
