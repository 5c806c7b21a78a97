/* `gaps` as JSON, and the nightly report, which adds what has changed since the last one. */
#include "mbplan/report/gaps.h"

#include "mbplan/plan/gaps/basis.h"
#include "mbplan/report/answers.h"
#include "mbplan/report/diff.h"
#include "mbplan/report/incidents.h"
#include "mbplan/report/nightly.h"
#include "mbplan/run/builders.h"

/* `ages` has an MbGapAge for each gap, or is NULL. */
static void write_gaps(MbDocument *document, const char *key, const GArray *gaps,
                       const GArray *ages)
{
    mb_document_open_list(document, key);
    for (guint i = 0; i < gaps->len; i++) {
        const MbGap *gap = &g_array_index(gaps, MbGap, i);
        json_t *item = mb_document_batches(gap->model, gap->window);
        json_object_set_new(item, "kind", json_string(gap->kind));
        json_object_set_new(item, "detail", mb_document_text(gap->detail));
        json_object_set_new(item, "since",
                            mb_gap_has_since(gap) ? mb_document_time(gap->since) : json_null());
        if (ages != NULL) {
            const MbGapAge *age = &g_array_index(ages, MbGapAge, i);
            json_object_set_new(item, "new", json_boolean(age->is_new));
            json_object_set_new(item, "first_reported", mb_document_time(age->first_reported));
        }
        mb_document_item(document, item);
    }
}

static json_t *incident_json(const MbOverview *overview, const MbIncident *incident, json_t *is_new)
{
    g_auto(MbIncidentWords) words = mb_incident_words(overview, incident);
    g_autofree const char **kinds = mb_incident_kinds(overview->gaps, incident);
    g_autoptr(GPtrArray) models = mb_incident_models(overview->gaps, incident);
    json_t *kind_list = json_array();
    json_t *names = json_array();
    for (const char **kind = kinds; *kind != NULL; kind++) {
        json_array_append_new(kind_list, json_string(*kind));
    }
    mb_foreach_ptr (const MbModel, model, models) {
        json_array_append_new(names, mb_document_text(model->name));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:I, s:o, s:o, s:o, s:b}", "title",
                     mb_document_text(words.title), "kinds", kind_list, "start",
                     mb_document_time(incident->window.start), "end",
                     mb_document_time(incident->window.end), "models", names, "batches",
                     (json_int_t)incident->batches, "new", is_new, "command",
                     mb_document_text(words.command), "cause", mb_document_text(words.cause),
                     "repairs_all", words.repairs_all);
}

/* Only a report knows what is new. */
static void write_incidents(MbDocument *document, const MbOverview *overview, bool is_report)
{
    mb_document_open_list(document, "incidents");
    mb_foreach (const MbIncident, incident, overview->incidents->list) {
        json_t *is_new = is_report ? json_boolean(incident->is_new) : json_null();
        mb_document_item(document, incident_json(overview, incident, is_new));
    }
}

static json_t *proposal_json(const MbProposal *proposal, const MbInvocation *invocation,
                             char *command)
{
    json_t *item = mb_document_batches(proposal->batches.model, proposal->batches.window);
    json_object_set_new(item, "batches", json_integer(proposal->batches.count));
    json_object_set_new(item, "command", mb_document_text(command));
    g_free(command);
    if (mb_model_is_classic(proposal->batches.model) && proposal->remedy != MB_REMEDY_ACCEPT) {
        g_autofree char *refresh = mb_pasteable_dbt_refresh(invocation, proposal);
        json_object_set_new(item, "full_refresh", mb_document_text(refresh));
    }
    return item;
}

static void write_decisions(MbDocument *document, const MbGaps *gaps,
                            const MbInvocation *invocation, const MbReport *report)
{
    mb_document_open_list(document, "decisions");
    mb_foreach (const MbProposal, decision, gaps->decisions) {
        json_t *item =
            proposal_json(decision, invocation, mb_builders_remedy(invocation, decision));
        if (report != NULL) {
            json_object_set_new(item, "estimated_seconds", json_null());
        }
        json_object_set_new(item, "why", mb_document_text(decision->why));
        mb_document_item(document, item);
    }
}

