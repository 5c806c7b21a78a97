#include "mbplan/report/outline.h"

#include "mbplan/base/text.h"
#include "mbplan/report/words.h"

static void add(GArray *blocks, MbBlockKind kind, MbTone tone, const char *label,
                const char *format, ...) G_GNUC_PRINTF(5, 6);

static void add(GArray *blocks, MbBlockKind kind, MbTone tone, const char *label,
                const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    MbBlock block = {kind, tone, mb_text_shown(label), mb_text_shown(text)};
    g_array_append_val(blocks, block);
}

static void clear_block(void *element)
{
    MbBlock *block = element;
    g_free(block->label);
    g_free(block->text);
}

/* One model's part of the lists of gaps and of backfills. */
typedef struct {
    guint first_gap, end_gap;
    guint first_backfill, end_backfill;
    bool has_news;
} Part;

static Part next_part(const MbReport *report, Part last)
{
    const GArray *backfills = report->gaps->backfills;
    const MbModel *model = mb_report_gap(report, last.end_gap)->model;
    Part part = {last.end_gap, last.end_gap, last.end_backfill, last.end_backfill, false};
    while (part.end_gap < report->gaps->gaps->len &&
           mb_report_gap(report, part.end_gap)->model == model) {
        part.has_news |= mb_report_age(report, part.end_gap++)->is_new;
    }
    while (part.end_backfill < backfills->len &&
           g_array_index(backfills, MbBatches, part.end_backfill).model == model) {
        part.end_backfill++;
    }
    return part;
}

static void add_part(GArray *blocks, const MbNightly *nightly, Part part)
{
    const MbReport *report = nightly->report;
    g_autofree char *name = mb_words_model(mb_report_gap(report, part.first_gap)->model);
    add(blocks, MB_BLOCK_HEADING, MB_TONE_STRONG, NULL, "%s", name);
    for (guint i = part.first_gap; i < part.end_gap; i++) {
        const MbGap *gap = mb_report_gap(report, i);
        g_autofree char *age = mb_nightly_age(report, i);
        g_autofree char *label = g_strdup_printf("%s (%s)", gap->kind, age);
        g_autofree char *range = mb_words_batches(gap->model, gap->window);
        add(blocks, MB_BLOCK_GAP, mb_report_age(report, i)->is_new ? MB_TONE_BAD : MB_TONE_WARY,
            label, "%s: %s", range, gap->detail);
    }
    for (guint i = part.first_backfill; i < part.end_backfill; i++) {
        g_autofree char *lead = NULL;
        g_autofree char *command = mb_nightly_remedy(nightly, i, &lead);
        add(blocks, MB_BLOCK_SENTENCE, MB_TONE_PLAIN, NULL, "%s:", lead);
        add(blocks, MB_BLOCK_COMMAND, MB_TONE_COMMAND, NULL, "%s", command);
    }
}

static void add_parts(GArray *blocks, const MbNightly *nightly, bool with_news)
{
    for (Part part = {0}; part.end_gap < nightly->report->gaps->gaps->len;) {
        part = next_part(nightly->report, part);
        if (part.has_news == with_news) {
            add_part(blocks, nightly, part);
        }
    }
}

static void add_heading_if(GArray *blocks, const GArray *list, const char *heading)
{
    if (list->len > 0) {
        add(blocks, MB_BLOCK_HEADING, MB_TONE_STRONG, NULL, "%s", heading);
    }
}

static void add_the_rest(GArray *blocks, const MbReport *report)
{
    add_heading_if(blocks, report->repaired, "Repaired since the last report");
    for (guint i = 0; i < report->repaired->len; i++) {
        const MbBatches *batches = &g_array_index(report->repaired, MbBatches, i);
        g_autofree char *range = mb_words_batches(batches->model, batches->window);
        add(blocks, MB_BLOCK_ITEM, MB_TONE_GOOD, batches->model->name, "%s", range);
    }
    add_heading_if(blocks, report->gaps->notices, "Notices, which are not gaps");
    for (guint i = 0; i < report->gaps->notices->len; i++) {
        const MbGap *notice = &g_array_index(report->gaps->notices, MbGap, i);
        g_autofree char *range = mb_words_batches(notice->model, notice->window);
        add(blocks, MB_BLOCK_ITEM, MB_TONE_PLAIN, notice->model->name, "%s, %s: %s", notice->kind,
            range, notice->detail);
    }
    add_heading_if(blocks, report->advice, "Advice");
    for (guint i = 0; i < report->advice->len; i++) {
        const MbAdvice *advice = &g_array_index(report->advice, MbAdvice, i);
        add(blocks, MB_BLOCK_ITEM, MB_TONE_PLAIN, advice->model->name, "%s", advice->text);
    }
    add(blocks, MB_BLOCK_HEADING, MB_TONE_STRONG, NULL, "What was checked");
    g_auto(GStrv) sentences = mb_nightly_verification(report);
    for (GStrv sentence = sentences; *sentence != NULL; sentence++) {
        add(blocks, MB_BLOCK_SENTENCE, MB_TONE_PLAIN, NULL, "%s", *sentence);
    }
}

GArray *mb_outline(const MbNightly *nightly)
{
    const MbReport *report = nightly->report;
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(MbBlock));
    g_array_set_clear_func(blocks, clear_block);

    g_autofree char *verdict = mb_nightly_verdict(report);
    add(blocks, MB_BLOCK_TITLE, mb_report_is_fine(report) ? MB_TONE_GOOD : MB_TONE_BAD, NULL, "%s",
        verdict);
    if (report->previous == MB_TIME_MIN) {
        add(blocks, MB_BLOCK_SENTENCE, MB_TONE_FAINT, NULL,
            "As of %s UTC. This is the first report.",
            mb_words_minute(mb_zone_utc(), report->survey->now).text);
    } else {
        add(blocks, MB_BLOCK_SENTENCE, MB_TONE_FAINT, NULL, "As of %s UTC, compared with %s.",
            mb_words_minute(mb_zone_utc(), report->survey->now).text,
            mb_words_minute(mb_zone_utc(), report->previous).text);
    }
    if (nightly->repair_all != NULL) {
        add(blocks, MB_BLOCK_SENTENCE, MB_TONE_PLAIN, NULL, "To repair them all, parents first:");
        add(blocks, MB_BLOCK_COMMAND, MB_TONE_COMMAND, NULL, "%s", nightly->repair_all);
    }
    add_parts(blocks, nightly, true);
    add_parts(blocks, nightly, false);
    add_the_rest(blocks, report);
    return blocks;
}
