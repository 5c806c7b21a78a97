#include "mbplan/report/inspection.h"

#include "mbplan/base/text.h"
#include "mbplan/report/listing.h"
#include "mbplan/report/words.h"

void mb_verified_print_text(const MbPage *page, const GArray *inspections)
{
    g_autoptr(MbListing) listing = mb_listing_new("ll");
    guint verified = 0;
    mb_foreach (const MbInspection, inspection, inspections) {
        const MbModel *model = inspection->model;
        const char *why_not = mb_inspection_why_not(inspection);
        verified += why_not == NULL;
        if (why_not != NULL) {
            mb_listing_put(listing, MB_TONE_PLAIN, model->name);
            mb_listing_add(listing, MB_TONE_WARY, "not verified: %s", why_not);
        } else if (inspection->limited) {
            mb_listing_put(listing, MB_TONE_PLAIN, model->name);
            mb_listing_add(listing, MB_TONE_PLAIN,
                           "only from %s on, by verify_window; --start looks further back",
                           mb_grid_label(&model->grid, inspection->window.start).text);
        }
    }
    mb_page_line(page, MB_TONE_PLAIN, "Verified %s of %s against the warehouse.",
                 mb_number(verified).text, mb_count(inspections->len, "model", "models").text);
    mb_listing_print(listing, page, 2);
    mb_page_newline(page);
}

static char *describe_adoption(const MbInspection *inspection)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(mb_adopted_states); i++) {
        int64_t count = inspection->batches[mb_adopted_states[i]];
        if (count > 0) {
            g_string_append_printf(text, "%s%s %s", text->len > 0 ? ", " : "",
                                   mb_number(count).text, mb_state_name(mb_adopted_states[i]));
        }
    }
    if (text->len == 0) {
        g_string_append(text, "the ledger knows every batch already");
    }
    return g_string_free(text, FALSE);
}

void mb_adopted_print_text(const MbPage *page, const GArray *inspections, const char *target)
{
    g_autoptr(MbListing) listing = mb_listing_new("ll");
    guint adopted = 0;
    mb_foreach (const MbInspection, inspection, inspections) {
        g_autofree char *name = mb_words_model(inspection->model);
        g_autofree char *states = describe_adoption(inspection);
        mb_listing_put(listing, MB_TONE_PLAIN, name);
        if (mb_inspection_why_not(inspection) != NULL) {
            mb_listing_add(listing, MB_TONE_WARY, "not adopted: %s",
                           mb_inspection_why_not(inspection));
        } else {
            mb_listing_put(listing, MB_TONE_PLAIN, states);
            adopted++;
        }
    }
    mb_listing_print(listing, page, 0);
    mb_page_line(page, MB_TONE_PLAIN, "Adopted %s of %s on target %s. No table was changed.",
                 mb_number(adopted).text, mb_count(inspections->len, "model", "models").text,
                 target);
}
