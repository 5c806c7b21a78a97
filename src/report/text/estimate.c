#include "mbplan/report/estimate.h"

#include "mbplan/base/text.h"
#include "mbplan/report/listing.h"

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
    MbEstimateTotal total = mb_estimates_total(estimates);
    g_autofree char *size = g_format_size_full((guint64)total.bytes, G_FORMAT_SIZE_IEC_UNITS);
    mb_page_say(page, MB_TONE_PLAIN, "By dry run, the plan reads about %s in all", size);
    if (total.unknown_models > 0) {
        mb_page_say(page, MB_TONE_WARY, ", not counting %s",
                    mb_count(total.unknown_models, "model", "models").text);
    }
    mb_page_line(page, MB_TONE_PLAIN, "%s", estimates->len > 0 ? ":" : ".");
    g_autoptr(MbListing) listing = mb_listing_new("lrl");
    for (guint i = 0; i < estimates->len; i++) {
        list_estimate(listing, &g_array_index(estimates, MbEstimate, i));
    }
    mb_listing_print(listing, page, 2);
}
