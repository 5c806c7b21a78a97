#include "repairs.h"

#include "mbplan/base/text.h"
#include "mbplan/judge/staleness.h"
#include "mbplan/plan/batch_spans.h"

static GArray *spans_in(const MbSurvey *survey, const MbModel *model, MbWindow window)
{
    window = mb_window_intersect(window, mb_model_writable(model, survey->now));
    return mb_batch_spans(model, mb_survey_coverage(survey, model), window, survey->now);
}

static bool is_permitted(const MbChooser *chooser, const MbModel *model, const MbBatchSpan *span,
                         MbPurpose purpose)
{
    return mb_shrink_permits(model, mb_batch_span_loss(span), purpose,
                             chooser->request->allow_shrink);
}

static void warn_of_left_out(const MbChooser *chooser, const MbModel *model, const MbWindows *left,
                             const char *why)
{
    int64_t count = 0;
    for (guint i = 0; i < left->len; i++) {
        count += mb_grid_count(&model->grid, left->at[i]);
    }
    if (count > 0) {
        g_ptr_array_add(chooser->warnings,
                        g_strdup_printf("%s: left out %s, from %s on, %s", model->name,
                                        mb_count(count, "batch", "batches").text,
                                        mb_grid_label(&model->grid, left->at[0].start).text, why));
    }
}

/* A gap that is only a deletion, or a batch that is only outdated, goes to `undecided` if it would
 * lose rows. So does any gap of a classic model, whose repair has no range to leave it out. Any
 * other that would is planned, and refused by the run, which looks at the inputs afresh. */
static void add_gaps(const MbChooser *chooser, const MbModel *model, MbWindow within,
                     MbChoice *choice, MbWindows *undecided)
{
    g_autoptr(GArray) spans = spans_in(chooser->survey, model, within);
    mb_foreach (const MbBatchSpan, span, spans) {
        bool is_outdated = chooser->request->outdated && mb_batch_span_is_outdated(span);
        bool is_optional = span->state == MB_STATE_SHRUNK || !span->is_gap;
        bool has_own_time = chooser->request->due && span->state == MB_STATE_FAILED;
        if (((!span->is_gap || span->state == MB_STATE_TEST_FAILED) && !is_outdated) ||
            has_own_time) {
            continue;
        }
        bool is_barred = !is_permitted(chooser, model, span, MB_FOR_REPAIR);
        bool can_wait = is_optional || mb_model_is_classic(model);
        mb_windows_add(can_wait && is_barred ? undecided : choice->repairs, span->window);
        if (is_optional) {
            mb_windows_add(choice->optional, span->window);
        }
    }
}

/* mbplan does not follow a change, of its own accord, through a table that it cannot have rebuilt.
 */
static bool is_direct(const MbParent *parent)
{
    return parent->by_window && parent->obstacle == NULL;
}

bool mb_is_fed_by_choice(const MbChooser *chooser, const MbModel *model)
{
    mb_foreach (const MbParent, parent, model->parents) {
        const MbWindows *chosen = chooser->choices[parent->model->index].all;
        if (is_direct(parent) && chosen != NULL && chosen->len > 0) {
            return true;
        }
    }
    return false;
}

bool mb_is_fed_by_second_pass(const MbChooser *chooser, const MbModel *model)
{
    mb_foreach (const MbParent, parent, model->parents) {
        if (is_direct(parent) && chooser->choices[parent->model->index].may_go_stale) {
            return true;
        }
    }
    return false;
}

static void add_newly_stale(const MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    mb_foreach (const MbParent, parent, model->parents) {
        if (parent->by_window && !is_direct(parent)) {
            return;
        }
    }
    g_autoptr(GArray) now = spans_in(chooser->survey, model, MB_ALL_TIME);
    mb_foreach (const MbBatchSpan, span, now) {
        if (span->state == MB_STATE_STALE && span->cause->stale_from == NULL) {
            mb_windows_add(choice->repairs, span->window);
        }
    }
    g_autoptr(GArray) before =
        spans_in(chooser->request->before, model, mb_windows_hull(choice->repairs));
    mb_foreach (const MbBatchSpan, span, before) {
        if (span->state == MB_STATE_STALE) {
            mb_windows_remove(choice->repairs, span->window);
        }
    }
}

/* The model's batches that read what is about to change. */
static MbWindows *reached_by_changes(const MbChooser *chooser, const MbModel *model,
                                     const MbChoice *choice)
{
    const MbRequest *request = chooser->request;
    bool follows_all = request->parents != NULL || request->before != NULL;
    MbWindows *reached = mb_windows_new();
    mb_foreach (const MbParent, parent, model->parents) {
        const MbChoice *above = &chooser->choices[parent->model->index];
        const MbWindows *changing = follows_all ? above->all : above->repairs;
        bool feeds = follows_all ? is_direct(parent) : parent->by_window;
        for (guint j = 0; feeds && changing != NULL && j < changing->len; j++) {
            mb_windows_add(reached, mb_model_fed_by(model, parent, changing->at[j]));
        }
    }
    MbWindow changing = mb_window_hull(mb_windows_hull(reached), mb_windows_hull(choice->repairs));
    changing = follows_all ? mb_window_hull(changing, mb_windows_hull(choice->all)) : changing;
    if (model->reads_this && !mb_window_is_empty(changing)) {
        mb_windows_add(reached, (MbWindow){changing.start, MB_TIME_MAX});
    }
    return reached;
}

