#include "mbplan/report/estimate.h"

#include "mbplan/base/text.h"
#include "mbplan/plan/answers.h"
#include "mbplan/report/document.h"
#include "mbplan/report/listing.h"

typedef struct {
    int64_t bytes;
    int64_t unpriced_models;
} Total;

static Total add_up(const GArray *estimates)
{
    Total total = {0};
    for (guint i = 0; i < estimates->len; i++) {
        int64_t bytes = g_array_index(estimates, MbEstimate, i).bytes;
        total.bytes += bytes != MB_UNKNOWN ? bytes : 0;
        total.unpriced_models += bytes == MB_UNKNOWN;
    }
    return total;
}

static void list_estimate(MbListing *listing, const MbEstimate *estimate)
{
    mb_listing_put(listing, MB_TONE_STRONG, estimate->step->model->name);
    if (estimate->bytes == MB_UNKNOWN) {
        mb_listing_add(listing, MB_TONE_PLAIN, "-");
        mb_listing_put(listing, MB_TONE_WARY,
                       estimate->error != NULL ? "its dry run failed" : "mbplan lacks its SQL");
        return;
    }
    g_autofree char *size = g_format_size_full((guint64)estimate->bytes, G_FORMAT_SIZE_IEC_UNITS);
    mb_listing_put(listing, MB_TONE_PLAIN, size);
    mb_listing_put(listing, MB_TONE_PLAIN, "");
}

void mb_estimates_print_text(const MbPage *page, const GArray *estimates)
{
    Total total = add_up(estimates);
    g_autofree char *size = g_format_size_full((guint64)total.bytes, G_FORMAT_SIZE_IEC_UNITS);
    mb_page_say(page, MB_TONE_PLAIN, "By dry run, the plan reads about %s in all", size);
    if (total.unpriced_models > 0) {
        mb_page_say(page, MB_TONE_WARY, ", not counting %s",
                    mb_count(total.unpriced_models, "model", "models").text);
    }
    mb_page_line(page, MB_TONE_PLAIN, "%s", estimates->len > 0 ? ":" : ".");
    g_autoptr(MbListing) listing = mb_listing_new("lrl");
    for (guint i = 0; i < estimates->len; i++) {
        list_estimate(listing, &g_array_index(estimates, MbEstimate, i));
    }
    mb_listing_print(listing, page, 2);
}

json_t *mb_estimates_json(const GArray *estimates)
{
    json_t *models = json_array();
    for (guint i = 0; i < estimates->len; i++) {
        const MbEstimate *estimate = &g_array_index(estimates, MbEstimate, i);
        const char *failure = estimate->error != NULL ? estimate->error->message : NULL;
        json_t *item = json_object();
        json_object_set_new(item, "model", mb_document_text(estimate->step->model->name));
        json_object_set_new(item, "batches", json_integer(estimate->step->batches->len));
        json_object_set_new(item, "bytes", mb_document_count(estimate->bytes));
        json_object_set_new(item, "error", mb_document_text(failure));
        json_array_append_new(models, item);
    }
    Total total = add_up(estimates);
    return json_pack("{s:o, s:b, s:o}", "bytes", json_integer(total.bytes), "complete",
                     total.unpriced_models == 0, "models", models);
}
