/* What is shown while a run or a diff goes on. */
#include "cli/actions.h"

#include "cli/terminal.h"
#include "mbplan/base/text.h"
#include "mbplan/report/plan.h"

enum {
    WIDEST_BAR = 30,
    ROOM_FOR_FIGURES = 42,
};

typedef struct {
    int64_t total;
    int64_t tried;
    int64_t skipped;
    int64_t started_at; /* On the monotonic clock. */
    int64_t next_line;  /* How long after that a diff next tells a log of its progress. */
    int name_width;
    GCancellable *stop;
} Progress;

static void draw_bar(const Progress *progress)
{
    int width = mb_terminal_status_width();
    if (width <= 0 || progress->total == 0) {
        return;
    }
    int64_t finished = progress->tried + progress->skipped;
    g_autoptr(GString) line = g_string_new(NULL);
    if (width > ROOM_FOR_FIGURES) {
        int cells = MIN(width - ROOM_FOR_FIGURES, WIDEST_BAR);
        g_string_append_c(line, '[');
        for (int cell = 0; cell < cells; cell++) {
            g_string_append_c(line, cell < cells * finished / progress->total ? '#' : '.');
        }
        g_string_append(line, "] ");
    }
    g_string_append_printf(line, "%s/%s", mb_number(finished).text,
                           mb_number(progress->total).text);
    if (progress->tried > 0 && finished < progress->total) {
        int64_t each = (g_get_monotonic_time() - progress->started_at) / progress->tried;
        int64_t left = each * (progress->total - finished);
        g_string_append_printf(line, ", about %s left", mb_duration(left).text);
    }
    mb_terminal_set_status(g_string_truncate(line, (gsize)width)->str);
}

static void on_planned(const MbPlan *plan, void *context)
{
    Progress *progress = context;
    progress->started_at = progress->total == 0 ? g_get_monotonic_time() : progress->started_at;
    progress->total += plan->batches;
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        progress->name_width = MAX(progress->name_width, mb_page_width(step->model->name));
    }
    mb_terminal_log_each(MB_LOG_NOTICE, plan->notices);
    mb_terminal_log_each(MB_LOG_WARNING, plan->warnings);
    draw_bar(progress);
}

static void on_finished(const MbStep *step, const MbBatch *batch, void *context)
{
    Progress *progress = context;
    /* These come by the thousand and for one reason, so the summary lists them as ranges. */
    if (batch->status == MB_BATCH_SKIPPED || batch->status == MB_BATCH_WAITING) {
        progress->skipped++;
        return;
    }
    progress->tried++;
    if (batch->status == MB_BATCH_FAILED || !mb_terminal_is_quiet()) {
        mb_outcome_print_batch(mb_terminal_lock(), step->model, batch, progress->name_width);
        mb_terminal_unlock();
    }
    draw_bar(progress);
}

static bool confirm_erasure(int64_t rows, void *context)
{
    g_autofree char *question = g_strdup_printf("Erase %s?", mb_count(rows, "row", "rows").text);
    return !mb_terminal_can_ask() || mb_terminal_ask(question, ((const Progress *)context)->stop);
}

MbPlan *mb_run_with_progress(MbRunOptions options, GError **error)
{
    Progress progress = {.stop = options.stop};
    options.observer = (MbObserver){on_planned, on_finished, confirm_erasure, &progress};
    MbPlan *plan = mb_run(&options, error);
    mb_terminal_set_status(NULL);
    return plan;
}

/* The lines come ever more seldom, so that a diff of hours does not fill the log. */
static void on_compared(int64_t done, int64_t total, void *context)
{
    Progress *progress = context;
    progress->tried = done;
    progress->total = MAX(done, total);
    draw_bar(progress);
    int64_t elapsed = g_get_monotonic_time() - progress->started_at;
    if (mb_terminal_status_width() <= 0 && elapsed >= progress->next_line) {
        progress->next_line = elapsed + MIN(elapsed, 5 * MB_MINUTE);
        mb_terminal_hint("Compared %s of %s in %s.", mb_number(done).text,
                         mb_count(progress->total, "batch", "batches").text,
                         mb_duration(elapsed).text);
    }
}

bool mb_diff_with_progress(MbDiffOptions options, GArray **diffs, GError **error)
{
    Progress progress = {.started_at = g_get_monotonic_time(), .next_line = 2 * MB_SECOND};
    options.progress = on_compared;
    options.context = &progress;
    bool ok = mb_diff(&options, diffs, error);
    mb_terminal_set_status(NULL);
    return ok;
}
