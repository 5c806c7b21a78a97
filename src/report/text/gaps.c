#include "mbplan/report/gaps.h"

#include "mbplan/base/text.h"
#include "mbplan/report/listing.h"
#include "mbplan/report/words.h"
#include "mbplan/run/builders.h"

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
} Cursor;

static void print_heading(const Cursor *cursor, const MbModel *model, int64_t batches, MbTime since)
{
    const MbPage *page = cursor->page;
    MbTime now = cursor->survey->now;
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

static void print_gaps_of(Cursor *cursor, const MbModel *model)
{
    const GArray *gaps = cursor->gaps->gaps;
    g_autoptr(MbListing) listing = mb_listing_new("lll");
    int64_t batches = 0;
    MbTime since = MB_TIME_MAX;
    for (; cursor->next_gap < gaps->len; cursor->next_gap++) {
        const MbGap *gap = &g_array_index(gaps, MbGap, cursor->next_gap);
        if (gap->model != model) {
            break;
        }
        g_autofree char *range = mb_words_batches(model, gap->window);
        mb_listing_put(listing, MB_TONE_BAD, gap->kind);
        mb_listing_put(listing, MB_TONE_PLAIN, range);
        mb_listing_put(listing, MB_TONE_PLAIN, gap->detail != NULL ? gap->detail : "");
        batches += gap->batches;
        since = mb_gap_has_since(gap) ? MIN(since, gap->since) : since;
    }
    print_heading(cursor, model, batches, since);
    mb_listing_print(listing, cursor->page, 2);
}

static void print_repair(const Cursor *cursor, const MbBatches *batches)
{
    g_autofree char *range = mb_words_batches(batches->model, batches->window);
    g_autofree char *command = mb_builders_remedy(cursor->invocation, batches);
    if (mb_model_is_tracked(batches->model)) {
        mb_page_line(cursor->page, MB_TONE_PLAIN,
                     "  It is built elsewhere. After repairing %s, record that:", range);
    } else {
        mb_page_line(cursor->page, MB_TONE_PLAIN, "  To repair %s:", range);
    }
    mb_page_command(cursor->page, 4, command);
}

static void print_how_to_start(const Cursor *cursor, const MbModel *model)
{
    const MbPage *page = cursor->page;
    if (!mb_model_is_tracked(model)) {
        g_autofree char *run = mb_pasteable_command(cursor->invocation, "run", model);
        mb_page_line(page, MB_TONE_PLAIN, "  If it is new, run it:");
        mb_page_command(page, 4, run);
    }
    if (model->table.event_time != NULL && cursor->survey->project->target.type != NULL) {
        g_autofree char *adopt = mb_pasteable_command(cursor->invocation, "adopt", model);
        mb_page_line(page, MB_TONE_PLAIN, "  If its table exists, adopt that, or import its runs:");
        mb_page_command(page, 4, adopt);
        return;
    }
    g_autofree char *import = mb_pasteable_command(cursor->invocation, "import FILE", NULL);
    mb_page_line(page, MB_TONE_PLAIN, "  If it has been built before, import what exists:");
    mb_page_command(page, 4, import);
}

/* With --only-gaps, a command over all of them builds nothing in between. */
static void print_joint_repair(const Cursor *cursor, const MbBatches *windows, guint count)
{
    MbBatches all = {windows->model, mb_window_hull(windows->window, windows[count - 1].window), 0};
    for (guint i = 0; i < count; i++) {
        all.count += windows[i].count;
    }
    g_autofree char *command = mb_pasteable_repair(cursor->invocation, &all);
    mb_page_line(cursor->page, MB_TONE_PLAIN,
                 "  To repair these %s batches:", mb_number(all.count).text);
    mb_page_command(cursor->page, 4, command);
}

static void print_remedies_of(Cursor *cursor, const MbModel *model)
{
    const GArray *backfills = cursor->gaps->backfills;
    const MbBatches *windows = &g_array_index(backfills, MbBatches, cursor->next_backfill);
    guint count = 0;
    while (cursor->next_backfill + count < backfills->len && windows[count].model == model) {
        count++;
    }
    cursor->next_backfill += count;

    bool has_history = mb_survey_coverage(cursor->survey, model)->has_history;
    if (has_history && count > MOST_REPAIRS_LISTED && !mb_model_is_tracked(model)) {
        print_joint_repair(cursor, windows, count);
    } else if (has_history || !mb_builder_of(model)->owns_table) {
        for (guint i = 0; i < count; i++) {
            print_repair(cursor, &windows[i]);
        }
    }
    if (!has_history) {
        print_how_to_start(cursor, model);
    }
}

static void print_notices(const MbPage *page, const GArray *notices)
{
    g_autoptr(MbListing) listing = mb_listing_new("llll");
    mb_foreach (const MbGap, notice, notices) {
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

static void print_verdict(const Cursor *cursor)
{
    const GArray *gaps = cursor->gaps->gaps;
    MbPhrase models = mb_count(cursor->survey->models->len, "model", "models");
    if (gaps->len == 0) {
        mb_page_line(cursor->page, MB_TONE_GOOD, "No gaps in %s on target %s.", models.text,
                     cursor->invocation->target);
        return;
    }
    MbGapTally tally = mb_gaps_tally(cursor->gaps);
    mb_page_line(cursor->page, MB_TONE_BAD, "%s (%s) in %s of %s on target %s.",
                 mb_count(gaps->len, "gap", "gaps").text,
                 mb_count(tally.batches, "batch", "batches").text, mb_number(tally.models).text,
                 models.text, cursor->invocation->target);
}

bool mb_gaps_share_repair(const MbSurvey *survey, const MbGaps *gaps)
{
    const GArray *backfills = gaps->backfills;
    for (guint i = 0; i < backfills->len; i++) {
        const MbModel *model = g_array_index(backfills, MbBatches, i).model;
        if (mb_model_is_tracked(model) || !mb_survey_coverage(survey, model)->has_history) {
            return false;
        }
    }
    return backfills->len > 1;
}

void mb_gaps_print_text(const MbPage *page, const MbSurvey *survey, const MbGaps *gaps,
                        const MbInvocation *invocation, const char *repair_all)
{
    Cursor cursor = {.page = page, .survey = survey, .gaps = gaps, .invocation = invocation};
    while (cursor.next_gap < gaps->gaps->len) {
        const MbModel *model = g_array_index(gaps->gaps, MbGap, cursor.next_gap).model;
        print_gaps_of(&cursor, model);
        print_remedies_of(&cursor, model);
        mb_page_newline(page);
    }
    if (gaps->notices->len > 0) {
        print_notices(page, gaps->notices);
    }
    print_verdict(&cursor);
    if (mb_gaps_share_repair(survey, gaps)) {
        mb_page_line(page, MB_TONE_PLAIN, "To repair them all, parents first:");
        mb_page_command(page, 2, repair_all);
    }
}
