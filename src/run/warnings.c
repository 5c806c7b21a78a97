/* What a run has left out or is uneasy about, said once for each model and not for each batch. */
#include "session.h"

#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/judge/strays.h"

static void warn_of_stray_rows(const MbStep *step)
{
    int64_t rows = 0;
    int64_t batches = 0;
    mb_foreach (const MbBatch, batch, step->batches) {
        if (batch->status == MB_BATCH_SUCCESS && batch->has_odd_strays) {
            rows += batch->stray_rows;
            batches++;
        }
    }
    if (rows > 0) {
        g_autofree char *why = mb_strays_explain(step->model);
        mb_log(MB_LOG_WARNING, "%s: %s in %s: %s", step->model->name,
               mb_count(rows, "stray row", "stray rows").text,
               mb_count(batches, "batch", "batches").text, why);
    }
}

static void warn_of_kept_batches(const MbStep *step)
{
    mb_foreach (const MbBatch, batch, step->batches) {
        if (mb_batch_is_kept(batch)) {
            mb_log(MB_LOG_WARNING, "%s: skipped %s, from %s on: %s", step->model->name,
                   mb_count(mb_step_count_kept(step), "batch", "batches").text,
                   mb_grid_label(&step->model->grid, batch->window.start).text, batch->error);
            return;
        }
    }
}

static void warn_of_audits(const MbStep *step)
{
    const MbBatch *first = NULL;
    int64_t more = 0;
    mb_foreach (const MbBatch, batch, step->batches) {
        if (batch->status == MB_BATCH_SUCCESS && batch->warning != NULL) {
            more += first != NULL;
            first = first != NULL ? first : batch;
        }
    }
    if (first != NULL) {
        mb_log(MB_LOG_WARNING, "%s %s: %s%s%s", step->model->name,
               mb_grid_label(&step->model->grid, first->window.start).text, first->warning,
               more > 0 ? "; audits also warn of " : "",
               more > 0 ? mb_count(more, "later batch", "later batches").text : "");
    }
}

void mb_warn_of_left_out(const MbPlan *plan)
{
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        warn_of_stray_rows(step);
        warn_of_kept_batches(step);
        warn_of_audits(step);
    }
}
