#include "mbplan/report/inspection.h"

#include "mbplan/base/text.h"
#include "mbplan/report/listing.h"
#include "mbplan/report/words.h"

void mb_verified_print_text(const MbPage *page, const GArray *inspections)
{
    g_autoptr(MbListing) listing = mb_listing_new("ll");
    guint verified = 0;
    for (guint i = 0; i < inspections->len; i++) {
        const MbInspection *inspection = &g_array_index(inspections, MbInspection, i);
        const MbModel *model = inspection->model;
        verified += mb_inspection_why_not(inspection) == NULL;
        if (mb_inspection_why_not(inspection) != NULL) {
            mb_listing_put(listing, MB_TONE_PLAIN, model->name);
            mb_listing_add(listing, MB_TONE_WARY, "not verified: %s",
                           mb_inspection_why_not(inspection));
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

static json_t *inspection_json(const MbInspection *inspection)
{
    json_t *item = mb_inspection_why_not(inspection) == NULL
                       ? mb_document_batches(inspection->model, inspection->window)
                       : json_pack("{s:o}", "model", mb_document_text(inspection->model->name));
    json_object_set_new(item, "skipped", mb_document_text(inspection->skipped));
    json_object_set_new(item, "error",
                        mb_document_text(inspection->error ? inspection->error->message : NULL));
    return item;
}

void mb_verified_write(MbDocument *document, const GArray *inspections)
{
    mb_document_open_list(document, "verified");
    for (guint i = 0; i < inspections->len; i++) {
        const MbInspection *inspection = &g_array_index(inspections, MbInspection, i);
        json_t *item = inspection_json(inspection);
        json_object_set_new(item, "limited", json_boolean(inspection->limited));
        mb_document_item(document, item);
    }
    mb_document_close_list(document);
}

static const MbState adopted_states[] = {MB_STATE_DONE, MB_STATE_EMPTY, MB_STATE_PARTIAL,
                                         MB_STATE_MISSING};

static char *describe_adoption(const MbInspection *inspection)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(adopted_states); i++) {
        int64_t count = inspection->batches[adopted_states[i]];
        if (count > 0) {
            g_string_append_printf(text, "%s%s %s", text->len > 0 ? ", " : "",
                                   mb_number(count).text, mb_state_name(adopted_states[i]));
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
    for (guint i = 0; i < inspections->len; i++) {
        const MbInspection *inspection = &g_array_index(inspections, MbInspection, i);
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

void mb_adopted_write(MbDocument *document, const GArray *inspections)
{
    mb_document_open_list(document, "adopted");
    for (guint i = 0; i < inspections->len; i++) {
        const MbInspection *inspection = &g_array_index(inspections, MbInspection, i);
        json_t *item = inspection_json(inspection);
        for (size_t j = 0; j < G_N_ELEMENTS(adopted_states); j++) {
            json_object_set_new(item, mb_state_name(adopted_states[j]),
                                json_integer(inspection->batches[adopted_states[j]]));
        }
        mb_document_item(document, item);
    }
    mb_document_close_list(document);
}
