/* Repairs a classic incremental model.
 *
 * New rows can raise the watermark that its is_incremental() filter reads, and dbt then skips the
 * older ones for good. So the repair does not go by the plan. It compares afresh, replaces every
 * window that is not equal, and compares again for rows that came meanwhile. */
#include "parts.h"

#include "mbplan/base/array.h"
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/verify/classic.h"
#include "run/guards/shrink.h"

enum {
    MOST_WRITES = 3
};

typedef struct {
    MbWorker *worker;
    MbStep *step;
    MbClassicRequest request;
    MbWindows *replaced;
    GArray *windows; /* MbClassicWindow, from the latest comparison. */
} Repair;

/* The time that a range, a limit, a hold or a parent's failure leaves. */
static MbWindows *find_scope(const MbSession *session, const MbStep *step, bool *is_range)
{
    const MbRequest *request = &session->request;
    const MbModel *model = step->model;
    bool is_selected = request->parents == NULL || g_ptr_array_find(request->parents, model, NULL);
    bool has_range = is_selected && mb_range_is_given(request->range);
    MbWindow within = session->plan->left_out > 0 ? (MbWindow){0} : MB_ALL_TIME;
    if (has_range && session->plan->left_out == 0) {
        mb_range_resolve(request->range, model, session->survey->now, &within, NULL);
    }
    *is_range = has_range && !request->only_gaps;
    MbWindows *scope = mb_windows_new();
    mb_windows_add(scope, within);
    mb_foreach (const MbBatch, batch, step->batches) {
        (batch->status == MB_BATCH_PLANNED ? mb_windows_add : mb_windows_remove)(scope,
                                                                                 batch->window);
    }
    const GArray *held = mb_survey_coverage(session->survey, model)->held;
    for (guint i = 0; !*is_range && held != NULL && i < held->len; i++) {
        mb_windows_remove(scope, g_array_index(held, MbSpan, i).window);
    }
    return scope;
}

/* Once any window is replaced, dbt may never take the new rows of the others. */
static bool compare(Repair *repair, GError **error)
{
    const MbSession *session = repair->worker->session;
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    g_ptr_array_add(models, (void *)repair->step->model);
    MbInspectOptions options = {session->project, models, session->ledger,
                                .clock = session->options->clock, .stop = session->options->stop};
    options.clock.now = mb_clock_read(&options.clock);
    g_autoptr(MbWindows) overdue = mb_windows_new();
    mb_windows_add(overdue, repair->replaced->len > 0 ? MB_ALL_TIME : (MbWindow){0});
    for (guint i = 0; i < repair->replaced->len; i++) {
        mb_windows_remove(overdue, repair->replaced->at[i]);
    }
    MbClassicLook look = {repair->replaced, overdue, NULL};
    bool ok = mb_classic_look(&options, repair->worker->reader, &look, error);
    if (look.windows != NULL) {
        g_clear_pointer(&repair->windows, g_array_unref);
        repair->windows = look.windows;
    }
    return ok;
}

/* Whether `chosen` has time that this repair has not yet replaced. Rows that reached a replaced
 * window since then are above the watermark, so dbt will take them. */
static bool has_news(const Repair *repair, const MbWindows *chosen)
{
    g_autoptr(MbWindows) fresh = mb_windows_new();
    mb_windows_add_all(fresh, chosen);
    for (guint i = 0; i < repair->replaced->len; i++) {
        mb_windows_remove(fresh, repair->replaced->at[i]);
    }
    return fresh->len > 0;
}

static bool replace_until_equal(Repair *repair, GError **error)
{
    const MbModel *model = repair->step->model;
    for (int writes = 1; compare(repair, error); writes++) {
        g_autoptr(MbWindows) chosen = mb_classic_choose(model, repair->windows, repair->request);
        if (writes > MOST_WRITES || !has_news(repair, chosen)) {
            return true;
        }
        bool has_moved = false;
        if (mb_classic_write(repair->worker, model, repair->windows, chosen, &has_moved, error)) {
            mb_windows_add_all(repair->replaced, chosen);
        } else if (has_moved && writes < MOST_WRITES) {
            g_clear_error(error);
        } else {
            return false;
        }
    }
    return false;
}

