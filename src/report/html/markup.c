/* The words of the HTML report. They are plain markup, since mail and previews run no script. */
#include "slots.h"

#include "mbplan/base/text.h"
#include "mbplan/report/diff.h"
#include "mbplan/report/outline.h"
#include "mbplan/report/words.h"
#include "mbplan/run/builders.h"

#include <string.h>

enum {
    MOST_HEADLINES = 5, /* New gaps in the summary. */
    MOST_LISTED = 12,   /* Of each of a model's lists, so that a flaky one cannot bury the rest. */
};

/* `markup` is written as it is, and each %s, its only conversion, as escaped text.
 * That is safe between tags and in a quoted attribute. */
G_GNUC_PRINTF(2, 3)
static void say(FILE *file, const char *markup, ...)
{
    va_list arguments;
    va_start(arguments, markup);
    for (const char *mark = NULL; (mark = strstr(markup, "%s")) != NULL; markup = mark + 2) {
        g_autofree char *line = mb_text_one_line(va_arg(arguments, const char *));
        g_autofree char *escaped = g_markup_escape_text(line, -1);
        fprintf(file, "%.*s%s", (int)(mark - markup), markup, escaped);
    }
    va_end(arguments);
    fputs(markup, file);
}

static void print_command(FILE *file, const char *lead, const char *command)
{
    say(file, "<p class=\"lead\">%s:</p><div class=\"command\"><pre>%s</pre></div>\n", lead,
        command);
}

static void print_verdict(FILE *file, const MbReport *report)
{
    const MbSurvey *survey = report->survey;
    guint gaps = report->gaps->gaps->len;
    MbPhrase models = mb_count(survey->models->len, "model", "models");
    say(file, "<p class=\"meta\">mbplan report for <b>%s</b>, %s UTC</p>\n",
        survey->project->target.name, mb_words_minute(mb_zone_utc(), survey->now).text);
    if (gaps > 0) {
        say(file, "<h1>%s in %s of %s</h1>\n", mb_count(gaps, "gap", "gaps").text,
            mb_number(mb_gaps_tally(report->gaps).models).text, models.text);
    } else if (mb_report_verify_failed(report)) {
        say(file, "<h1>No known gaps in %s</h1>\n", models.text);
    } else {
        say(file, "<h1>No gaps in %s</h1>\n", models.text);
    }
}

static void print_tally(FILE *file, const char *tone, guint count, const char *one,
                        const char *many)
{
    if (count > 0) {
        say(file, "<span class=\"tag %s\">%s</span> ", tone, mb_count(count, one, many).text);
    }
}

static void print_tallies(FILE *file, const MbReport *report, guint new_gaps)
{
    fputs("<p class=\"tallies\">", file);
    if (mb_report_verify_failed(report)) {
        fputs("<a class=\"tag new\" href=\"#verification\">verification failed</a> ", file);
    }
    print_tally(file, "new", new_gaps, "new", "new");
    print_tally(file, "open", report->gaps->gaps->len - new_gaps, "still open", "still open");
    print_tally(file, "good", report->repaired->len, "repaired", "repaired");
    print_tally(file, "calm", report->gaps->notices->len, "notice", "notices");
    if (report->previous == MB_TIME_MIN) {
        fputs("<span class=\"meta\">This is the first report.</span>", file);
    } else {
        say(file, "<span class=\"meta\">Last report: %s UTC</span>",
            mb_words_minute(mb_zone_utc(), report->previous).text);
    }
    fputs("</p>\n", file);
}

static void print_headlines(FILE *file, const MbReport *report, guint new_gaps)
{
    fputs("<h2>New</h2><ul class=\"headlines\">\n", file);
    for (guint i = 0, shown = 0; shown < MIN(new_gaps, MOST_HEADLINES); i++) {
        const MbGap *gap = mb_report_gap(report, i);
        if (mb_report_age(report, i)->is_new) {
            g_autofree char *range = mb_words_batches(gap->model, gap->window);
            fprintf(file, "<li><a href=\"#m%u\">", gap->model->index);
            say(file, "%s</a> <b>%s</b> <span class=\"meta\">%s</span></li>\n", gap->model->name,
                gap->kind, range);
            shown++;
        }
    }
    if (new_gaps > MOST_HEADLINES) {
        say(file, "<li class=\"meta\">and %s more</li>\n",
            mb_number(new_gaps - MOST_HEADLINES).text);
    }
    fputs("</ul>\n", file);
}

