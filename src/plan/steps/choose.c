#include "choose.h"

#include "due.h"
#include "repairs.h"

#include "mbplan/judge/definition.h"
#include "mbplan/judge/staleness.h"
#include "mbplan/project/gates.h"

static void notice(MbChooser *chooser, const MbModel *model, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

static void notice(MbChooser *chooser, const MbModel *model, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(chooser->notices, g_strconcat(model->name, ": ", text, NULL));
}

static MbTimeText shown(const MbModel *model, MbTime time)
{
    return mb_zone_format(model->grid.zone, time);
}

/* An explicit range runs as given, but for the two settings that say "never". */
static MbWindow hold_back(MbChooser *chooser, const MbModel *model, MbWindow window)
{
    MbWindow current = mb_grid_batch(&model->grid, chooser->survey->now);
    if (window.start < model->frozen_before) {
        notice(chooser, model, "batches before %s are frozen, and are left as they are",
               shown(model, model->frozen_before).text);
        window.start = model->frozen_before;
    }
    if (model->complete_only && window.end > current.start) {
        notice(chooser, model, "batches from %s on have not ended, and complete_only is set",
               shown(model, current.start).text);
        window.end = current.start;
    }
    return window;
}

static void notice_reach(MbChooser *chooser, const MbModel *model, MbWindow window)
{
    if (mb_window_is_empty(window)) {
        return;
    }
    if (window.start < model->begin) {
        notice(chooser, model, "the range starts before the model's begin, %s",
               shown(model, model->begin).text);
    }
    if (window.end > model->end) {
        notice(chooser, model, "the range reaches past the model's end, %s",
               shown(model, model->end).text);
    } else if (window.end > mb_grid_batch(&model->grid, chooser->survey->now).end) {
        notice(chooser, model, "the range reaches into the future; it is now %s",
               shown(model, chooser->survey->now).text);
    }
}

static bool choose_range(MbChooser *chooser, const MbModel *model, MbChoice *choice, GError **error)
{
    MbWindow asked;
    if (!mb_range_resolve(chooser->request->range, model, chooser->survey->now, &asked, error)) {
        return false;
    }
    if (mb_window_is_empty(asked)) {
        return true;
    }
    MbWindow window = mb_grid_widen(&model->grid, asked);
    if (chooser->request->only_gaps) {
        mb_choose_repairs(chooser, model, window, true, choice);
        return true;
    }
    if (!mb_window_equal(window, asked)) {
        notice(chooser, model, "the range was widened to whole batches: %s up to %s",
               shown(model, window.start).text, shown(model, window.end).text);
    }
    window = hold_back(chooser, model, window);
    notice_reach(chooser, model, window);
    mb_windows_add(choice->all, window);
    if (chooser->request->parents != NULL) {
        mb_choose_repairs(chooser, model, window, false, choice);
    }
    return true;
}

static bool wants_full_refresh(MbChooser *chooser, const MbModel *model)
{
    if (chooser->request->full_refresh && model->full_refresh == MB_REFRESH_NEVER) {
        notice(chooser, model, "full_refresh is false, so this is an ordinary run");
        return false;
    }
    return chooser->request->full_refresh || model->full_refresh == MB_REFRESH_ALWAYS;
}

static MbPresence presence_of(const MbChooser *chooser, const MbModel *model)
{
    return chooser->presence != NULL ? chooser->presence[model->index] : MB_TABLE_UNASKED;
}

/* dbt would replace such a model's whole table with the range. */
static bool takes_ranges(const MbModel *model)
{
    return model->dbt == NULL || model->full_refresh != MB_REFRESH_ALWAYS;
}

static void choose_everything(MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    choice->from_begin = choice->first_build && chooser->request->max_batches == 0 &&
                         presence_of(chooser, model) != MB_TABLE_EMPTY;
    mb_windows_add(choice->all, mb_model_writable(model, chooser->survey->now));
    choice->may_go_stale = takes_ranges(model) && mb_is_fed_by_second_pass(chooser, model);
}

/* Without the open batch, a lookback of 0 would never build anything. */
static void choose_recent(MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    const MbRequest *request = chooser->request;
    int lookback = request->has_lookback ? request->lookback : model->lookback;
    mb_windows_add(choice->regular,
                   mb_model_regular_run(model, chooser->survey->now, MAX(lookback, request->due)));
    mb_choose_waiting(chooser, model, choice);
    mb_windows_add_all(choice->all, choice->regular);
    choice->may_go_stale =
        request->max_batches == 0 && (mb_is_fed_by_choice(chooser, model) ||
                                      (request->due && mb_is_fed_by_second_pass(chooser, model)));
}

static void choose_run(MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    const MbRequest *request = chooser->request;
    const MbCoverage *coverage = mb_survey_coverage(chooser->survey, model);
    bool resumes = coverage->first_build_unfinished && mb_table_was_built(model, coverage);
    if (model->begin > chooser->survey->now) {
        notice(chooser, model, "nothing to build before it begins, on %s",
               shown(model, model->begin).text);
    }
    choice->full_refresh = wants_full_refresh(chooser, model);
    bool builds_all = choice->full_refresh || (choice->first_build && !resumes);
    (builds_all ? choose_everything : choose_recent)(chooser, model, choice);
    if (resumes && !builds_all) {
        notice(chooser, model, "its first build was cut short, and goes on now");
        mb_choose_unbuilt(chooser, model, choice);
    }
    bool catches_up = request->catchup || model->catchup;
    bool is_due = !request->due || mb_keep_due(chooser, model, choice);
    if (request->due && !choice->full_refresh) {
        mb_choose_due_repairs(chooser, model, catches_up, choice);
    }
    if (!builds_all) {
        mb_choose_repairs(chooser, model, MB_ALL_TIME, catches_up && is_due, choice);
    }
    mb_windows_add_all(choice->all, choice->repairs);
}

/* Without dbt, mbplan rebuilds only what is batched, so the user must hear of a table in between.
 */
static void notice_tables_between(MbChooser *chooser, const MbModel *model, const MbChoice *choice)
{
    for (guint i = 0; choice->repairs->len > 0 && i < model->parents->len; i++) {
        const MbParent *parent = &g_array_index(model->parents, MbParent, i);
        g_autofree char *advice = mb_stale_advice(parent);
        if (parent->by_window && advice[0] != '\0' && model->dbt == NULL) {
            notice(chooser, model, "its repair needs %s up to date%s", parent->model->name, advice);
        }
    }
}

/* Its regular run and its full refresh are dbt's, which knows nothing of its batches. */
static void choose_run_of_classic(MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    if (chooser->request->full_refresh) {
        notice(chooser, model,
               "it is a classic incremental model, whose full refresh is `mbplan dbt run "
               "--full-refresh`");
    } else if ((chooser->request->catchup || model->catchup) && !chooser->request->due) {
        mb_choose_repairs(chooser, model, MB_ALL_TIME, true, choice);
    }
}

static bool is_first_build(const MbChooser *chooser, const MbModel *model)
{
    const MbCoverage *coverage = mb_survey_coverage(chooser->survey, model);
    MbPresence presence = presence_of(chooser, model);
    bool was_built =
        presence == MB_TABLE_ABSENT ? mb_table_was_built(model, coverage) : coverage->has_success;
    return coverage->first_build_unfinished || (presence != MB_TABLE_PRESENT && !was_built);
}

/* A range ignores wait_for, but not in the children that it only feeds. A classic model's repair
 * goes by its own comparison. */
static bool may_wait(const MbChooser *chooser, const MbModel *model, bool is_only_fed)
{
    const MbRequest *request = chooser->request;
    const MbCoverage *coverage = mb_survey_coverage(chooser->survey, model);
    if ((mb_range_is_given(request->range) && !request->only_gaps && !is_only_fed) ||
        !mb_model_can_wait(model)) {
        return false;
    }
    bool may = model->conditions->len > 0 || request->due ||
               mb_spans_have(coverage->spans, MB_STATE_WAITING) ||
               (coverage->awaited != NULL && coverage->awaited->len > 0);
    mb_foreach (const MbParent, parent, model->parents) {
        may |=
            parent->model->conditions->len > 0 || chooser->choices[parent->model->index].may_wait;
    }
    return may;
}

bool mb_choose(MbChooser *chooser, const MbModel *model, GError **error)
{
    const MbRequest *request = chooser->request;
    MbChoice *choice = &chooser->choices[model->index];
    *choice = (MbChoice){
        .all = mb_windows_new(),
        .regular = mb_windows_new(),
        .repairs = mb_windows_new(),
        .fed = mb_windows_new(),
        .optional = mb_windows_new(),
        .incidental = mb_windows_new(),
        .first_build = !mb_model_is_classic(model) && is_first_build(chooser, model),
    };
    bool is_only_fed = request->parents != NULL && !g_ptr_array_find(request->parents, model, NULL);
    choice->may_wait = may_wait(chooser, model, is_only_fed);
    if (is_only_fed || request->before != NULL) {
        mb_choose_repairs(chooser, model, MB_ALL_TIME, false, choice);
    } else if (mb_range_is_given(request->range)) {
        if (!choose_range(chooser, model, choice, error)) {
            return false;
        }
    } else if (request->backfill) {
        mb_choose_repairs(chooser, model, MB_ALL_TIME, true, choice);
    } else if (mb_model_is_classic(model)) {
        choose_run_of_classic(chooser, model, choice);
    } else {
        choose_run(chooser, model, choice);
    }
    if (request->is_for_script) {
        mb_spare_from_script(chooser, model, choice);
    }
    notice_tables_between(chooser, model, choice);
    const char *held_by_test = mb_survey_held_by_test(chooser->survey, model);
    if (held_by_test != NULL && choice->all->len > 0) {
        notice(chooser, model, "%s", held_by_test);
    }
    return true;
}

void mb_choice_clear(MbChoice *choice)
{
    g_clear_pointer(&choice->all, mb_windows_free);
    g_clear_pointer(&choice->regular, mb_windows_free);
    g_clear_pointer(&choice->repairs, mb_windows_free);
    g_clear_pointer(&choice->fed, mb_windows_free);
    g_clear_pointer(&choice->optional, mb_windows_free);
    g_clear_pointer(&choice->incidental, mb_windows_free);
}