/* ---- What became of each batch ---- */

static const MbClassicWindow *find_window(const Repair *repair, MbWindow batch)
{
    guint index = mb_array_first_above(repair->windows, 0, batch.start - 1);
    const MbClassicWindow *window = index < repair->windows->len
                                        ? &g_array_index(repair->windows, MbClassicWindow, index)
                                        : NULL;
    return window != NULL && window->difference.window.start == batch.start ? window : NULL;
}

static void withhold(const Repair *repair, MbBatch *batch, const MbClassicWindow *window)
{
    const MbModel *model = repair->step->model;
    bool has_expired = window->loss.kind == MB_LOSS_EXPIRED;
    GString *text = g_string_new(
        has_expired ? "a full refresh no longer reaches back this far, so its rows were kept"
                    : "it would lose rows that a full refresh lacks, which may be history, so "
                      "they were kept");
    g_string_append(text, "; to give them up: mbplan backfill");
    mb_text_append_flag(text, "select", model->name);
    if (has_expired) {
        mb_text_append_flag(text, "start", mb_grid_label(&model->grid, batch->window.start).text);
        mb_text_append_flag(text, "end", mb_grid_label(&model->grid, batch->window.end).text);
    }
    g_string_append_printf(text, " --direct --allow-shrink --execute%s",
                           repair->worker->session->options->target_flags);
    batch->status = batch->is_needed ? MB_BATCH_FAILED : MB_BATCH_SKIPPED;
    batch->is_withheld = true;
    batch->error = g_string_free(text, FALSE);
}

static const char *why_unequal(const MbClassicWindow *window)
{
    if (window->verdict == MB_CLASSIC_REPEATS_KEY) {
        return "a full refresh would put a unique_key in twice, so it was left as it is; have the "
               "query keep one row for each key";
    }
    return "a row has moved between it and a batch that is left out, so replacing it alone would "
           "lose or double that row";
}

/* One that was equal already is as good as built, and the comparison has recorded that. */
static void settle(const Repair *repair, MbBatch *batch)
{
    const MbClassicWindow *window = find_window(repair, batch->window);
    if (window == NULL || window->verdict == MB_CLASSIC_EQUAL ||
        mb_windows_overlap(repair->replaced, batch->window)) {
        batch->status = MB_BATCH_SUCCESS;
        batch->rows = window != NULL ? window->difference.rows : 0;
    } else if (window->is_off_limits || window->is_barred) {
        batch->status = MB_BATCH_SKIPPED;
        batch->is_withheld = true;
        batch->error = g_strdup("it is accepted, or outside the model's time");
    } else if (window->verdict != MB_CLASSIC_REPEATS_KEY &&
               !mb_classic_permits(repair->step->model, window, repair->request)) {
        withhold(repair, batch, window);
    } else {
        batch->status = MB_BATCH_FAILED;
        batch->error = g_strdup(why_unequal(window));
    }
}

static void settle_failed(const Repair *repair, MbBatch *batch, const GError *failure)
{
    bool is_replaced = mb_windows_overlap(repair->replaced, batch->window);
    batch->status = is_replaced ? MB_BATCH_SUCCESS : MB_BATCH_FAILED;
    batch->error = is_replaced ? NULL : g_strdup(failure->message);
}

static GArray *list_unplanned(const Repair *repair)
{
    const MbGrid *grid = &repair->step->model->grid;
    g_autoptr(MbWindows) rest = mb_windows_new();
    mb_windows_add_all(rest, repair->replaced);
    mb_foreach (const MbBatch, batch, repair->step->batches) {
        mb_windows_remove(rest, batch->window);
    }
    GArray *batches = mb_batches_new();
    for (guint i = 0; i < rest->len; i++) {
        for (MbTime at = rest->at[i].start; at < rest->at[i].end; at = mb_grid_step(grid, at, 1)) {
            MbBatch batch = {mb_grid_batch(grid, at), .is_repair = true, .stray_rows = MB_UNKNOWN,
                             .duration = MB_UNKNOWN};
            settle(repair, &batch);
            g_array_append_val(batches, batch);
        }
    }
    return batches;
}

