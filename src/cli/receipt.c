#include "receipt.h"

#include "mbplan/base/text.h"
#include "mbplan/report/document.h"

#include <string.h>

enum {
    SUBJECTS_SHOWN = 5,
    SUBJECTS_KEPT = 1000,
};

typedef struct {
    int64_t successes;
    int64_t failures;
    int64_t resets;
    char *recreated;
} Credit;

struct MbReceipt {
    const GPtrArray *models;
    Credit *credits;                  /* By the model's index. */
    GTree *subjects[MB_REMARK_COUNT]; /* Sets of strings. */
};

static int by_name(const void *a, const void *b, void *unused)
{
    (void)unused;
    return strcmp(a, b);
}

MbReceipt *mb_receipt_new(const MbProject *project)
{
    MbReceipt *receipt = g_new(MbReceipt, 1);
    receipt->models = project->models;
    receipt->credits = g_new0(Credit, project->models->len);
    for (int i = 0; i < MB_REMARK_COUNT; i++) {
        receipt->subjects[i] = g_tree_new_full(by_name, NULL, g_free, NULL);
    }
    return receipt;
}

void mb_receipt_free(MbReceipt *receipt)
{
    for (guint i = 0; i < receipt->models->len; i++) {
        g_free(receipt->credits[i].recreated);
    }
    for (int i = 0; i < MB_REMARK_COUNT; i++) {
        g_tree_unref(receipt->subjects[i]);
    }
    g_free(receipt->credits);
    g_free(receipt);
}

void mb_receipt_credit(MbReceipt *receipt, const MbModel *model, const MbEntry *entry)
{
    Credit *credit = &receipt->credits[model->index];
    credit->successes += entry->status == MB_ENTRY_SUCCESS;
    credit->failures += entry->status == MB_ENTRY_FAILED;
    credit->resets += entry->status == MB_ENTRY_VOID;
}

void mb_receipt_remark(MbReceipt *receipt, MbRemark remark, const char *subject)
{
    if (g_tree_nnodes(receipt->subjects[remark]) < SUBJECTS_KEPT) {
        g_tree_insert(receipt->subjects[remark], mb_text_one_line(subject), NULL);
    }
}

void mb_receipt_recreated(MbReceipt *receipt, const MbModel *model, const char *detail)
{
    receipt->credits[model->index].recreated = g_strdup(detail);
}

static bool has_credit(const Credit *credit)
{
    return credit->successes + credit->failures + credit->resets > 0;
}

static const char *name_at(const MbReceipt *receipt, guint index)
{
    const MbModel *model = receipt->models->pdata[index];
    return model->name;
}

/* ---- JSON ---- */

static void list_credits(const MbReceipt *receipt, MbDocument *document)
{
    mb_document_open_list(document, "credited");
    for (guint i = 0; i < receipt->models->len; i++) {
        const Credit *credit = &receipt->credits[i];
        if (has_credit(credit)) {
            mb_document_item(document, json_pack("{s:o, s:o, s:o, s:o}", "model",
                                                 mb_document_text(name_at(receipt, i)), "success",
                                                 json_integer(credit->successes), "failed",
                                                 json_integer(credit->failures), "resets",
                                                 json_integer(credit->resets)));
        }
    }
    mb_document_close_list(document);
}

static void list_remarks(const MbReceipt *receipt, MbDocument *document)
{
    mb_document_open_list(document, "remarks");
    for (MbRemark remark = 0; remark < MB_REMARK_COUNT; remark++) {
        for (GTreeNode *node = g_tree_node_first(receipt->subjects[remark]); node != NULL;
             node = g_tree_node_next(node)) {
            mb_document_item(document, json_pack("{s:s, s:o, s:s}", "kind", mb_remark_name(remark),
                                                 "subject", mb_document_text(g_tree_node_key(node)),
                                                 "detail", mb_remark_text(remark)));
        }
    }
    mb_document_close_list(document);
}

static void list_notices(const MbReceipt *receipt, MbDocument *document)
{
    mb_document_open_list(document, "notices");
    for (guint i = 0; i < receipt->models->len; i++) {
        const char *detail = receipt->credits[i].recreated;
        if (detail != NULL) {
            mb_document_item(document,
                             json_pack("{s:o, s:s, s:o}", "model",
                                       mb_document_text(name_at(receipt, i)), "kind",
                                       MB_NOTICE_RECREATED, "detail", mb_document_text(detail)));
        }
    }
    mb_document_close_list(document);
}

static void print_json(const MbReceipt *receipt, const MbContext *context, const MbImport *import)
{
    MbDocument document =
        mb_document_open(context->out, context->clock.now, context->invocation.target);
    mb_document_field(&document, "added", json_integer(import->added));
    mb_document_field(&document, "known", json_integer(import->known));
    list_credits(receipt, &document);
    list_remarks(receipt, &document);
    list_notices(receipt, &document);
    mb_document_close(&document);
}

/* ---- Text ---- */

static void say_credit(const MbPage *page, const char *model, const Credit *credit)
{
    mb_page_say(page, MB_TONE_PLAIN, "  %s: %s built", model,
                mb_count(credit->successes, "batch", "batches").text);
    if (credit->failures > 0) {
        mb_page_say(page, MB_TONE_BAD, ", %s failed", mb_number(credit->failures).text);
    }
    if (credit->resets > 0) {
        mb_page_say(page, MB_TONE_PLAIN, ", %s from scratch",
                    mb_count(credit->resets, "start", "starts").text);
    }
    mb_page_newline(page);
}

static void say_remark(const MbPage *page, MbRemark remark, GTree *subjects)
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
                    count == SUBJECTS_KEPT ? "at least " : "",
                    mb_number(count - SUBJECTS_SHOWN).text);
    }
    mb_page_newline(page);
}

static void print_text(const MbReceipt *receipt, const MbPage *page, const MbImport *import)
{
    mb_page_say(page, MB_TONE_PLAIN, "Imported %s",
                mb_count(import->added, "entry", "entries").text);
    if (import->known > 0) {
        mb_page_say(page, MB_TONE_PLAIN, "; %s in the ledger already",
                    mb_count(import->known, "was", "were").text);
    }
    mb_page_line(page, MB_TONE_PLAIN, ".");
    for (guint i = 0; i < receipt->models->len; i++) {
        const Credit *credit = &receipt->credits[i];
        if (has_credit(credit)) {
            say_credit(page, name_at(receipt, i), credit);
        }
        if (credit->recreated != NULL) {
            mb_page_line(page, MB_TONE_WARY, "  %s was recreated: %s", name_at(receipt, i),
                         credit->recreated);
        }
    }
    for (MbRemark remark = 0; remark < MB_REMARK_COUNT; remark++) {
        if (g_tree_nnodes(receipt->subjects[remark]) > 0) {
            say_remark(page, remark, receipt->subjects[remark]);
        }
    }
}

void mb_receipt_print(const MbReceipt *receipt, const MbContext *context, const MbImport *import)
{
    if (mb_arguments_format_is(context->arguments, "json")) {
        print_json(receipt, context, import);
    } else {
        print_text(receipt, context->out, import);
    }
}
