#include "mbplan/report/gaps.h"

#include "mbplan/report/inspection.h"

json_t *mb_gap_json(const MbGap *gap)
{
    json_t *item = mb_document_batches(gap->model, gap->window);
    json_object_set_new(item, "kind", json_string(gap->kind));
    json_object_set_new(item, "detail", mb_document_text(gap->detail));
    json_object_set_new(item, "since",
                        mb_gap_has_since(gap) ? mb_document_time(gap->since) : json_null());
    return item;
}

json_t *mb_backfill_json(const MbBatches *batches, const MbInvocation *invocation)
{
    g_autofree char *command = mb_pasteable_repair(invocation, batches);
    json_t *item = mb_document_batches(batches->model, batches->window);
    json_object_set_new(item, "command", mb_document_text(command));
    return item;
}

void mb_gaps_write(MbDocument *document, const char *key, const GArray *gaps)
{
    mb_document_open_list(document, key);
    for (guint i = 0; i < gaps->len; i++) {
        mb_document_item(document, mb_gap_json(&g_array_index(gaps, MbGap, i)));
    }
}

void mb_gaps_write_warnings(MbDocument *document, const MbProject *project)
{
    mb_document_open_list(document, "warnings");
    for (guint i = 0; i < project->notices->len; i++) {
        mb_document_item(document, mb_document_text(project->notices->pdata[i]));
    }
}

void mb_gaps_print_json(const MbPage *page, const MbSurvey *survey, const MbGaps *gaps,
                        const GArray *verified, const MbInvocation *invocation)
{
    MbDocument document = mb_document_open(page, survey->now, invocation->target);
    mb_gaps_write(&document, "gaps", gaps->gaps);
    mb_gaps_write(&document, "notices", gaps->notices);
    mb_gaps_write_warnings(&document, survey->project);
    mb_document_open_list(&document, "backfills");
    for (guint i = 0; i < gaps->backfills->len; i++) {
        mb_document_item(
            &document, mb_backfill_json(&g_array_index(gaps->backfills, MbBatches, i), invocation));
    }
    if (verified != NULL) {
        mb_verified_write(&document, verified);
    }
    mb_document_close(&document);
}