/* What was never built cannot go stale, and what a person accepted stays as it is. A run does not
 * try again what has just failed. */
static bool can_go_stale(const MbChooser *chooser, const MbBatchSpan *span)
{
    return span->state != MB_STATE_MISSING && span->state != MB_STATE_ACCEPTED &&
           (span->state != MB_STATE_FAILED || chooser->request->before == NULL);
}

static void add_fed(const MbChooser *chooser, const MbModel *model, MbWindow within,
                    MbChoice *choice)
{
    if (mb_survey_coverage(chooser->survey, model)->lacks_table_of != NULL) {
        return;
    }
    g_autoptr(MbWindows) reached = reached_by_changes(chooser, model, choice);
    g_autoptr(MbWindows) at_risk = mb_windows_new();
    mb_windows_clip(reached, chooser->request->parents != NULL ? MB_ALL_TIME : within);
    for (guint i = 0; i < reached->len; i++) {
        g_autoptr(GArray) spans = spans_in(chooser->survey, model, reached->at[i]);
        mb_foreach (const MbBatchSpan, span, spans) {
            if (can_go_stale(chooser, span)) {
                mb_windows_add(choice->fed, span->window);
            }
            if (span->at_risk != NULL) {
                mb_windows_add(at_risk, span->window);
            }
        }
    }
    mb_windows_remove_all(choice->fed, choice->repairs);
    mb_windows_remove_all(choice->fed, choice->all);
    /* What is known to be at risk gets a proposal of its own, so it must not fail a parent's. Nor
     * must a child that was not selected, or one that is meant to keep its rows. */
    bool is_optional = chooser->request->parents != NULL || mb_shrink_keeps_any(model);
    mb_windows_remove_all(at_risk, choice->repairs);
    mb_windows_add_all(choice->optional, is_optional ? choice->fed : at_risk);
}

static void hold(const MbChooser *chooser, const MbModel *model, MbChoice *choice,
                 MbWindows *behind, const char *why)
{
    g_autoptr(MbWindows) unwanted = mb_windows_new();
    mb_windows_add_all(unwanted, behind);
    mb_windows_remove_all(unwanted, choice->repairs);
    mb_windows_remove_all(behind, unwanted);
    mb_windows_remove_all(choice->repairs, behind);
    mb_windows_remove_all(choice->fed, behind);
    choice->is_held |= behind->len > 0;
    g_autofree char *reason = g_strconcat("since ", why, NULL);
    warn_of_left_out(chooser, model, behind, reason);
}

/* Leaves out what would be built from a table in between that this repair leaves behind. */
static void hold_behind_obstacles(const MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    mb_foreach (const MbParent, parent, model->parents) {
        if (!mb_stale_is_obstructed(model, parent)) {
            continue;
        }
        const MbWindows *changing = chooser->choices[parent->model->index].repairs;
        g_autofree char *why = mb_stale_obstacle(parent);
        g_autoptr(MbWindows) behind = mb_windows_new();
        for (guint i = 0; changing != NULL && i < changing->len; i++) {
            mb_windows_add(behind, mb_model_fed_by(model, parent, changing->at[i]));
        }
        hold(chooser, model, choice, behind, why);
    }
}

/* And what the survey has found held already. */
static void hold_as_surveyed(const MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    const GArray *held = mb_survey_coverage(chooser->survey, model)->held;
    for (guint i = 0; held != NULL && i < held->len; i++) {
        const MbSpan *span = &g_array_index(held, MbSpan, i);
        g_autoptr(MbWindows) batches = mb_windows_new();
        mb_windows_add(batches, span->window);
        hold(chooser, model, choice, batches, span->note);
    }
}

void mb_choose_repairs(const MbChooser *chooser, const MbModel *model, MbWindow within, bool gaps,
                       MbChoice *choice)
{
    g_autoptr(MbWindows) undecided = mb_windows_new();
    if (chooser->request->before != NULL) {
        add_newly_stale(chooser, model, choice);
        mb_windows_add(choice->optional, MB_ALL_TIME);
    } else if (gaps) {
        add_gaps(chooser, model, within, choice, undecided);
        mb_windows_remove_all(choice->repairs, choice->all);
    }
    add_fed(chooser, model, within, choice);
    mb_windows_add_all(choice->repairs, choice->fed);
    if (chooser->request->due) {
        mb_windows_clip(choice->repairs, mb_model_ended(model, chooser->survey->now));
    }
    hold_behind_obstacles(chooser, model, choice);
    hold_as_surveyed(chooser, model, choice);
    mb_windows_add_all(choice->all, choice->repairs);
    mb_windows_remove_all(undecided, choice->all);
    warn_of_left_out(chooser, model, undecided,
                     mb_model_is_classic(model)
                         ? "where the table has rows that a full refresh lacks; they may be "
                           "history, and only --allow-shrink removes them"
                         : "where an input has lost rows; --allow-shrink removes those from the "
                           "table too, unless they have expired");
}

