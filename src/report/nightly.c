/* What every format of the nightly report shares. */
#include "mbplan/report/nightly.h"

#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"
#include "mbplan/report/answers.h"
#include "mbplan/report/diff.h"
#include "mbplan/report/gaps.h"
#include "mbplan/report/words.h"
#include "mbplan/run/builders.h"

char *mb_nightly_render(MbNightlyFormat format, const MbNightly *nightly)
{
    char *text = NULL;
    size_t length = 0;
    MbPage page = {.file = open_memstream(&text, &length)};
    g_assert(page.file != NULL);
    format(&page, nightly);
    int closed = fclose(page.file);
    g_assert(closed == 0); /* Only memory can run out, which is fatal throughout. */
    return text;
}

char *mb_nightly_verdict(const MbReport *report)
{
    const MbSurvey *survey = report->survey;
    const char *target = survey->project->target.name;
    MbPhrase models = mb_count(survey->models->len, "model", "models");
    guint gaps = report->gaps->gaps->len;
    guint fresh = mb_report_count_new(report);
    GString *text = g_string_new(NULL);
    if (gaps == 0) {
        g_string_printf(text, "No gaps in %s on %s", models.text, target);
    } else {
        g_string_printf(text, "%s in %s of %s on %s: %s new, %s still open",
                        mb_count(gaps, "gap", "gaps").text,
                        mb_number(mb_gaps_tally(report->gaps).models).text, models.text, target,
                        mb_number(fresh).text, mb_number(gaps - fresh).text);
    }
    if (report->repaired->len > 0) {
        g_string_append_printf(text, "; %s repaired", mb_number(report->repaired->len).text);
    }
    if (mb_report_verify_failed(report)) {
        g_string_append(text, "; verification failed");
    }
    return g_string_free(text, FALSE);
}

char *mb_nightly_headline(const MbNightly *nightly)
{
    MbOverview overview = mb_nightly_overview(nightly);
    g_autofree char *verdict = mb_nightly_verdict(nightly->report);
    MbPhrase incidents = mb_count(overview.incidents->list->len, "incident", "incidents");
    return mb_overview_is_needed(&overview) ? g_strconcat(incidents.text, ", ", verdict, NULL)
                                            : g_steal_pointer(&verdict);
}

char *mb_nightly_age(const MbReport *report, guint gap)
{
    const MbGapAge *age = mb_report_age(report, gap);
    int64_t open_for = report->survey->now - age->first_reported;
    if (open_for < MB_MINUTE) {
        return g_strdup(age->is_new ? "new" : "still open");
    }
    /* Nightly reports are never exactly a day apart. */
    MbPhrase length = open_for >= 20 * MB_HOUR
                          ? mb_count((open_for + MB_DAY / 2) / MB_DAY, "day", "days")
                          : mb_duration(open_for);
    return g_strdup_printf("%sopen for %s", age->is_new ? "grew, " : "", length.text);
}

char *mb_nightly_remedy(const MbNightly *nightly, guint backfill, char **lead)
{
    const MbSurvey *survey = nightly->report->survey;
    const MbProposal *proposal =
        &g_array_index(nightly->report->gaps->backfills, MbProposal, backfill);
    const MbModel *model = proposal->batches.model;
    if (!mb_survey_coverage(survey, model)->has_history && model->table.event_time != NULL &&
        survey->project->target.type != NULL) {
        *lead = g_strdup("It has no history. Run it if it is new; if its table exists, adopt that");
        return mb_pasteable_command(nightly->invocation, "adopt", model);
    }
    g_autofree char *words = mb_gaps_remedy_lead(proposal);
    int64_t estimate = g_array_index(nightly->report->estimates, int64_t, backfill);
    if (estimate == MB_UNKNOWN || mb_model_is_tracked(model)) {
        *lead = g_strdup(words);
    } else if (estimate < MB_SECOND) {
        *lead = g_strdup_printf("%s (under a second)", words);
    } else {
        *lead = g_strdup_printf("%s (about %s)", words, mb_duration(estimate).text);
    }
    return mb_builders_remedy(nightly->invocation, proposal);
}

static void add_exceptions(GPtrArray *sentences, const GArray *verified)
{
    mb_foreach (const MbInspection, inspection, verified) {
        const MbModel *model = inspection->model;
        g_autofree char *why = mb_words_why_not(inspection);
        if (why != NULL) {
            g_ptr_array_add(sentences,
                            g_strdup_printf("%s was not verified: %s", model->name, why));
        } else if (inspection->limited) {
            g_ptr_array_add(
                sentences,
                g_strdup_printf("%s was verified only from %s on.", model->name,
                                mb_grid_label(&model->grid, inspection->window.start).text));
        }
        if (inspection->new_baselines > 0) {
            g_autofree char *taken = mb_words_new_baselines(inspection);
            g_ptr_array_add(sentences, g_strdup_printf("%s %s.", model->name, taken));
        }
    }
}

/* A model of which the budget merely left some for another night gets no sentence. */
static void add_diffs(GPtrArray *sentences, const MbReport *report)
{
    for (guint i = 0; report->diffs != NULL && i < report->diffs->len; i++) {
        const MbModelDiff *diff = &g_array_index(report->diffs, MbModelDiff, i);
        if (diff->skipped != NULL || diff->error != NULL || diff->differences->len > 0 ||
            mb_diff_left_out(diff) > 0) {
            g_autofree char *headline = mb_diff_headline(diff);
            g_auto(GStrv) exceptions = mb_diff_exceptions(diff);
            g_autofree char *rest = g_strjoinv("; ", exceptions);
            g_ptr_array_add(sentences, g_strdup_printf("%s: %s%s%s.", diff->model->name, headline,
                                                       rest[0] != '\0' ? "; " : "", rest));
        }
    }
    if (report->diff_error != NULL) {
        g_autofree char *why = mb_secret_redact_message(report->diff_error->message);
        g_ptr_array_add(sentences, g_strconcat("The diff failed: ", why, NULL));
    }
}

static char *summarize_diffs(const GArray *diffs)
{
    return g_strdup_printf("Compared %s with a rebuild.",
                           mb_count(mb_diffs_compared(diffs), "batch", "batches").text);
}

GStrv mb_nightly_verification(const MbReport *report)
{
    GPtrArray *sentences = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    if (report->verify_error != NULL) {
        g_autofree char *why = mb_secret_redact_message(report->verify_error->message);
        g_ptr_array_add(
            sentences,
            g_strdup_printf("Verification failed, so this is from the ledger alone: %s", why));
    } else if (report->verified == NULL && report->diffs == NULL) {
        g_ptr_array_add(sentences,
                        g_strdup("Not verified now: this is from the ledger alone. --verify "
                                 "also counts the tables, to find late and lost rows."));
    } else if (report->verified != NULL) {
        g_ptr_array_add(sentences, mb_verified_summary(report->verified));
        add_exceptions(sentences, report->verified);
    }
    if (report->diffs != NULL) {
        g_ptr_array_add(sentences, summarize_diffs(report->diffs));
    }
    add_diffs(sentences, report);
    mb_foreach_ptr (const char, notice, report->survey->project->notices) {
        g_ptr_array_add(sentences, mb_secret_redact_message(notice));
    }
    return (GStrv)g_ptr_array_free(sentences, FALSE);
}
