/* The report as JSON: what `gaps` gives, and what has changed since the last report. */
#include "mbplan/report/nightly.h"
#include "mbplan/report/gaps.h"
#include "mbplan/report/inspection.h"

static void write_gaps(MbDocument *document, const MbReport *report)
{
    mb_document_open_list(document, "gaps");
    for (guint i = 0; i < report->gaps->gaps->len; i++) {
        const MbGapAge *age = mb_report_age(report, i);
        json_t *item = mb_gap_json(mb_report_gap(report, i));
        json_object_set_new(item, "new", json_boolean(age->is_new));
        json_object_set_new(item, "first_reported", mb_document_time(age->first_reported));
        mb_document_item(document, item);
    }
}

static void write_backfills(MbDocument *document, const MbNightly *nightly)
{
    const MbReport *report = nightly->report;
    mb_document_open_list(document, "backfills");
    for (guint i = 0; i < report->gaps->backfills->len; i++) {
        json_t *item = mb_backfill_json(&g_array_index(report->gaps->backfills, MbBatches, i),
                                        nightly->invocation);
        json_object_set_new(item, "estimated_seconds",
                            mb_document_seconds(g_array_index(report->estimates, int64_t, i)));
        mb_document_item(document, item);
    }
}

static void write_repairs_and_advice(MbDocument *document, const MbReport *report)
{
    mb_document_open_list(document, "repaired");
    mb_foreach (const MbBatches, batches, report->repaired) {
        mb_document_item(document, mb_document_batches(batches->model, batches->window));
    }
    mb_document_open_list(document, "advice");
    mb_foreach (const MbAdvice, advice, report->advice) {
        mb_document_item(document,
                         json_pack("{s:o, s:o}", "model", mb_document_text(advice->model->name),
                                   "detail", mb_document_text(advice->text)));
    }
}

void mb_nightly_print_json(const MbPage *page, const MbNightly *nightly)
{
    const MbReport *report = nightly->report;
    g_autofree char *verdict = mb_nightly_verdict(report);
    MbDocument document = mb_document_open(page, report->survey->now, nightly->invocation->target);
    mb_document_field(&document, "verdict", mb_document_text(verdict));
    mb_document_field(&document, "previous",
                      report->previous != MB_TIME_MIN ? mb_document_time(report->previous)
                                                      : json_null());
    write_gaps(&document, report);
    mb_gaps_write(&document, "notices", report->gaps->notices);
    mb_gaps_write_warnings(&document, report->survey->project);
    write_backfills(&document, nightly);
    write_repairs_and_advice(&document, report);
    if (report->verified != NULL) {
        mb_verified_write(&document, report->verified);
    }
    mb_document_field(&document, "verify_error", mb_document_error(report->verify_error));
    mb_document_close(&document);
}
