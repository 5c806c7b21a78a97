/* The details of the HTML report: a card for each model. They are plain markup, since mail and
 * previews run no script. */
#include "slots.h"

#include "html.h"
#include "mbplan/base/text.h"
#include "mbplan/report/diff.h"
#include "mbplan/report/outline.h"
#include "mbplan/report/words.h"
#include "mbplan/run/builders.h"

/* The more there is to list, the less each card lists, so that the page stays small. */
enum {
    LISTED_IN_ALL = 1000,
    LEAST_LISTED = 1, /* Of each of a model's lists. */
    MOST_LISTED = 12,
    DETAILS_IN_ALL = 100 * 1000, /* Bytes. */
    SHORTEST_DETAIL = 100,
};

typedef struct {
    FILE *file;
    const MbNightly *nightly;
    guint most_listed; /* Of each of a model's lists. */
    int64_t longest_detail;
    bool are_open;
} Cards;

typedef enum {
    GROUP_TROUBLED,
    GROUP_NOTEWORTHY,
    GROUP_QUIET,
    GROUP_COUNT,
} Group;

static guint size_of(MbSlice slice)
{
    return slice.end - slice.first;
}

static Group group_of(const MbSection *section)
{
    if (size_of(section->gaps) > 0) {
        return GROUP_TROUBLED;
    }
    guint remarks =
        size_of(section->notices) + size_of(section->repaired) + size_of(section->advice);
    return remarks > 0 ? GROUP_NOTEWORTHY : GROUP_QUIET;
}

static guint first_listed(const Cards *cards, MbSlice slice)
{
    return slice.end - MIN(size_of(slice), cards->most_listed);
}

static void print_left_out(const Cards *cards, MbSlice slice, const char *one, const char *many)
{
    if (size_of(slice) > cards->most_listed) {
        mb_html_say(cards->file, "<li class=\"meta\">%s left out</li>\n",
                    mb_count(size_of(slice) - cards->most_listed, one, many).text);
    }
}

static void print_finding(const Cards *cards, const MbGap *gap, const char *tone, const char *age)
{
    g_autofree char *range = mb_words_batches(gap->model, gap->window);
    g_autofree char *why =
        mb_html_shorten(gap->detail != NULL ? gap->detail : "", cards->longest_detail);
    mb_html_say(cards->file,
                "<li><b class=\"kind\">%s</b> <span>%s <span class=\"tag %s\">%s</span> "
                "<span class=\"why\">%s</span></span></li>\n",
                gap->kind, range, tone, age, why);
}

static void print_findings(const Cards *cards, const MbSection *section)
{
    const MbReport *report = cards->nightly->report;
    FILE *file = cards->file;
    fputs("<ul class=\"findings\">\n", file);
    print_left_out(cards, section->gaps, "earlier gap", "earlier gaps");
    for (guint i = first_listed(cards, section->gaps); i < section->gaps.end; i++) {
        g_autofree char *age = mb_nightly_age(report, i);
        print_finding(cards, mb_report_gap(report, i),
                      mb_report_age(report, i)->is_new ? "new" : "open", age);
    }
    print_left_out(cards, section->repaired, "earlier repair", "earlier repairs");
    for (guint i = first_listed(cards, section->repaired); i < section->repaired.end; i++) {
        g_autofree char *range =
            mb_words_batches(section->model, g_array_index(report->repaired, MbBatches, i).window);
        mb_html_say(file, "<li><b class=\"kind\">repaired</b> <span>%s</span></li>\n", range);
    }
    print_left_out(cards, section->notices, "earlier notice", "earlier notices");
    for (guint i = first_listed(cards, section->notices); i < section->notices.end; i++) {
        print_finding(cards, &g_array_index(report->gaps->notices, MbGap, i), "calm", "notice");
    }
    for (guint i = section->advice.first; i < section->advice.end; i++) {
        mb_html_say(file, "<li><b class=\"kind\">advice</b> <span>%s</span></li>\n",
                    g_array_index(report->advice, MbAdvice, i).text);
    }
    fputs("</ul>\n", file);
}

