#include "mbplan/report/outline.h"

#include "mbplan/base/text.h"
#include "mbplan/report/diff.h"
#include "mbplan/report/words.h"
#include "mbplan/run/builders.h"

GArray *mb_outline_sections(const MbReport *report)
{
    GArray *sections = g_array_new(FALSE, FALSE, sizeof(MbSection));
    MbSection section = {0};
    mb_foreach_ptr (const MbModel, model, report->survey->models) {
        section = (MbSection){
            .model = model,
            .gaps = mb_slice_at(report->gaps->gaps, section.gaps.end, model),
            .backfills = mb_slice_at(report->gaps->backfills, section.backfills.end, model),
            .decisions = mb_slice_at(report->gaps->decisions, section.decisions.end, model),
            .waits = mb_slice_at(report->gaps->waits, section.waits.end, model),
            .notices = mb_slice_at(report->gaps->notices, section.notices.end, model),
            .repaired = mb_slice_at(report->repaired, section.repaired.end, model),
            .advice = mb_slice_at(report->advice, section.advice.end, model),
        };
        g_array_append_val(sections, section);
    }
    return sections;
}

static void add_decisions(GArray *blocks, const MbNightly *nightly, const MbSection *section)
{
    const MbGaps *gaps = nightly->report->gaps;
    for (guint i = section->decisions.first; i < section->decisions.end; i++) {
        const MbProposal *decision = &g_array_index(gaps->decisions, MbProposal, i);
        g_autofree char *lead = mb_gaps_remedy_lead(decision);
        g_autofree char *command = mb_builders_remedy(nightly->invocation, decision);
        mb_blocks_add(blocks, MB_BLOCK_SENTENCE, MB_TONE_WARY, NULL, "%s:", lead);
        mb_blocks_add(blocks, MB_BLOCK_COMMAND, MB_TONE_COMMAND, NULL, "%s", command);
    }
    for (guint i = section->waits.first; i < section->waits.end; i++) {
        mb_blocks_add(blocks, MB_BLOCK_SENTENCE, MB_TONE_WARY, NULL, "%s.",
                      g_array_index(gaps->waits, MbProposal, i).why);
    }
}

static void add_section(GArray *blocks, const MbNightly *nightly, const MbSection *section)
{
    const MbReport *report = nightly->report;
    g_autofree char *name = mb_words_model(section->model);
    mb_blocks_add(blocks, MB_BLOCK_HEADING, MB_TONE_STRONG, NULL, "%s", name);
    for (guint i = section->gaps.first; i < section->gaps.end; i++) {
        const MbGap *gap = mb_report_gap(report, i);
        g_autofree char *age = mb_nightly_age(report, i);
        g_autofree char *label = g_strdup_printf("%s (%s)", gap->kind, age);
        g_autofree char *range = mb_words_batches(gap->model, gap->window);
        mb_blocks_add(blocks, MB_BLOCK_GAP,
                      mb_report_age(report, i)->is_new ? MB_TONE_BAD : MB_TONE_WARY, label,
                      "%s: %s", range, gap->detail);
    }
    for (guint i = section->backfills.first; i < section->backfills.end; i++) {
        g_autofree char *lead = NULL;
        g_autofree char *command = mb_nightly_remedy(nightly, i, &lead);
        mb_blocks_add(blocks, MB_BLOCK_SENTENCE, MB_TONE_PLAIN, NULL, "%s:", lead);
        mb_blocks_add(blocks, MB_BLOCK_COMMAND, MB_TONE_COMMAND, NULL, "%s", command);
    }
    add_decisions(blocks, nightly, section);
}

/* Of the models that have gaps, either those with a new one or the others. */
static void add_sections(GArray *blocks, const MbNightly *nightly, bool with_new_gap)
{
    g_autoptr(GArray) sections = mb_outline_sections(nightly->report);
    mb_foreach (const MbSection, section, sections) {
        bool has_new_gap = false;
        for (guint gap = section->gaps.first; gap < section->gaps.end; gap++) {
            has_new_gap |= mb_report_age(nightly->report, gap)->is_new;
        }
        if (section->gaps.first < section->gaps.end && has_new_gap == with_new_gap) {
            add_section(blocks, nightly, section);
        }
    }
}

/* These two go around a list of `count` things, which is folded if it is long. */
static void open_fold(GArray *blocks, int64_t count, const char *things)
{
    if (count > MB_MOST_UNFOLDED) {
        mb_blocks_add(blocks, MB_BLOCK_FOLD, MB_TONE_PLAIN, NULL, "%s %s", mb_number(count).text,
                      things);
    }
}

static void close_fold(GArray *blocks, int64_t count)
{
    if (count > MB_MOST_UNFOLDED) {
        mb_blocks_add(blocks, MB_BLOCK_FOLD_END, MB_TONE_PLAIN, NULL, "%s", "");
    }
}

static void open_list(GArray *blocks, int64_t count, const char *heading, const char *things)
{
    if (count > 0) {
        mb_blocks_add(blocks, MB_BLOCK_HEADING, MB_TONE_STRONG, NULL, "%s", heading);
    }
    open_fold(blocks, count, things);
}

