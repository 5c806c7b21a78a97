#include "mbplan/report/gaps.h"

#include "mbplan/base/text.h"
#include "mbplan/report/document.h"
#include "mbplan/report/inspection.h"
#include "mbplan/report/listing.h"
#include "mbplan/report/words.h"

enum {
    MOST_REPAIRS_LISTED = 3 /* Of one model. Nobody wants to paste more commands than that. */
};

/* The text goes model by model, down two lists that are both in that order. */
typedef struct {
    const MbPage *page;
    const MbSurvey *survey;
    const MbGaps *gaps;
    const MbInvocation *invocation;
    guint next_gap;
    guint next_backfill;
} Reader;

static bool has_since(const MbGap *gap)
{
    return gap->since > MB_TIME_MIN && gap->since < MB_TIME_MAX;
}

static void print_heading(const Reader *reader, const MbModel *model, int64_t batches, MbTime since)
{
    const MbPage *page = reader->page;
    MbTime now = reader->survey->now;
    g_autofree char *name = mb_words_model(model);
    mb_page_put(page, MB_TONE_STRONG, name);
    mb_page_say(page, MB_TONE_PLAIN, ": %s attention",
                mb_count(batches, "batch needs", "batches need").text);
    if (since <= now) {
        mb_page_say(page, MB_TONE_PLAIN, ", since %s",
                    mb_words_minute(model->grid.zone, since).text);
    }
    if (since <= now - MB_MINUTE) {
        mb_page_say(page, MB_TONE_PLAIN, " (%s ago)", mb_duration(now - since).text);
    }
    mb_page_newline(page);
}

static void print_gaps_of(Reader *reader, const MbModel *model)
{
    const GArray *gaps = reader->gaps->gaps;
    g_autoptr(MbListing) listing = mb_listing_new("lll");
    int64_t batches = 0;
    MbTime since = MB_TIME_MAX;
    for (; reader->next_gap < gaps->len; reader->next_gap++) {
        const MbGap *gap = &g_array_index(gaps, MbGap, reader->next_gap);
        if (gap->model != model) {
            break;
        }
        g_autofree char *range = mb_words_batches(model, gap->window);
        mb_listing_put(listing, MB_TONE_BAD, gap->kind);
        mb_listing_put(listing, MB_TONE_PLAIN, range);
        mb_listing_put(listing, MB_TONE_PLAIN, gap->detail != NULL ? gap->detail : "");
        batches += gap->batches;
        since = has_since(gap) ? MIN(since, gap->since) : since;
    }
    print_heading(reader, model, batches, since);
    mb_listing_print(listing, reader->page, 2);
}

static void print_repair(const Reader *reader, const MbBatches *batches)
{
    g_autofree char *range = mb_words_batches(batches->model, batches->window);
    g_autofree char *command = mb_pasteable_remedy(reader->invocation, batches);
    if (batches->model->built_by == MB_BUILT_ELSEWHERE) {
        mb_page_line(reader->page, MB_TONE_PLAIN,
                     "  It is built elsewhere. After repairing %s, record that:", range);
    } else {
        mb_page_line(reader->page, MB_TONE_PLAIN, "  To repair %s:", range);
    }
    mb_page_command(reader->page, 4, command);
}

static void print_how_to_start(const Reader *reader, const MbModel *model)
{
    const MbPage *page = reader->page;
    if (model->built_by != MB_BUILT_ELSEWHERE) {
        g_autofree char *batches = mb_pasteable_command(reader->invocation, "run", model);
        mb_page_line(page, MB_TONE_PLAIN, "  If it is new, run it:");
        mb_page_command(page, 4, batches);
    }
    if (model->table.event_time != NULL && reader->survey->project->target.type != NULL) {
        g_autofree char *adopt = mb_pasteable_command(reader->invocation, "adopt", model);
        mb_page_line(page, MB_TONE_PLAIN, "  If its table exists, adopt that, or import its runs:");
        mb_page_command(page, 4, adopt);
        return;
    }
    g_autofree char *import = mb_pasteable_command(reader->invocation, "import FILE", NULL);
    mb_page_line(page, MB_TONE_PLAIN, "  If it has been built before, import what exists:");
    mb_page_command(page, 4, import);
}

/* With --only-gaps, a command over all of them builds nothing in between. */
static void print_joint_repair(const Reader *reader, const MbBatches *windows, guint count)
{
    MbBatches all = {windows->model, mb_window_hull(windows->window, windows[count - 1].window), 0};
    for (guint i = 0; i < count; i++) {
        all.count += windows[i].count;
    }
    g_autofree char *command = mb_pasteable_repair(reader->invocation, &all);
    mb_page_line(reader->page, MB_TONE_PLAIN,
                 "  To repair these %s batches:", mb_number(all.count).text);
    mb_page_command(reader->page, 4, command);
}

