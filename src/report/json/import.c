#include "mbplan/report/import.h"

#include "mbplan/report/document.h"
#include "mbplan/state/coverage.h"

static void write_models(MbDocument *document, const GArray *models)
{
    mb_document_open_list(document, "credited");
    mb_foreach (const MbImportedModel, imported, models) {
        if (mb_imported_any(imported)) {
            json_t *item = mb_document_model(imported->model);
            json_object_set_new(item, "success", json_integer(imported->successes));
            json_object_set_new(item, "failed", json_integer(imported->failures));
            json_object_set_new(item, "resets", json_integer(imported->resets));
            mb_document_item(document, item);
        }
    }
}

static void write_remarks(MbDocument *document, const MbImportSummary *summary)
{
    mb_document_open_list(document, "remarks");
    for (MbRemark remark = 0; remark < MB_REMARK_COUNT; remark++) {
        for (GTreeNode *node = g_tree_node_first(summary->subjects[remark]); node != NULL;
             node = g_tree_node_next(node)) {
            mb_document_item(document, json_pack("{s:s, s:o, s:s}", "kind", mb_remark_name(remark),
                                                 "subject", mb_document_text(g_tree_node_key(node)),
                                                 "detail", mb_remark_text(remark)));
        }
    }
}

void mb_import_print_json(const MbPage *page, const MbImportSummary *summary, MbTime now,
                          const char *target)
{
    MbDocument document = mb_document_open(page, now, target);
    mb_document_field(&document, "added", json_integer(summary->added));
    mb_document_field(&document, "known", json_integer(summary->known));
    write_models(&document, summary->models);
    write_remarks(&document, summary);
    mb_document_open_list(&document, "notices");
    mb_foreach (const MbImportedModel, imported, summary->models) {
        if (imported->recreated != NULL) {
            json_t *item = mb_document_model(imported->model);
            json_object_set_new(item, "kind", json_string(MB_NOTICE_RECREATED));
            json_object_set_new(item, "detail", mb_document_text(imported->recreated));
            mb_document_item(&document, item);
        }
    }
    mb_document_close(&document);
}
