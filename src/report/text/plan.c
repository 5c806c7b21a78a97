#include "mbplan/report/plan.h"

#include "mbplan/base/text.h"
#include "mbplan/report/listing.h"
#include "mbplan/report/words.h"
#include "mbplan/run/builders.h"

/* NULL if nothing suggests that a batch of it will have to wait. */
static char *describe_wait(const MbStep *step)
{
    int64_t waiting = 0;
    mb_foreach (const MbBatch, batch, step->batches) {
        waiting += batch->was_waiting;
    }
    if (step->may_wait && waiting > 0) {
        return g_strdup_printf("as far as ready; %s waiting at the last run",
                               mb_count(waiting, "was", "were").text);
    }
    return step->may_wait && step->model->conditions->len > 0 ? g_strdup("as far as ready") : NULL;
}

static char *remarks_on(const MbStep *step)
{
    const char *remarks[7] = {0};
    guint count = 0;
    if (mb_model_is_tracked(step->model)) {
        remarks[count++] = "built elsewhere, so mbplan skips it";
    } else if (step->full_refresh) {
        remarks[count++] = "full refresh";
    } else if (step->first_build) {
        remarks[count++] = "first build";
    }
    g_autofree char *wait = describe_wait(step);
    if (wait != NULL) {
        remarks[count++] = wait;
    }
    if (step->newest_first) {
        remarks[count++] = "newest first";
    }
    g_autofree char *tables = mb_models_names(step->model->between);
    g_autofree char *after = g_strconcat("after rebuilding ", tables, NULL);
    if (step->between->len > 0) {
        remarks[count++] = after;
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

static void print_may_go_stale(const MbPage *page, const GPtrArray *models)
{
    if (models->len > 0) {
        MbPhrase count = mb_count(models->len, "model", "models");
        mb_page_line(page, MB_TONE_PLAIN,
                     "The run may also rebuild batches of %s that it makes stale.",
                     models->len == 1 ? ((const MbModel *)models->pdata[0])->name : count.text);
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
    print_may_go_stale(page, plan->may_go_stale);
    mb_page_say(page, MB_TONE_PLAIN, "Planned %s in %s on target %s",
                mb_count(plan->batches, "batch", "batches").text,
                mb_count(plan->steps->len, "model", "models").text, target);
    if (plan->left_out > 0) {
        mb_page_say(page, MB_TONE_WARY, "; --max-batches leaves out %s more",
                    mb_number(plan->left_out).text);
    }
    mb_page_line(page, MB_TONE_PLAIN, ". Nothing ran.");
}