static void warn_of_watermark(const Repair *repair)
{
    const MbModel *model = repair->step->model;
    const MbClassicWindow *first = NULL;
    int64_t count = 0;
    int64_t untimed = 0;
    mb_foreach (const MbClassicWindow, window, repair->windows) {
        const MbDifference *difference = &window->difference;
        if (difference->window.start == MB_TIME_MIN) {
            untimed = difference->only_expected;
        } else if (difference->only_expected > 0 &&
                   !mb_windows_overlap(repair->replaced, difference->window)) {
            first = count++ == 0 ? window : first;
        }
    }
    if (untimed > 0 && repair->replaced->len > 0) {
        mb_log(MB_LOG_WARNING,
               "%s: left out %s with no %s, which dbt may now skip for good, since this repair can "
               "have raised its watermark; only dbt's full refresh writes those",
               model->name, mb_count(untimed, "row", "rows").text, model->table.event_time);
    }
    if (first != NULL && repair->replaced->len > 0) {
        mb_log(MB_LOG_WARNING,
               "%s: left out %s, from %s on, whose missing rows dbt may now skip for good, since "
               "this repair can have raised its watermark",
               model->name, mb_count(count, "batch", "batches").text,
               mb_grid_label(&model->grid, first->difference.window.start).text);
    }
}

static void conclude(const Repair *repair, const GError *failure)
{
    MbBuild *build = mb_session_build(repair->worker->session, repair->step->model);
    mb_foreach (MbBatch, batch, repair->step->batches) {
        if (batch->status == MB_BATCH_PLANNED && failure == NULL) {
            settle(repair, batch);
        } else if (batch->status == MB_BATCH_PLANNED) {
            settle_failed(repair, batch, failure);
        }
    }
    build->unplanned = list_unplanned(repair);
    if (build->unplanned->len > 0) {
        mb_log(MB_LOG_NOTICE,
               "%s: also replaced %s that lacked new rows or differed, since dbt might skip them",
               build->model->name, mb_count(build->unplanned->len, "batch", "batches").text);
    }
    if (failure == NULL) {
        warn_of_watermark(repair);
    }
}

/* ---- The builders ---- */

static void repair_step(MbWorker *worker, MbStep *step)
{
    const MbSession *session = worker->session;
    const char *defect = mb_session_build(session, step->model)->defect;
    g_autoptr(MbWindows) replaced = mb_windows_new();
    Repair repair = {worker, step, .replaced = replaced, .windows = mb_classic_windows_new()};
    g_autoptr(MbWindows) scope = find_scope(session, step, &repair.request.is_range);
    repair.request.scope = scope;
    repair.request.allow_shrink = mb_shrink_is_allowed(session, step->model);
    g_autoptr(GError) failure = NULL;
    mb_jobs_watch(worker, step->model);
    if (defect != NULL) {
        mb_fail(&failure, MB_ERROR_WAREHOUSE, "%s", defect);
    } else {
        replace_until_equal(&repair, &failure);
    }
    conclude(&repair, failure);
    if (failure != NULL && (failure->code != MB_ERROR_WAREHOUSE || replaced->len > 0)) {
        step->error = g_steal_pointer(&failure);
    }
    g_clear_pointer(&repair.windows, g_array_unref);
}

static bool repair_steps(MbWorker *worker, const MbTask *tasks, guint count, GError **error)
{
    (void)error;
    for (guint i = 0; i < count && !mb_session_is_stopped(worker->session); i++) {
        if (mb_task_batch(&tasks[i], 0)->status == MB_BATCH_PLANNED) {
            repair_step(worker, tasks[i].step);
        }
    }
    return true;
}

const MbBuilder mb_builder_classic = {
    .how = "from its full refresh",
    .check = mb_direct_check,
    .show = mb_show_own_commands,
    .uses_connection = true,
    .takes_ranges = true,
    .wants_lookup = mb_always_look_up,
    .prepare = mb_direct_prepare,
    .build = repair_steps,
    .finish = mb_hooks_run_post,
};