static void print_remedies(const Cards *cards, const MbSection *section)
{
    const MbNightly *nightly = cards->nightly;
    const MbGaps *gaps = nightly->report->gaps;
    for (guint i = first_listed(cards, section->backfills); i < section->backfills.end; i++) {
        g_autofree char *lead = NULL;
        g_autofree char *command = mb_nightly_remedy(nightly, i, &lead);
        mb_html_command(cards->file, lead, command);
    }
    for (guint i = first_listed(cards, section->decisions); i < section->decisions.end; i++) {
        const MbProposal *decision = &g_array_index(gaps->decisions, MbProposal, i);
        g_autofree char *lead = mb_gaps_remedy_lead(decision);
        g_autofree char *command = mb_builders_remedy(nightly->invocation, decision);
        mb_html_command(cards->file, lead, command);
    }
    for (guint i = first_listed(cards, section->waits); i < section->waits.end; i++) {
        mb_html_say(cards->file, "<p class=\"lead\">%s.</p>\n",
                    g_array_index(gaps->waits, MbProposal, i).why);
    }
    guint longest = MAX(MAX(size_of(section->gaps), size_of(section->backfills)),
                        MAX(size_of(section->decisions), size_of(section->waits)));
    if (longest > cards->most_listed) {
        g_autofree char *command =
            mb_pasteable_command(nightly->invocation, "gaps", section->model);
        mb_html_command(cards->file, "To list all of its gaps, with their repairs", command);
    }
}

static void print_heading(FILE *file, const MbSection *section)
{
    const MbModel *model = section->model;
    guint gaps = size_of(section->gaps);
    guint notices = size_of(section->notices);
    mb_html_say(file, "<summary class=\"heading\"><h2>%s</h2> <span class=\"meta\">%s batches, %s",
                model->name, mb_period_format(model->grid.size).text,
                mb_zone_name(model->grid.zone));
    for (char **tag = model->tags; *tag != NULL; tag++) {
        mb_html_say(file, ", tag:%s", *tag);
    }
    mb_html_say(file, "</span> <b class=\"count\">%s%s%s</b></summary>\n",
                gaps > 0 ? mb_count(gaps, "gap", "gaps").text : "no gaps", notices > 0 ? ", " : "",
                notices > 0 ? mb_count(notices, "notice", "notices").text : "");
}

static void print_card(const Cards *cards, const MbSection *section)
{
    const MbSurvey *survey = cards->nightly->report->survey;
    FILE *file = cards->file;
    fprintf(file, "<details id=\"m%u\" class=\"model%s\"%s>", section->model->index,
            size_of(section->gaps) > 0 ? " troubled" : "", cards->are_open ? " open" : "");
    print_heading(file, section);
    if (mb_survey_has_compared(survey)) {
        g_autofree char *extent =
            mb_compared_describe(mb_survey_compared(survey, section->model), survey->now);
        mb_html_say(file, "<p class=\"meta compared\">Compared with a rebuild: %s.</p>\n", extent);
    }
    if (group_of(section) != GROUP_QUIET) {
        print_findings(cards, section);
    }
    print_remedies(cards, section);
    fputs("</details>\n", file);
}

static int64_t count_listed(const GArray *sections, guint most)
{
    int64_t count = 0;
    mb_foreach (const MbSection, section, sections) {
        const MbSlice lists[] = {section->gaps,  section->backfills, section->decisions,
                                 section->waits, section->notices,   section->repaired};
        for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
            count += MIN(size_of(lists[i]), most);
        }
    }
    return count;
}

/* Each group stays in dependency order, so that commands can be pasted from the top down. */
void mb_html_models(FILE *file, const MbNightly *nightly)
{
    g_autoptr(GArray) sections = mb_outline_sections(nightly->report);
    Cards cards = {file, nightly, MOST_LISTED, .are_open = sections->len <= MB_MOST_UNFOLDED};
    while (cards.most_listed > LEAST_LISTED &&
           count_listed(sections, cards.most_listed) > LISTED_IN_ALL) {
        cards.most_listed--;
    }
    int64_t listed = count_listed(sections, cards.most_listed);
    cards.longest_detail = MAX(DETAILS_IN_ALL / MAX(listed, 1), SHORTEST_DETAIL);
    for (Group group = 0; group < GROUP_COUNT; group++) {
        mb_foreach (const MbSection, section, sections) {
            if (group_of(section) == group) {
                print_card(&cards, section);
            }
        }
    }
}
