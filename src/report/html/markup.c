/* The words of the HTML report. They are plain markup, since mail and previews run no script. */
#include "slots.h"

#include "mbplan/base/text.h"
#include "mbplan/report/gaps.h"
#include "mbplan/report/words.h"

enum {
    MOST_HEADLINES = 5, /* New gaps in the summary. */
    MOST_LISTED = 12,   /* Of each of a model's lists, so that a flaky one cannot bury the rest. */
};

static const MbGap *notice_at(const MbReport *report, guint index)
{
    return &g_array_index(report->gaps->notices, MbGap, index);
}

static void print_command(FILE *file, const char *lead, const char *command)
{
    mb_html_say(file, "<p class=\"lead\">%s:</p><div class=\"command\"><pre>%s</pre></div>\n", lead,
                command);
}

static void print_verdict(FILE *file, const MbReport *report)
{
    const MbSurvey *survey = report->survey;
    guint gaps = report->gaps->gaps->len;
    MbPhrase models = mb_count(survey->models->len, "model", "models");
    mb_html_say(file, "<p class=\"meta\">mbplan report for <b>%s</b>, %s UTC</p>\n",
                survey->project->target.name, mb_words_minute(mb_zone_utc(), survey->now).text);
    if (gaps > 0) {
        mb_html_say(file, "<h1>%s in %s of %s</h1>\n", mb_count(gaps, "gap", "gaps").text,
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

static void print_tallies(FILE *file, const MbReport *report, guint fresh)
{
    fputs("<p class=\"tallies\">", file);
    if (mb_report_verify_failed(report)) {
        fputs("<a class=\"tag new\" href=\"#verification\">verification failed</a> ", file);
    }
    print_tally(file, "new", fresh, "new", "new");
    print_tally(file, "open", report->gaps->gaps->len - fresh, "still open", "still open");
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

static void print_headlines(FILE *file, const MbReport *report, guint fresh)
{
    fputs("<h2>New</h2><ul class=\"headlines\">\n", file);
    for (guint i = 0, shown = 0; shown < MIN(fresh, MOST_HEADLINES); i++) {
        const MbGap *gap = mb_report_gap(report, i);
        if (mb_report_age(report, i)->is_new) {
            g_autofree char *range = mb_words_batches(gap->model, gap->window);
            fprintf(file, "<li><a href=\"#m%u\">", gap->model->index);
            mb_html_say(file, "%s</a> <b>%s</b> <span class=\"meta\">%s</span></li>\n",
                        gap->model->name, gap->kind, range);
            shown++;
        }
    }
    if (fresh > MOST_HEADLINES) {
        mb_html_say(file, "<li class=\"meta\">and %s more</li>\n",
                    mb_number(fresh - MOST_HEADLINES).text);
    }
    fputs("</ul>\n", file);
}

static void print_remedy(FILE *file, const MbNightly *nightly, guint backfill)
{
    g_autofree char *lead = NULL;
    g_autofree char *command = mb_nightly_remedy(nightly, backfill, &lead);
    print_command(file, lead, command);
}

void mb_html_summary(FILE *file, const MbNightly *nightly)
{
    const MbReport *report = nightly->report;
    guint fresh = mb_report_count_new(report);
    mb_html_say(file, "<header class=\"%s\">\n", mb_report_is_fine(report) ? "well" : "troubled");
    print_verdict(file, report);
    print_tallies(file, report, fresh);
    if (fresh > 0) {
        print_headlines(file, report, fresh);
    }
    if (nightly->repair_all != NULL) {
        print_command(file, "To repair them all, paste this in the project's folder",
                      nightly->repair_all);
    } else if (report->gaps->backfills->len == 1) {
        print_remedy(file, nightly, 0);
    } else if (report->gaps->backfills->len > 1) {
        fputs("<p class=\"lead\">Each model below has its commands, parents first.</p>\n", file);
    }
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
    fputs("</div></header>", file);
}

/* One model's part of one of the report's lists. */
typedef struct {
    guint first, end;
} Share;

typedef struct {
    const MbModel *model;
    Share gaps, backfills, notices, repaired, advice;
} Card;

/* The share that follows `last`, in a list whose items all start with their model. */
static Share next_share(GArray *list, Share last, const MbModel *model)
{
    G_STATIC_ASSERT(offsetof(MbGap, model) == 0 && offsetof(MbBatches, model) == 0 &&
                    offsetof(MbAdvice, model) == 0);
    const void *items = list->data;
    gsize stride = g_array_get_element_size(list) / sizeof(void *);
    Share share = {last.end, last.end};
    while (share.end < list->len && ((const MbModel *const *)items)[share.end * stride] == model) {
        share.end++;
    }
    return share;
}

static guint size_of(Share share)
{
    return share.end - share.first;
}

static guint first_listed(Share share)
{
    return share.end - MIN(size_of(share), MOST_LISTED);
}

static void print_left_out(FILE *file, Share share, const char *one, const char *many)
{
    if (size_of(share) > MOST_LISTED) {
        mb_html_say(file, "<li class=\"meta\">%s left out</li>\n",
                    mb_count(size_of(share) - MOST_LISTED, one, many).text);
    }
}

static void print_finding(FILE *file, const MbGap *gap, const char *tone, const char *age)
{
    g_autofree char *range = mb_words_batches(gap->model, gap->window);
    mb_html_say(file,
                "<li><b class=\"kind\">%s</b> <span>%s <span class=\"tag %s\">%s</span> "
                "<span class=\"why\">%s</span></span></li>\n",
                gap->kind, range, tone, age, gap->detail != NULL ? gap->detail : "");
}

static void print_findings(FILE *file, const MbReport *report, const Card *card)
{
    fputs("<ul class=\"findings\">\n", file);
    print_left_out(file, card->gaps, "earlier gap", "earlier gaps");
    for (guint i = first_listed(card->gaps); i < card->gaps.end; i++) {
        g_autofree char *age = mb_nightly_age(report, i);
        print_finding(file, mb_report_gap(report, i),
                      mb_report_age(report, i)->is_new ? "new" : "open", age);
    }
    print_left_out(file, card->repaired, "earlier repair", "earlier repairs");
    for (guint i = first_listed(card->repaired); i < card->repaired.end; i++) {
        g_autofree char *range =
            mb_words_batches(card->model, g_array_index(report->repaired, MbBatches, i).window);
        mb_html_say(file, "<li><b class=\"kind\">repaired</b> <span>%s</span></li>\n", range);
    }
    print_left_out(file, card->notices, "earlier notice", "earlier notices");
    for (guint i = first_listed(card->notices); i < card->notices.end; i++) {
        print_finding(file, notice_at(report, i), "calm", "notice");
    }
    for (guint i = card->advice.first; i < card->advice.end; i++) {
        mb_html_say(file, "<li><b class=\"kind\">advice</b> <span>%s</span></li>\n",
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

static Group group_of(const Card *card)
{
    if (size_of(card->gaps) > 0) {
        return GROUP_TROUBLED;
    }
    guint remarks = size_of(card->notices) + size_of(card->repaired) + size_of(card->advice);
    return remarks > 0 ? GROUP_NOTEWORTHY : GROUP_QUIET;
}

static void print_card(FILE *file, const MbNightly *nightly, const Card *card)
{
    const MbModel *model = card->model;
    guint gaps = size_of(card->gaps);
    fprintf(file, "<section id=\"m%u\" class=\"model%s\">", model->index,
            gaps > 0 ? " troubled" : "");
    mb_html_say(file, "<div class=\"heading\"><h2>%s</h2> <span class=\"meta\">%s batches, %s",
                model->name, mb_period_format(model->grid.size).text,
                mb_zone_name(model->grid.zone));
    for (char **tag = model->tags; *tag != NULL; tag++) {
        mb_html_say(file, ", tag:%s", *tag);
    }
    mb_html_say(file, "</span> <b class=\"count\">%s</b></div>\n",
                gaps > 0 ? mb_count(gaps, "gap", "gaps").text : "no gaps");
    if (group_of(card) != GROUP_QUIET) {
        print_findings(file, nightly->report, card);
    }
    for (guint i = first_listed(card->backfills); i < card->backfills.end; i++) {
        print_remedy(file, nightly, i);
    }
    if (gaps > MOST_LISTED) {
        g_autofree char *command = mb_pasteable_command(nightly->invocation, "gaps", model);
        print_command(file, "To list all of its gaps, with their repairs", command);
    }
    fputs("</section>\n", file);
}

/* Each group stays in dependency order, so that commands can be pasted from the top down. */
void mb_html_models(FILE *file, const MbNightly *nightly)
{
    const MbReport *report = nightly->report;
    for (Group group = 0; group < GROUP_COUNT; group++) {
        Card card = {0};
        for (guint i = 0; i < report->survey->models->len; i++) {
            const MbModel *model = report->survey->models->pdata[i];
            card = (Card){
                .model = model,
                .gaps = next_share(report->gaps->gaps, card.gaps, model),
                .backfills = next_share(report->gaps->backfills, card.backfills, model),
                .notices = next_share(report->gaps->notices, card.notices, model),
                .repaired = next_share(report->repaired, card.repaired, model),
                .advice = next_share(report->advice, card.advice, model),
            };
            if (group_of(&card) == group) {
                print_card(file, nightly, &card);
            }
        }
    }
}