static void print_remedies_of(Reader *reader, const MbModel *model)
{
    const GArray *backfills = reader->gaps->backfills;
    const MbBatches *windows = &g_array_index(backfills, MbBatches, reader->next_backfill);
    guint count = 0;
    while (reader->next_backfill + count < backfills->len && windows[count].model == model) {
        count++;
    }
    reader->next_backfill += count;

    bool has_history = mb_survey_coverage(reader->survey, model)->has_history;
    if (has_history && count > MOST_REPAIRS_LISTED && model->built_by != MB_BUILT_ELSEWHERE) {
        print_joint_repair(reader, windows, count);
    } else if (has_history || !mb_model_owns_table(model)) {
        for (guint i = 0; i < count; i++) {
            print_repair(reader, &windows[i]);
        }
    }
    if (!has_history) {
        print_how_to_start(reader, model);
    }
}

static void print_notices(const MbPage *page, const GArray *notices)
{
    g_autoptr(MbListing) listing = mb_listing_new("llll");
    for (guint i = 0; i < notices->len; i++) {
        const MbGap *notice = &g_array_index(notices, MbGap, i);
        g_autofree char *name = mb_words_model(notice->model);
        g_autofree char *range = mb_words_batches(notice->model, notice->window);
        mb_listing_put(listing, MB_TONE_PLAIN, name);
        mb_listing_put(listing, MB_TONE_WARY, notice->kind);
        mb_listing_put(listing, MB_TONE_PLAIN, range);
        mb_listing_put(listing, MB_TONE_PLAIN, notice->detail != NULL ? notice->detail : "");
    }
    mb_page_line(page, MB_TONE_STRONG, "Notices, which are not gaps:");
    mb_listing_print(listing, page, 2);
    mb_page_newline(page);
}

MbGapTally mb_gaps_tally(const MbGaps *gaps)
{
    MbGapTally tally = {0};
    for (guint i = 0; i < gaps->gaps->len; i++) {
        const MbGap *gap = &g_array_index(gaps->gaps, MbGap, i);
        tally.batches += gap->batches;
        tally.models += i == 0 || gap[-1].model != gap->model;
    }
    return tally;
}

static void print_verdict(const Reader *reader)
{
    const GArray *gaps = reader->gaps->gaps;
    MbPhrase models = mb_count(reader->survey->models->len, "model", "models");
    if (gaps->len == 0) {
        mb_page_line(reader->page, MB_TONE_GOOD, "No gaps in %s on target %s.", models.text,
                     reader->invocation->target);
        return;
    }
    MbGapTally tally = mb_gaps_tally(reader->gaps);
    mb_page_line(reader->page, MB_TONE_BAD, "%s (%s) in %s of %s on target %s.",
                 mb_count(gaps->len, "gap", "gaps").text,
                 mb_count(tally.batches, "batch", "batches").text, mb_number(tally.models).text,
                 models.text, reader->invocation->target);
}

bool mb_gaps_share_repair(const MbSurvey *survey, const MbGaps *gaps)
{
    const GArray *backfills = gaps->backfills;
    for (guint i = 0; i < backfills->len; i++) {
        const MbModel *model = g_array_index(backfills, MbBatches, i).model;
        if (model->built_by == MB_BUILT_ELSEWHERE ||
            !mb_survey_coverage(survey, model)->has_history) {
            return false;
        }
    }
    return backfills->len > 1;
}

void mb_gaps_print_text(const MbPage *page, const MbSurvey *survey, const MbGaps *gaps,
                        const MbInvocation *invocation, const char *repair_all)
{
    Reader reader = {.page = page, .survey = survey, .gaps = gaps, .invocation = invocation};
    while (reader.next_gap < gaps->gaps->len) {
        const MbModel *model = g_array_index(gaps->gaps, MbGap, reader.next_gap).model;
        print_gaps_of(&reader, model);
        print_remedies_of(&reader, model);
        mb_page_newline(page);
    }
    if (gaps->notices->len > 0) {
        print_notices(page, gaps->notices);
    }
    print_verdict(&reader);
    if (mb_gaps_share_repair(survey, gaps)) {
        mb_page_line(page, MB_TONE_PLAIN, "To repair them all, parents first:");
        mb_page_command(page, 2, repair_all);
    }
}

json_t *mb_gap_json(const MbGap *gap)
{
    json_t *item = mb_document_batches(gap->model, gap->window);
    json_object_set_new(item, "kind", json_string(gap->kind));
    json_object_set_new(item, "detail", mb_document_text(gap->detail));
    json_object_set_new(item, "since", has_since(gap) ? mb_document_time(gap->since) : json_null());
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
    mb_document_close_list(document);
}

void mb_gaps_write_warnings(MbDocument *document, const MbProject *project)
{
    mb_document_open_list(document, "warnings");
    for (guint i = 0; i < project->notices->len; i++) {
        mb_document_item(document, mb_document_text(project->notices->pdata[i]));
    }
    mb_document_close_list(document);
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
    mb_document_close_list(&document);
    if (verified != NULL) {
        mb_verified_write(&document, verified);
    }
    mb_document_close(&document);
}