static void print_remedy(FILE *file, const MbNightly *nightly, guint backfill)
{
    g_autofree char *lead = NULL;
    g_autofree char *command = mb_nightly_remedy(nightly, backfill, &lead);
    print_command(file, lead, command);
}

void mb_html_title(FILE *file, const MbNightly *nightly)
{
    g_autofree char *verdict = mb_nightly_verdict(nightly->report);
    say(file, "%s", verdict);
}

void mb_html_summary(FILE *file, const MbNightly *nightly)
{
    const MbReport *report = nightly->report;
    guint new_gaps = mb_report_count_new(report);
    say(file, "<header class=\"%s\">\n", mb_report_is_fine(report) ? "well" : "troubled");
    print_verdict(file, report);
    g_autofree char *basis = mb_gaps_basis(report->survey, report->gaps);
    say(file, "<p id=\"basis\" class=\"meta\">%s</p>\n", basis);
    print_tallies(file, report, new_gaps);
    if (new_gaps > 0) {
        print_headlines(file, report, new_gaps);
    }
    if (nightly->repair_all != NULL) {
        g_autofree char *lead = g_strdup_printf("To repair %s, paste this in the project's folder",
                                                mb_gaps_them_all(report->gaps));
        print_command(file, lead, nightly->repair_all);
    } else if (report->gaps->backfills->len == 1 && report->gaps->decisions->len == 0) {
        print_remedy(file, nightly, 0);
    } else if (report->gaps->backfills->len + report->gaps->decisions->len > 0) {
        fputs("<p class=\"lead\">Each model below has its commands, parents first.</p>\n", file);
    }
    g_auto(GStrv) sentences = mb_nightly_verification(report);
    say(file, "<div id=\"verification\" class=\"meta\"><p>%s</p>\n", sentences[0]);
    if (sentences[1] != NULL) {
        say(file, "<details><summary>%s</summary>\n",
            mb_count(g_strv_length(sentences) - 1, "exception", "exceptions").text);
        for (char **sentence = sentences + 1; *sentence != NULL; sentence++) {
            say(file, "<p>%s</p>\n", *sentence);
        }
        fputs("</details>", file);
    }
    fputs("</div></header>", file);
}

static guint size_of(MbSlice slice)
{
    return slice.end - slice.first;
}

static guint first_listed(MbSlice slice)
{
    return slice.end - MIN(size_of(slice), MOST_LISTED);
}

static void print_left_out(FILE *file, MbSlice slice, const char *one, const char *many)
{
    if (size_of(slice) > MOST_LISTED) {
        say(file, "<li class=\"meta\">%s left out</li>\n",
            mb_count(size_of(slice) - MOST_LISTED, one, many).text);
    }
}

static void print_finding(FILE *file, const MbGap *gap, const char *tone, const char *age)
{
    g_autofree char *range = mb_words_batches(gap->model, gap->window);
    say(file,
        "<li><b class=\"kind\">%s</b> <span>%s <span class=\"tag %s\">%s</span> "
        "<span class=\"why\">%s</span></span></li>\n",
        gap->kind, range, tone, age, gap->detail != NULL ? gap->detail : "");
}

