/* The top of the HTML report: the verdict and the incidents. It is plain markup, since mail and
 * previews run no script. */
#include "slots.h"

#include "html.h"
#include "mbplan/base/text.h"
#include "mbplan/report/gaps.h"
#include "mbplan/report/words.h"

enum {
    MOST_OPEN = 5, /* Incidents. The others are folded. */
    LONGEST_CAUSE = 400,
};

static void print_verdict(FILE *file, const MbReport *report)
{
    const MbSurvey *survey = report->survey;
    guint gaps = report->gaps->gaps->len;
    MbPhrase models = mb_count(survey->models->len, "model", "models");
    mb_html_say(file, "<p class=\"meta\">mbplan report for <b>%s</b>, %s UTC</p>\n",
                survey->project->target.name, mb_words_minute(mb_zone_utc(), survey->now).text);
    if (gaps > 0) {
        mb_html_say(file, "<h1>%s <small>%s in %s of %s</small></h1>\n",
                    mb_count(report->incidents->list->len, "incident", "incidents").text,
                    mb_count(gaps, "gap", "gaps").text,
                    mb_number(mb_gaps_tally(report->gaps).models).text, models.text);
    } else if (mb_report_verify_failed(report)) {
        mb_html_say(file, "<h1>No known gaps in %s</h1>\n", models.text);
    } else {
        mb_html_say(file, "<h1>No gaps in %s</h1>\n", models.text);
    }
}

static void print_tally(FILE *file, const char *tone, guint count, const char *one,
                        const char *many)
{
    if (count > 0) {
        mb_html_say(file, "<span class=\"tag %s\">%s</span> ", tone,
                    mb_count(count, one, many).text);
    }
}

static void print_tallies(FILE *file, const MbReport *report, guint new_gaps)
{
    fputs("<p class=\"tallies\">", file);
    if (mb_report_verify_failed(report)) {
        fputs("<a class=\"tag new\" href=\"#verification\">verification failed</a> ", file);
    }
    print_tally(file, "new", new_gaps, "new gap", "new gaps");
    print_tally(file, "open", report->gaps->gaps->len - new_gaps, "still open", "still open");
    print_tally(file, "good", report->repaired->len, "repaired", "repaired");
    print_tally(file, "calm", report->gaps->notices->len, "notice", "notices");
    if (report->previous == MB_TIME_MIN) {
        fputs("<span class=\"meta\">This is the first report.</span>", file);
    } else {
        mb_html_say(file, "<span class=\"meta\">Last report: %s UTC</span>",
                    mb_words_minute(mb_zone_utc(), report->previous).text);
    }
    fputs("</p>\n", file);
}

static void print_incident(FILE *file, const MbOverview *overview, guint index)
{
    const MbIncident *incident = &g_array_index(overview->incidents->list, MbIncident, index);
    g_auto(MbIncidentWords) words = mb_incident_words(overview, incident);
    g_autofree char *cause = mb_html_shorten(words.cause, LONGEST_CAUSE);
    fprintf(file, "<li class=\"incident\" data-number=\"%u\">", index + 1);
    mb_html_say(
        file,
        "<h2>%s</h2> <span class=\"tag %s\">%s</span> <a class=\"size\" href=\"#models\">%s</a>\n"
        "<p class=\"cause\">First cause: %s</p>\n",
        words.title, incident->is_new ? "new" : "open", incident->is_new ? "new" : "still open",
        words.size, cause);
    if (words.lead != NULL) {
        mb_html_say(file, "<p class=\"lead\">%s:</p>", words.lead);
    }
    mb_html_say(file, "<div class=\"command\"><pre>%s</pre></div></li>\n", words.command);
}

static void print_incident_list(FILE *file, const MbOverview *overview, guint first, guint end)
{
    fputs("<ul class=\"incidents\">\n", file);
    for (guint i = first; i < MIN(end, overview->incidents->list->len); i++) {
        print_incident(file, overview, i);
    }
    fputs("</ul>\n", file);
}

static void print_incidents(FILE *file, const MbNightly *nightly)
{
    MbOverview overview = mb_nightly_overview(nightly);
    guint count = overview.incidents->list->len;
    print_incident_list(file, &overview, 0, MOST_OPEN);
    if (count > MOST_OPEN) {
        mb_html_say(file, "<details class=\"more\"><summary>%s</summary>\n",
                    mb_count(count - MOST_OPEN, "more incident", "more incidents").text);
        print_incident_list(file, &overview, MOST_OPEN, MB_HTML_MOST_INCIDENTS);
        if (count > MB_HTML_MOST_INCIDENTS) {
            mb_html_say(file, "<p class=\"meta\">%s left out. The JSON report has all.</p>\n",
                        mb_number(count - MB_HTML_MOST_INCIDENTS).text);
        }
        fputs("</details>\n", file);
    }
    if (nightly->repair_all != NULL && mb_overview_needs_repair_all(&overview)) {
        g_autofree char *lead = g_strdup_printf("To repair %s, paste this in the project's folder",
                                                mb_gaps_them_all(overview.gaps));
        mb_html_command(file, lead, nightly->repair_all);
    }
}

static void print_verification(FILE *file, const MbReport *report)
{
    g_auto(GStrv) sentences = mb_nightly_verification(report);
    mb_html_say(file, "<div id=\"verification\" class=\"meta\"><p>%s</p>\n", sentences[0]);
    if (sentences[1] != NULL) {
        mb_html_say(file, "<details><summary>%s</summary>\n",
                    mb_count(g_strv_length(sentences) - 1, "exception", "exceptions").text);
        for (char **sentence = sentences + 1; *sentence != NULL; sentence++) {
            mb_html_say(file, "<p>%s</p>\n", *sentence);
        }
        fputs("</details>", file);
    }
    fputs("</div>", file);
}

void mb_html_title(FILE *file, const MbNightly *nightly)
{
    g_autofree char *verdict = mb_nightly_verdict(nightly->report);
    mb_html_say(file, "%s", verdict);
}

void mb_html_summary(FILE *file, const MbNightly *nightly)
{
    const MbReport *report = nightly->report;
    mb_html_say(file, "<header class=\"%s\">\n", mb_report_is_fine(report) ? "well" : "troubled");
    print_verdict(file, report);
    g_autofree char *basis = mb_gaps_basis(report->survey, report->gaps);
    mb_html_say(file, "<p id=\"basis\" class=\"meta\">%s</p>\n", basis);
    print_tallies(file, report, mb_report_count_new(report));
    print_incidents(file, nightly);
    print_verification(file, report);
    fputs("</header>", file);
}
