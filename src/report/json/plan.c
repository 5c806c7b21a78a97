#include "mbplan/report/plan.h"

#include "mbplan/report/answers.h"
#include "mbplan/run/builders.h"

static void write_runs(MbDocument *document, const MbStep *step, const MbInvocation *invocation,
                       const GPtrArray *calls)
{
    g_autoptr(GArray) windows = mb_step_adjacent_batches(step);
    const MbBuilder *builder = mb_builder_of(step->model);
    mb_foreach (const MbBatches, batches, windows) {
        g_auto(GStrv) parts = builder->show(invocation, calls, step, batches->window);
        g_autofree char *command = parts != NULL ? g_strjoinv(" && ", parts) : NULL;
        json_t *item = mb_document_batches(step->model, batches->window);
        json_object_set_new(item, "command", mb_document_text(command));
        json_object_set_new(item, "first_build", json_boolean(step->first_build));
        json_object_set_new(item, "full_refresh", json_boolean(step->full_refresh));
        if (step->may_wait) {
            json_object_set_new(item, "may_wait", json_true());
        }
        mb_document_item(document, item);
    }
}

static json_t *batch_json(const MbModel *model, const MbBatch *batch)
{
    MbTime start = batch->window.start;
    json_t *item = mb_document_model(model);
    json_object_set_new(item, "id", json_string(mb_grid_id(&model->grid, start).text));
    json_object_set_new(item, "label", json_string(mb_grid_label(&model->grid, start).text));
    json_object_set_new(item, "start", mb_document_time(start));
    json_object_set_new(item, "end", mb_document_time(batch->window.end));
    if (batch->warning != NULL) {
        json_object_set_new(item, "warning", mb_document_message(batch->warning));
    }
    if (batch->was_waiting) {
        json_object_set_new(item, "was_waiting", json_true());
    }
    if (batch->status != MB_BATCH_PLANNED) {
        json_object_set_new(item, "status", json_string(mb_batch_status_name(batch->status)));
        json_object_set_new(item, "rows", mb_document_count(batch->rows));
        json_object_set_new(item, "error", mb_document_message(batch->error));
        json_object_set_new(item, "stray_rows", mb_document_count(batch->stray_rows));
        json_object_set_new(item, "seconds", mb_document_seconds(batch->duration));
    }
    return item;
}

void mb_plan_print_json(const MbPage *page, const MbPlan *plan, const GArray *estimates, MbTime now,
                        const MbInvocation *invocation)
{
    MbDocument document = mb_document_open(page, now, invocation->target);
    g_autoptr(GPtrArray) calls = mb_builders_calls(plan);
    mb_document_open_list(&document, "runs");
    for (guint i = 0; i < plan->steps->len; i++) {
        write_runs(&document, plan->steps->pdata[i], invocation, calls);
    }
    if (invocation->dbt != NULL) {
        g_auto(GStrv) commands = mb_builders_foreign_commands(invocation, plan, calls);
        mb_document_open_list(&document, "dbt_commands");
        for (char **command = commands; *command != NULL; command++) {
            mb_document_item(&document, mb_document_text(*command));
        }
        mb_document_open_list(&document, "downstream");
        mb_foreach_ptr (const MbModel, table, plan->downstream) {
            mb_document_item(&document, mb_document_text(table->name));
        }
    }

    mb_document_open_list(&document, "batches");
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        mb_foreach (const MbBatch, batch, step->batches) {
            mb_document_item(&document, batch_json(step->model, batch));
        }
    }

    mb_document_open_list(&document, "may_go_stale");
    mb_foreach_ptr (const MbModel, model, plan->may_go_stale) {
        mb_document_item(&document, mb_document_text(model->name));
    }
    mb_document_field(&document, "left_out", json_integer(plan->left_out));
    if (estimates != NULL) {
        mb_document_field(&document, "estimate", mb_estimates_json(estimates));
    }
    mb_document_open_list(&document, "errors");
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        if (step->error != NULL) {
            json_t *item = mb_document_model(step->model);
            json_object_set_new(item, "error", mb_document_error(step->error));
            mb_document_item(&document, item);
        }
    }
    mb_document_close(&document);
}
