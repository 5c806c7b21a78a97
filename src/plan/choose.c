#include "choose.h"

#include "mbplan/judge/staleness.h"
#include "mbplan/plan/batch_spans.h"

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

typedef bool (*SpanTest)(const MbBatchSpan *span);

static bool is_gap(const MbBatchSpan *span)
{
    return span->is_gap;
}

static bool is_unbuilt(const MbBatchSpan *span)
{
    return span->state == MB_STATE_MISSING || span->state == MB_STATE_FAILED;
}

/* What was never built cannot go stale, and what a person accepted stays as it is. */
static bool can_go_stale(const MbBatchSpan *span)
{
    return span->state != MB_STATE_MISSING && span->state != MB_STATE_ACCEPTED;
}

static void add_where(MbWindows *set, const MbSurvey *survey, const MbModel *model, MbWindow window,
                      SpanTest test)
{
    window = mb_window_intersect(window, mb_model_writable(model, survey->now));
    g_autoptr(GArray) spans =
        mb_batch_spans(model, mb_survey_coverage(survey, model), window, survey->now);
    mb_foreach (const MbBatchSpan, span, spans) {
        if (test(span)) {
            mb_windows_add(set, span->window);
        }
    }
}

static void remove_all(MbWindows *set, const MbWindows *unwanted)
{
    for (guint i = 0; i < unwanted->len; i++) {
        mb_windows_remove(set, unwanted->at[i]);
    }
}

/* The batches that repairs upstream are about to make stale. */
static void add_fed(const MbChooser *chooser, const MbModel *model, MbWindow within,
                    MbChoice *choice)
{
    g_autoptr(MbWindows) reached = mb_windows_new();
    mb_foreach (const MbParent, parent, model->parents) {
        const MbWindows *repairs = chooser->choices[parent->model->index].repairs;
        for (guint j = 0; parent->by_window && repairs != NULL && j < repairs->len; j++) {
            mb_windows_add(reached, mb_model_fed_by(model, parent, repairs->at[j]));
        }
    }
    MbWindow changing = mb_window_hull(mb_windows_hull(reached), mb_windows_hull(choice->repairs));
    if (model->reads_this && !mb_window_is_empty(changing)) {
        mb_windows_add(reached, (MbWindow){changing.start, MB_TIME_MAX});
    }
    mb_windows_clip(reached, within);
    for (guint i = 0; i < reached->len; i++) {
        add_where(choice->fed, chooser->survey, model, reached->at[i], can_go_stale);
    }
    remove_all(choice->fed, choice->repairs);
    remove_all(choice->fed, choice->all);
}

/* Adds to what is chosen already: the batches that a parent's repair feeds and, with `gaps`, the
 * model's own gaps. */
static void choose_repairs(const MbChooser *chooser, const MbModel *model, MbWindow within,
                           bool gaps, MbChoice *choice)
{
    if (gaps) {
        add_where(choice->repairs, chooser->survey, model, within, is_gap);
        remove_all(choice->repairs, choice->all);
    }
    add_fed(chooser, model, within, choice);
    mb_windows_add_all(choice->repairs, choice->fed);
    mb_windows_add_all(choice->all, choice->repairs);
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
    if (!mb_window_equal(window, asked)) {
        notice(chooser, model, "the range was widened to whole batches: %s up to %s",
               shown(model, window.start).text, shown(model, window.end).text);
    }
    if (chooser->request->only_gaps) {
        choose_repairs(chooser, model, window, true, choice);
        return true;
    }
    window = hold_back(chooser, model, window);
    notice_reach(chooser, model, window);
    mb_windows_add(choice->all, window);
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

static void choose_run(MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    const MbSurvey *survey = chooser->survey;
    const MbRequest *request = chooser->request;
    bool resumes = mb_survey_coverage(survey, model)->first_build_unfinished &&
                   mb_survey_coverage(survey, model)->has_success;
    if (model->begin > survey->now) {
        notice(chooser, model, "nothing to build before it begins, on %s",
               shown(model, model->begin).text);
    }
    choice->full_refresh = wants_full_refresh(chooser, model);
    if (choice->full_refresh || (choice->first_build && !resumes)) {
        choice->from_begin = choice->first_build && request->max_batches == 0;
        mb_windows_add(choice->all, mb_model_writable(model, survey->now));
        return;
    }
    int lookback = request->has_lookback ? request->lookback : model->lookback;
    mb_windows_add(choice->regular, mb_model_regular_run(model, survey->now, lookback));
    mb_windows_add_all(choice->all, choice->regular);
    if (resumes) {
        notice(chooser, model, "its first build was cut short, and goes on now");
        add_where(choice->all, survey, model, MB_ALL_TIME, is_unbuilt);
    }
    choose_repairs(chooser, model, MB_ALL_TIME, request->catchup || model->catchup, choice);
}

/* mbplan rebuilds only what is batched, so the user must hear of a table in between that is not. */
static void notice_tables_between(MbChooser *chooser, const MbModel *model, const MbChoice *choice)
{
    for (guint i = 0; choice->repairs->len > 0 && i < model->parents->len; i++) {
        const MbParent *parent = &g_array_index(model->parents, MbParent, i);
        g_autofree char *advice = mb_stale_advice(parent);
        if (parent->by_window && advice[0] != '\0') {
            notice(chooser, model, "its repair needs %s up to date%s", parent->model->name, advice);
        }
    }
}

static bool is_first_build(const MbChooser *chooser, const MbModel *model)
{
    const MbCoverage *coverage = mb_survey_coverage(chooser->survey, model);
    bool present = chooser->presence != NULL && chooser->presence[model->index] == MB_TABLE_PRESENT;
    return coverage->first_build_unfinished || (!present && !coverage->has_success);
}

bool mb_choose(MbChooser *chooser, const MbModel *model, GError **error)
{
    MbChoice *choice = &chooser->choices[model->index];
    *choice = (MbChoice){
        .all = mb_windows_new(),
        .regular = mb_windows_new(),
        .repairs = mb_windows_new(),
        .fed = mb_windows_new(),
        .first_build = is_first_build(chooser, model),
    };
    if (mb_range_is_given(chooser->request->range)) {
        if (!choose_range(chooser, model, choice, error)) {
            return false;
        }
    } else if (chooser->request->backfill) {
        choose_repairs(chooser, model, MB_ALL_TIME, true, choice);
    } else {
        choose_run(chooser, model, choice);
    }
    notice_tables_between(chooser, model, choice);
    return true;
}

void mb_choice_clear(MbChoice *choice)
{
    g_clear_pointer(&choice->all, mb_windows_free);
    g_clear_pointer(&choice->regular, mb_windows_free);
    g_clear_pointer(&choice->repairs, mb_windows_free);
    g_clear_pointer(&choice->fed, mb_windows_free);
}
