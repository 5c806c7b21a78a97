/* What became of a plan that was carried out. */
#include "mbplan/report/plan.h"

#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"
#include "mbplan/report/listing.h"
#include "mbplan/report/words.h"
#include "mbplan/state/entry.h"

void mb_outcome_print_batch(const MbPage *page, const MbModel *model, const MbBatch *batch,
                            int name_width)
{
    bool built = batch->status == MB_BATCH_SUCCESS;
    mb_page_say(page, built ? MB_TONE_GOOD : MB_TONE_BAD, "%-6s",
                built ? "ok" : mb_batch_status_name(batch->status));
    mb_page_say(page, MB_TONE_PLAIN, "  %s%*s  %s", model->name,
                name_width - mb_page_width(model->name), "",
                mb_grid_label(&model->grid, batch->window.start).text);
    if (built && batch->rows != MB_UNKNOWN) {
        mb_page_say(page, batch->rows == 0 ? MB_TONE_WARY : MB_TONE_PLAIN, "  %14s",
                    mb_count(batch->rows, "row ", "rows").text);
    }
    if (built && batch->duration != MB_UNKNOWN) {
        mb_page_say(page, MB_TONE_FAINT, "  %s", mb_duration(batch->duration).text);
    }
    if (batch->error != NULL) {
        g_autofree char *why = mb_secret_redact_message(batch->error);
        mb_page_say(page, MB_TONE_PLAIN, "  %s", why);
    }
    mb_page_newline(page);
}

static bool continues(const MbBatch *batch, const MbBatch *next)
{
    return batch->window.end == next->window.start && batch->status == next->status &&
           g_strcmp0(batch->error, next->error) == 0;
}

static void list_unbuilt(MbListing *listing, const MbStep *step)
{
    for (guint i = 0; i < step->batches->len; i++) {
        const MbBatch *first = mb_step_batch(step, i);
        if (first->status == MB_BATCH_SUCCESS) {
            continue;
        }
        while (i + 1 < step->batches->len &&
               continues(mb_step_batch(step, i), mb_step_batch(step, i + 1))) {
            i++;
        }
        MbWindow window = {first->window.start, mb_step_batch(step, i)->window.end};
        g_autofree char *range = mb_words_batches(step->model, window);
        /* The model's own error is reported as one, and need not be read twice. */
        bool is_its_own = first->error != NULL &&
                          (step->error == NULL || !g_str_equal(first->error, step->error->message));
        g_autofree char *why = mb_secret_redact_message(is_its_own ? first->error : NULL);
        mb_listing_put(listing, first->status == MB_BATCH_FAILED ? MB_TONE_BAD : MB_TONE_WARY,
                       mb_batch_status_name(first->status));
        mb_listing_put(listing, MB_TONE_STRONG, step->model->name);
        mb_listing_put(listing, MB_TONE_PLAIN, range);
        mb_listing_put(listing, MB_TONE_PLAIN, why);
    }
}

/* MB_UNKNOWN if no batch counted any. */
static int64_t rows_built(const MbPlan *plan)
{
    int64_t rows = MB_UNKNOWN;
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        mb_foreach (const MbBatch, batch, step->batches) {
            if (batch->status == MB_BATCH_SUCCESS && batch->rows != MB_UNKNOWN) {
                rows = MAX(rows, 0) + batch->rows;
            }
        }
    }
    return rows;
}

static void say_count(const MbPage *page, MbTone tone, int64_t count, const char *what)
{
    if (count > 0) {
        mb_page_say(page, MB_TONE_PLAIN, "; ");
        mb_page_say(page, tone, "%s %s", mb_number(count).text, what);
    }
}

void mb_outcome_print_text(const MbPage *page, const MbPlan *plan, const char *target,
                           int64_t elapsed, bool interrupted)
{
    if (plan->batches == 0) {
        mb_page_line(page, MB_TONE_PLAIN, "Nothing to build on target %s.", target);
        return;
    }
    g_autoptr(MbListing) listing = mb_listing_new("llll");
    int64_t errors = 0, built = 0, failed = 0, skipped = 0, waiting = 0;
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        list_unbuilt(listing, step);
        errors += step->error != NULL;
        built += mb_step_count(step, MB_BATCH_SUCCESS);
        failed += mb_step_count(step, MB_BATCH_FAILED);
        skipped += mb_step_count(step, MB_BATCH_SKIPPED);
        waiting += mb_step_count(step, MB_BATCH_WAITING);
    }
    mb_listing_print(listing, page, 0);

    int64_t rows = rows_built(plan);
    MbPhrase planned = mb_count(plan->batches, "batch", "batches");
    if (interrupted) {
        mb_page_say(page, MB_TONE_BAD, "Interrupted. ");
    }
    if (built == plan->batches) {
        mb_page_say(page, errors > 0 ? MB_TONE_PLAIN : MB_TONE_GOOD, "Built %s", planned.text);
    } else {
        mb_page_say(page, MB_TONE_STRONG, "Built %s of %s", mb_number(built).text, planned.text);
    }
    if (rows != MB_UNKNOWN) {
        mb_page_say(page, MB_TONE_PLAIN, " (%s)", mb_count(rows, "row", "rows").text);
    }
    mb_page_say(page, MB_TONE_PLAIN, " on target %s in %s", target, mb_duration(elapsed).text);
    say_count(page, MB_TONE_BAD, failed, "failed");
    say_count(page, MB_TONE_WARY, skipped, "skipped");
    say_count(page, MB_TONE_WARY, waiting, "waiting");
    say_count(page, MB_TONE_WARY, plan->left_out, "left out by --max-batches");
    say_count(page, MB_TONE_BAD, errors, errors == 1 ? "model had an error" : "models had errors");
    mb_page_line(page, MB_TONE_PLAIN, ".");
}
