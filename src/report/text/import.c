#include "mbplan/report/import.h"

#include "mbplan/base/text.h"

enum {
    SUBJECTS_SHOWN = 5
};

static void print_model(const MbPage *page, const MbImportedModel *imported)
{
    mb_page_say(page, MB_TONE_PLAIN, "  %s: %s built", imported->model->name,
                mb_count(imported->successes, "batch", "batches").text);
    if (imported->failures > 0) {
        mb_page_say(page, MB_TONE_BAD, ", %s failed", mb_number(imported->failures).text);
    }
    if (imported->resets > 0) {
        mb_page_say(page, MB_TONE_PLAIN, ", %s from scratch",
                    mb_count(imported->resets, "start", "starts").text);
    }
    mb_page_newline(page);
}

static void print_remark(const MbPage *page, MbRemark remark, GTree *subjects)
{
    int count = g_tree_nnodes(subjects);
    mb_page_put(page, MB_TONE_PLAIN, mb_remark_text(remark));
    GTreeNode *node = g_tree_node_first(subjects);
    for (int i = 0; i < MIN(count, SUBJECTS_SHOWN); i++, node = g_tree_node_next(node)) {
        mb_page_say(page, MB_TONE_PLAIN, "%s %s", i == 0 ? ":" : ",",
                    (const char *)g_tree_node_key(node));
    }
    if (count > SUBJECTS_SHOWN) {
        mb_page_say(page, MB_TONE_PLAIN, " and %s%s more",
                    count == MB_IMPORT_MOST_SUBJECTS ? "at least " : "",
                    mb_number(count - SUBJECTS_SHOWN).text);
    }
    mb_page_newline(page);
}

void mb_import_print_text(const MbPage *page, const MbImportSummary *summary)
{
    mb_page_say(page, MB_TONE_PLAIN, "Imported %s",
                mb_count(summary->added, "entry", "entries").text);
    if (summary->known > 0) {
        mb_page_say(page, MB_TONE_PLAIN, "; %s in the ledger already",
                    mb_count(summary->known, "was", "were").text);
    }
    mb_page_line(page, MB_TONE_PLAIN, ".");
    mb_foreach (const MbImportedModel, imported, summary->models) {
        if (mb_imported_any(imported)) {
            print_model(page, imported);
        }
        if (imported->recreated != NULL) {
            mb_page_line(page, MB_TONE_WARY, "  %s was recreated: %s", imported->model->name,
                         imported->recreated);
        }
    }
    for (MbRemark remark = 0; remark < MB_REMARK_COUNT; remark++) {
        if (g_tree_nnodes(summary->subjects[remark]) > 0) {
            print_remark(page, remark, summary->subjects[remark]);
        }
    }
}