void mb_choose_unbuilt(const MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    g_autoptr(GArray) spans = spans_in(chooser->survey, model, MB_ALL_TIME);
    mb_foreach (const MbBatchSpan, span, spans) {
        if (span->state == MB_STATE_MISSING || span->state == MB_STATE_FAILED) {
            mb_windows_add(choice->all, span->window);
        }
    }
}

void mb_choose_waiting(const MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    MbWindow writable = mb_model_writable(model, chooser->survey->now);
    mb_foreach (const MbSpan, span, mb_survey_coverage(chooser->survey, model)->spans) {
        MbWindow waiting = mb_window_intersect(span->window, writable);
        if (span->state == MB_STATE_WAITING && !mb_window_is_empty(waiting)) {
            mb_windows_add(choice->regular, mb_grid_widen(&model->grid, waiting));
        }
    }
}

static void add_barred(MbWindows *barred, const MbChooser *chooser, const MbModel *model,
                       const MbWindows *chosen, MbPurpose purpose)
{
    for (guint i = 0; i < chosen->len; i++) {
        g_autoptr(GArray) spans = spans_in(chooser->survey, model, chosen->at[i]);
        mb_foreach (const MbBatchSpan, span, spans) {
            if (!is_permitted(chooser, model, span, purpose)) {
                mb_windows_add(barred, span->window);
            }
        }
    }
}

/* A range is written out as it was given. Only a run could count the rows that it erases. */
static void warn_of_erasing(const MbChooser *chooser, const MbModel *model, const MbWindows *chosen)
{
    int64_t count = 0;
    for (guint i = 0; i < chosen->len; i++) {
        g_autoptr(GArray) spans = spans_in(chooser->survey, model, chosen->at[i]);
        mb_foreach (const MbBatchSpan, span, spans) {
            MbLossKind kind = mb_batch_span_loss(span).kind;
            bool has_expired = kind == MB_LOSS_EXPIRED || kind == MB_LOSS_EMPTIED;
            count += has_expired ? mb_grid_count(&model->grid, span->window) : 0;
        }
    }
    if (count > 0) {
        g_ptr_array_add(
            chooser->warnings,
            g_strdup_printf("%s: this script erases %s whose rows its inputs no longer "
                            "have; `on_shrink: keep` or `frozen_before` would protect them",
                            model->name, mb_count(count, "batch", "batches").text));
    }
}

/* A script cannot find out whether a batch is ready, so it goes by what the last run found. */
static void leave_out_waiting(const MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    g_autoptr(MbWindows) waiting = mb_windows_new();
    for (guint i = 0; !choice->full_refresh && i < choice->all->len; i++) {
        g_autoptr(GArray) spans = spans_in(chooser->survey, model, choice->all->at[i]);
        mb_foreach (const MbBatchSpan, span, spans) {
            mb_windows_add(waiting, span->state == MB_STATE_WAITING ? span->window : (MbWindow){0});
        }
    }
    mb_windows_remove_all(choice->all, waiting);
    mb_windows_remove_all(choice->repairs, waiting);
    warn_of_left_out(chooser, model, waiting, "which the last run found not ready");
    if (model->conditions->len > 0 && choice->all->len > 0) {
        g_ptr_array_add(chooser->warnings,
                        g_strdup_printf("%s: a script does not look at its wait_for", model->name));
    }
}

void mb_spare_from_script(const MbChooser *chooser, const MbModel *model, MbChoice *choice)
{
    const char *held_by_test = mb_survey_held_by_test(chooser->survey, model);
    g_autoptr(MbWindows) barred = mb_windows_new();
    if (held_by_test != NULL) {
        g_autofree char *reason = g_strconcat("since ", held_by_test, NULL);
        warn_of_left_out(chooser, model, choice->all, reason);
        mb_windows_remove(choice->all, MB_ALL_TIME);
        mb_windows_remove(choice->repairs, MB_ALL_TIME);
    }
    if (choice->may_wait) {
        leave_out_waiting(chooser, model, choice);
    }
    add_barred(barred, chooser, model, choice->all, MB_FOR_RANGE);
    add_barred(barred, chooser, model, choice->regular, MB_FOR_REGULAR);
    add_barred(barred, chooser, model, choice->repairs, MB_FOR_REPAIR);
    if (choice->full_refresh && barred->len > 0) {
        mb_windows_add_all(barred, choice->all);
    }
    mb_windows_remove_all(choice->all, barred);
    mb_windows_remove_all(choice->repairs, barred);
    warn_of_erasing(chooser, model, choice->all);
    warn_of_left_out(
        chooser, model, barred,
        "to keep rows that an input no longer has; `mbplan gaps` says what can be done");
}
