#include "mbplan/report/plan.h"

#include "mbplan/base/text.h"
#include "mbplan/report/dbt.h"
#include "mbplan/report/document.h"
#include "mbplan/report/estimate.h"
#include "mbplan/report/listing.h"
#include "mbplan/report/words.h"

static char *remarks_on(const MbStep *step)
{
    const char *remarks[4] = {0};
    guint count = 0;
    if (step->model->built_by == MB_BUILT_ELSEWHERE) {
        remarks[count++] = "built elsewhere, so mbplan skips it";
    } else if (step->full_refresh) {
        remarks[count++] = "full refresh";
    } else if (step->first_build) {
        remarks[count++] = "first build";
    }
    if (step->newest_first) {
        remarks[count++] = "newest first";
    }
    g_autofree char *fed =
        g_strdup_printf("%s fed by a parent's repair", mb_number(step->fed_batches).text);
    if (step->fed_batches > 0) {
        remarks[count] = fed;
    }
    return g_strjoinv("; ", (char **)remarks);
}

static void list_step(MbListing *listing, const MbStep *step)
{
    g_autoptr(GArray) windows = mb_step_adjacent_batches(step);
    g_autofree char *name = mb_words_model(step->model);
    g_autofree char *remarks = remarks_on(step);
    for (guint i = 0; i < windows->len; i++) {
        g_autofree char *range =
            mb_words_batches(step->model, g_array_index(windows, MbBatches, i).window);
        mb_listing_put(listing, MB_TONE_STRONG, name);
        mb_listing_put(listing, MB_TONE_PLAIN, range);
        mb_listing_put(listing, MB_TONE_WARY, i == 0 ? remarks : "");
    }
}

void mb_plan_print_text(const MbPage *page, const MbPlan *plan, const char *target)
{
    if (plan->batches == 0) {
        mb_page_line(page, MB_TONE_PLAIN, "Nothing to build on target %s.", target);
        return;
    }
    g_autoptr(MbListing) listing = mb_listing_new("lll");
    for (guint i = 0; i < plan->steps->len; i++) {
        list_step(listing, plan->steps->pdata[i]);
    }
    mb_listing_print(listing, page, 0);
    mb_page_newline(page);
    mb_page_say(page, MB_TONE_PLAIN, "Planned %s in %s on target %s",
                mb_count(plan->batches, "batch", "batches").text,
                mb_count(plan->steps->len, "model", "models").text, target);
    if (plan->left_out > 0) {
        mb_page_say(page, MB_TONE_WARY, "; --max-batches leaves out %s more",
                    mb_number(plan->left_out).text);
    }
    mb_page_line(page, MB_TONE_PLAIN, ". Nothing ran.");
}

static char *command_for(const MbInvocation *invocation, const GPtrArray *dbt_calls,
                         const MbStep *step, MbWindow window)
{
    if (step->model->built_by == MB_BUILT_BY_DBT) {
        return mb_pasteable_dbt_for(invocation, dbt_calls, step, window);
    }
    g_auto(GStrv) commands = mb_pasteable_build(invocation, step, window);
    return g_strjoinv(" && ", commands);
}

static void write_dbt_commands(MbDocument *document, const MbInvocation *invocation,
                               const GPtrArray *calls)
{
    g_auto(GStrv) commands = mb_pasteable_dbt_all(invocation, calls);
    mb_document_open_list(document, "dbt_commands");
    for (char **command = commands; *command != NULL; command++) {
        mb_document_item(document, mb_document_text(*command));
    }
    mb_document_close_list(document);
}

static void write_runs(MbDocument *document, const MbStep *step, const MbInvocation *invocation,
                       const GPtrArray *dbt_calls)
{
    g_autoptr(GArray) windows = mb_step_adjacent_batches(step);
    for (guint i = 0; i < windows->len; i++) {
        MbWindow window = g_array_index(windows, MbBatches, i).window;
        g_autofree char *command = command_for(invocation, dbt_calls, step, window);
        json_t *item = mb_document_batches(step->model, window);
        json_object_set_new(item, "command", mb_document_text(command));
        json_object_set_new(item, "first_build", json_boolean(step->first_build));
        json_object_set_new(item, "full_refresh", json_boolean(step->full_refresh));
        mb_document_item(document, item);
    }
}

static json_t *batch_json(const MbModel *model, const MbBatch *batch)
{
    MbTime start = batch->window.start;
    json_t *item = json_object();
    json_object_set_new(item, "model", mb_document_text(model->name));
    json_object_set_new(item, "id", json_string(mb_grid_id(&model->grid, start).text));
    json_object_set_new(item, "label", json_string(mb_grid_label(&model->grid, start).text));
    json_object_set_new(item, "start", mb_document_time(start));
    json_object_set_new(item, "end", mb_document_time(batch->window.end));
    if (batch->status != MB_BATCH_PLANNED) {
        json_object_set_new(item, "status", json_string(mb_batch_status_name(batch->status)));
        json_object_set_new(item, "rows", mb_document_count(batch->rows));
        json_object_set_new(item, "error", mb_document_text(batch->error));
        json_object_set_new(item, "stray_rows", mb_document_count(batch->stray_rows));
        json_object_set_new(item, "seconds", mb_document_seconds(batch->duration));
    }
    return item;
}

static void write_errors(MbDocument *document, const MbPlan *plan)
{
    mb_document_open_list(document, "errors");
    for (guint i = 0; i < plan->steps->len; i++) {
        const MbStep *step = plan->steps->pdata[i];
        if (step->error != NULL) {
            mb_document_item(document,
                             json_pack("{s:o, s:o}", "model", mb_document_text(step->model->name),
                                       "error", mb_document_text(step->error->message)));
        }
    }
    mb_document_close_list(document);
}

void mb_plan_print_json(const MbPage *page, const MbPlan *plan, const GArray *estimates, MbTime now,
                        const MbInvocation *invocation)
{
    MbDocument document = mb_document_open(page, now, invocation->target);
    g_autoptr(GPtrArray) dbt_calls = invocation->dbt != NULL ? mb_dbt_calls_cover(plan) : NULL;
    mb_document_open_list(&document, "runs");
    for (guint i = 0; i < plan->steps->len; i++) {
        write_runs(&document, plan->steps->pdata[i], invocation, dbt_calls);
    }
    mb_document_close_list(&document);
    if (dbt_calls != NULL) {
        write_dbt_commands(&document, invocation, dbt_calls);
    }

    mb_document_open_list(&document, "batches");
    for (guint i = 0; i < plan->steps->len; i++) {
        const MbStep *step = plan->steps->pdata[i];
        for (guint j = 0; j < step->batches->len; j++) {
            mb_document_item(&document, batch_json(step->model, mb_step_batch(step, j)));
        }
    }
    mb_document_close_list(&document);

    mb_document_field(&document, "left_out", json_integer(plan->left_out));
    if (estimates != NULL) {
        mb_document_field(&document, "estimate", mb_estimates_json(estimates));
    }
    write_errors(&document, plan);
    mb_document_close(&document);
}