static void add_details(GArray *blocks, const MbNightly *nightly)
{
    int64_t models = mb_gaps_tally(nightly->report->gaps).models;
    open_list(blocks, models > MB_MOST_UNFOLDED ? models : 0, "Details", "models with gaps");
    add_sections(blocks, nightly, true);
    add_sections(blocks, nightly, false);
    close_fold(blocks, models);
}

static void add_remarks(GArray *blocks, const MbReport *report)
{
    open_list(blocks, report->repaired->len, "Repaired since the last report", "repairs");
    mb_foreach (const MbBatches, batches, report->repaired) {
        g_autofree char *range = mb_words_batches(batches->model, batches->window);
        mb_blocks_add(blocks, MB_BLOCK_ITEM, MB_TONE_GOOD, batches->model->name, "%s", range);
    }
    close_fold(blocks, report->repaired->len);
    open_list(blocks, report->gaps->notices->len, "Notices, which are not gaps", "notices");
    mb_foreach (const MbGap, notice, report->gaps->notices) {
        g_autofree char *range = mb_words_batches(notice->model, notice->window);
        mb_blocks_add(blocks, MB_BLOCK_ITEM, MB_TONE_PLAIN, notice->model->name, "%s, %s: %s",
                      notice->kind, range, notice->detail);
    }
    close_fold(blocks, report->gaps->notices->len);
    open_list(blocks, report->advice->len, "Advice", "models with advice");
    mb_foreach (const MbAdvice, advice, report->advice) {
        mb_blocks_add(blocks, MB_BLOCK_ITEM, MB_TONE_PLAIN, advice->model->name, "%s",
                      advice->text);
    }
    close_fold(blocks, report->advice->len);
}

/* It is never folded, since it says what was not looked at. */
static void add_checked(GArray *blocks, const MbReport *report)
{
    mb_blocks_add(blocks, MB_BLOCK_HEADING, MB_TONE_STRONG, NULL, "What was checked");
    g_auto(GStrv) sentences = mb_nightly_verification(report);
    for (GStrv sentence = sentences; *sentence != NULL; sentence++) {
        mb_blocks_add(blocks, MB_BLOCK_SENTENCE, MB_TONE_PLAIN, NULL, "%s", *sentence);
    }
}

static void add_compared(GArray *blocks, const MbSurvey *survey)
{
    if (!mb_survey_has_compared(survey)) {
        return;
    }
    open_list(blocks, survey->models->len, "Compared with a rebuild", "models");
    mb_foreach_ptr (const MbModel, model, survey->models) {
        g_autofree char *extent =
            mb_compared_describe(mb_survey_compared(survey, model), survey->now);
        mb_blocks_add(blocks, MB_BLOCK_ITEM, MB_TONE_PLAIN, model->name, "%s", extent);
    }
    close_fold(blocks, survey->models->len);
}

GArray *mb_outline(const MbNightly *nightly)
{
    const MbReport *report = nightly->report;
    GArray *blocks = mb_blocks_new();

    g_autofree char *verdict = mb_nightly_verdict(report);
    mb_blocks_add(blocks, MB_BLOCK_TITLE, mb_report_is_fine(report) ? MB_TONE_GOOD : MB_TONE_BAD,
                  NULL, "%s", verdict);
    g_autofree char *basis = mb_gaps_basis(report->survey, report->gaps);
    mb_blocks_add(blocks, MB_BLOCK_SENTENCE, MB_TONE_PLAIN, NULL, "%s", basis);
    if (report->previous == MB_TIME_MIN) {
        mb_blocks_add(blocks, MB_BLOCK_SENTENCE, MB_TONE_FAINT, NULL,
                      "As of %s UTC. This is the first report.",
                      mb_words_minute(mb_zone_utc(), report->survey->now).text);
    } else {
        mb_blocks_add(blocks, MB_BLOCK_SENTENCE, MB_TONE_FAINT, NULL,
                      "As of %s UTC, compared with %s.",
                      mb_words_minute(mb_zone_utc(), report->survey->now).text,
                      mb_words_minute(mb_zone_utc(), report->previous).text);
    }
    MbOverview overview = mb_nightly_overview(nightly);
    if (!mb_blocks_add_overview(blocks, &overview, nightly->repair_all) &&
        nightly->repair_all != NULL) {
        mb_blocks_add(blocks, MB_BLOCK_SENTENCE, MB_TONE_PLAIN, NULL,
                      "To repair %s, parents first:", mb_gaps_them_all(nightly->report->gaps));
        mb_blocks_add(blocks, MB_BLOCK_COMMAND, MB_TONE_COMMAND, NULL, "%s", nightly->repair_all);
    }
    add_details(blocks, nightly);
    add_remarks(blocks, report);
    add_checked(blocks, report);
    add_compared(blocks, report->survey);
    return blocks;
}

void mb_nightly_print_text(const MbPage *page, const MbNightly *nightly)
{
    g_autoptr(GArray) blocks = mb_outline(nightly);
    mb_blocks_print_text(page, blocks);
}

void mb_nightly_print_markdown(const MbPage *page, const MbNightly *nightly)
{
    g_autoptr(GArray) blocks = mb_outline(nightly);
    mb_blocks_print_markdown(page, blocks);
}