static void print_findings(FILE *file, const MbReport *report, const MbSection *section)
{
    fputs("<ul class=\"findings\">\n", file);
    print_left_out(file, section->gaps, "earlier gap", "earlier gaps");
    for (guint i = first_listed(section->gaps); i < section->gaps.end; i++) {
        g_autofree char *age = mb_nightly_age(report, i);
        print_finding(file, mb_report_gap(report, i),
                      mb_report_age(report, i)->is_new ? "new" : "open", age);
    }
    print_left_out(file, section->repaired, "earlier repair", "earlier repairs");
    for (guint i = first_listed(section->repaired); i < section->repaired.end; i++) {
        g_autofree char *range =
            mb_words_batches(section->model, g_array_index(report->repaired, MbBatches, i).window);
        say(file, "<li><b class=\"kind\">repaired</b> <span>%s</span></li>\n", range);
    }
    print_left_out(file, section->notices, "earlier notice", "earlier notices");
    for (guint i = first_listed(section->notices); i < section->notices.end; i++) {
        print_finding(file, &g_array_index(report->gaps->notices, MbGap, i), "calm", "notice");
    }
    for (guint i = section->advice.first; i < section->advice.end; i++) {
        say(file, "<li><b class=\"kind\">advice</b> <span>%s</span></li>\n",
            g_array_index(report->advice, MbAdvice, i).text);
    }
    fputs("</ul>\n", file);
}

typedef enum {
    GROUP_TROUBLED,
    GROUP_NOTEWORTHY,
    GROUP_QUIET,
    GROUP_COUNT,
} Group;

static Group group_of(const MbSection *section)
{
    if (size_of(section->gaps) > 0) {
        return GROUP_TROUBLED;
    }
    guint remarks =
        size_of(section->notices) + size_of(section->repaired) + size_of(section->advice);
    return remarks > 0 ? GROUP_NOTEWORTHY : GROUP_QUIET;
}

static void print_decisions(FILE *file, const MbNightly *nightly, const MbSection *section)
{
    const MbGaps *gaps = nightly->report->gaps;
    for (guint i = first_listed(section->decisions); i < section->decisions.end; i++) {
        const MbProposal *decision = &g_array_index(gaps->decisions, MbProposal, i);
        g_autofree char *lead = mb_gaps_remedy_lead(decision);
        g_autofree char *command = mb_builders_remedy(nightly->invocation, decision);
        print_command(file, lead, command);
    }
    for (guint i = section->waits.first; i < section->waits.end; i++) {
        say(file, "<p class=\"lead\">%s.</p>\n", g_array_index(gaps->waits, MbProposal, i).why);
    }
}

static void print_section(FILE *file, const MbNightly *nightly, const MbSection *section)
{
    const MbModel *model = section->model;
    guint gaps = size_of(section->gaps);
    fprintf(file, "<section id=\"m%u\" class=\"model%s\">", model->index,
            gaps > 0 ? " troubled" : "");
    say(file, "<div class=\"heading\"><h2>%s</h2> <span class=\"meta\">%s batches, %s", model->name,
        mb_period_format(model->grid.size).text, mb_zone_name(model->grid.zone));
    for (char **tag = model->tags; *tag != NULL; tag++) {
        say(file, ", tag:%s", *tag);
    }
    say(file, "</span> <b class=\"count\">%s</b></div>\n",
        gaps > 0 ? mb_count(gaps, "gap", "gaps").text : "no gaps");
    const MbSurvey *survey = nightly->report->survey;
    if (mb_survey_has_compared(survey)) {
        g_autofree char *extent =
            mb_compared_describe(mb_survey_compared(survey, model), survey->now);
        say(file, "<p class=\"meta compared\">Compared with a rebuild: %s.</p>\n", extent);
    }
    if (group_of(section) != GROUP_QUIET) {
        print_findings(file, nightly->report, section);
    }
    for (guint i = first_listed(section->backfills); i < section->backfills.end; i++) {
        print_remedy(file, nightly, i);
    }
    print_decisions(file, nightly, section);
    if (gaps > MOST_LISTED) {
        g_autofree char *command = mb_pasteable_command(nightly->invocation, "gaps", model);
        print_command(file, "To list all of its gaps, with their repairs", command);
    }
    fputs("</section>\n", file);
}

/* Each group stays in dependency order, so that commands can be pasted from the top down. */
void mb_html_models(FILE *file, const MbNightly *nightly)
{
    g_autoptr(GArray) sections = mb_outline_sections(nightly->report);
    for (Group group = 0; group < GROUP_COUNT; group++) {
        mb_foreach (const MbSection, section, sections) {
            if (group_of(section) == group) {
                print_section(file, nightly, section);
            }
        }
    }
}