/* It tells of the latest look. A diff counts rows too, so it wins a tie. */
static json_t *checked_json(const MbSurvey *survey, const MbModel *model)
{
    const MbCoverage *coverage = mb_survey_coverage(survey, model);
    MbChecked checked = coverage->checked;
    MbCompared compared = mb_compared_of(model, coverage, survey->now);
    bool is_counted = checked.by != MB_CHECKED_BY_LEDGER;
    bool is_diff =
        compared.compared > 0 && (!is_counted || compared.latest + MB_SECOND > checked.at);
    json_t *item = mb_document_model(model);
    json_object_set_new(item, "by",
                        json_string(is_diff ? "diff" : mb_checked_by_names[checked.by]));
    json_object_set_new(item, "at",
                        mb_document_time(is_diff      ? compared.latest
                                         : is_counted ? checked.at
                                                      : survey->now));
    if (is_diff ? compared.compared < compared.batches : checked.is_partial) {
        json_object_set_new(item, "partial", json_true());
    }
    int64_t waiting = mb_count_waiting(survey, model);
    if (waiting > 0) {
        json_object_set_new(item, "waiting", json_integer(waiting));
    }
    if (compared.compared > 0) {
        json_object_set_new(item, "compared", mb_compared_json(compared));
    }
    return item;
}

static void write_basis(MbDocument *document, const MbSurvey *survey)
{
    mb_document_open_list(document, "checked");
    mb_foreach_ptr (const MbModel, model, survey->models) {
        mb_document_item(document, checked_json(survey, model));
    }
    mb_document_open_list(document, "unwatched");
    mb_foreach (const MbUnwatched, unwatched, survey->project->unwatched) {
        mb_document_item(document,
                         json_pack("{s:o, s:o}", "model", mb_document_text(unwatched->name),
                                   "reason", mb_document_message(unwatched->reason)));
    }
}

/* The lists that both have. `report` is NULL for `gaps`. */
static void write_findings(MbDocument *document, const MbOverview *overview, const MbReport *report)
{
    const MbSurvey *survey = overview->survey;
    const MbGaps *gaps = overview->gaps;
    const MbInvocation *invocation = overview->invocation;
    write_incidents(document, overview, report != NULL);
    write_gaps(document, "gaps", gaps->gaps, report != NULL ? report->ages : NULL);
    write_gaps(document, "notices", gaps->notices, NULL);
    mb_document_messages(document, "warnings", survey->project->notices);
    mb_document_open_list(document, "backfills");
    for (guint i = 0; i < gaps->backfills->len; i++) {
        const MbProposal *backfill = &g_array_index(gaps->backfills, MbProposal, i);
        json_t *item =
            proposal_json(backfill, invocation, mb_pasteable_proposal(invocation, backfill));
        if (report != NULL) {
            json_object_set_new(item, "estimated_seconds",
                                mb_document_seconds(g_array_index(report->estimates, int64_t, i)));
        }
        mb_document_item(document, item);
    }
    write_decisions(document, gaps, invocation, report);
    write_basis(document, survey);
}

void mb_gaps_print_json(const MbPage *page, const MbSurvey *survey, const MbGaps *gaps,
                        const GArray *verified, const GArray *diffs, const MbInvocation *invocation)
{
    MbDocument document = mb_document_open(page, survey->now, invocation->target);
    g_autoptr(MbIncidents) incidents = mb_incidents_find(survey, gaps);
    write_findings(&document, &(MbOverview){survey, gaps, incidents, invocation}, NULL);
    if (verified != NULL) {
        mb_verified_write(&document, verified);
    }
    if (diffs != NULL) {
        mb_diff_write(&document, diffs);
    }
    mb_document_close(&document);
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
    MbOverview overview = mb_nightly_overview(nightly);
    write_findings(&document, &overview, report);
    mb_document_open_list(&document, "repaired");
    mb_foreach (const MbBatches, batches, report->repaired) {
        mb_document_item(&document, mb_document_batches(batches->model, batches->window));
    }
    mb_document_open_list(&document, "advice");
    mb_foreach (const MbAdvice, advice, report->advice) {
        json_t *item = mb_document_model(advice->model);
        json_object_set_new(item, "detail", mb_document_text(advice->text));
        mb_document_item(&document, item);
    }
    if (report->verified != NULL) {
        mb_verified_write(&document, report->verified);
    }
    mb_document_field(&document, "verify_error", mb_document_error(report->verify_error));
    if (report->diffs != NULL) {
        mb_diff_write(&document, report->diffs);
    }
    if (report->diffs != NULL || report->diff_error != NULL) {
        mb_document_field(&document, "diff_error", mb_document_error(report->diff_error));
    }
    mb_document_close(&document);
}
