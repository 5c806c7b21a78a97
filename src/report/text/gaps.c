#include "mbplan/report/gaps.h"

#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"
#include "mbplan/report/blocks.h"
#include "mbplan/report/diff.h"
#include "mbplan/report/listing.h"
#include "mbplan/report/words.h"
#include "mbplan/run/builders.h"

enum {
    MOST_REPAIRS_LISTED = 3 /* Of one model. Nobody wants to paste more commands than that. */
};

typedef struct {
    const MbPage *page;
    const MbSurvey *survey;
    const MbGaps *gaps;
    const MbInvocation *invocation;
    const MbModelDiff *diff; /* Of the model that is being printed, or NULL. */
} Printer;

static void print_heading(const Printer *printer, const MbModel *model, int64_t batches,
                          MbTime since)
{
    const MbPage *page = printer->page;
    MbTime now = printer->survey->now;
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

/* Any other kind of gap has something to add, such as an error. */
static bool is_listed_by(const MbModelDiff *diff, const MbGap *gap)
{
    size_t start = offsetof(MbDifference, window.start);
    return diff != NULL && (gap->state == MB_STATE_DIFFERS || gap->state == MB_STATE_MISSING) &&
           mb_array_first_above(diff->differences, start, gap->window.end - 1) -
                   mb_array_first_above(diff->differences, start, gap->window.start - 1) ==
               gap->batches;
}

/* A diff has printed a heading already, and some of the gaps. */
static void print_gaps_of(const Printer *printer, const MbModel *model, MbSlice slice)
{
    g_autoptr(MbListing) listing = mb_listing_new("lll");
    int64_t batches = 0;
    MbTime since = MB_TIME_MAX;
    for (guint i = slice.first; i < slice.end; i++) {
        const MbGap *gap = &g_array_index(printer->gaps->gaps, MbGap, i);
        if (is_listed_by(printer->diff, gap)) {
            continue;
        }
        g_autofree char *range = mb_words_batches(model, gap->window);
        mb_listing_put(listing, MB_TONE_BAD, gap->kind);
        mb_listing_put(listing, MB_TONE_PLAIN, range);
        mb_listing_put(listing, MB_TONE_PLAIN, gap->detail);
        batches += gap->batches;
        since = mb_gap_has_since(gap) ? MIN(since, gap->since) : since;
    }
    if (printer->diff == NULL) {
        print_heading(printer, model, batches, since);
    } else if (batches > 0) {
        mb_page_line(printer->page, MB_TONE_PLAIN,
                     "  %s attention:", mb_count(batches, "batch needs", "batches need").text);
    }
    mb_listing_print(listing, printer->page, printer->diff == NULL ? 2 : 4);
}

/* Frees `command`. */
static void offer(const Printer *printer, const char *lead, char *command)
{
    mb_page_line(printer->page, MB_TONE_PLAIN, "  %s:", lead);
    mb_page_command(printer->page, 4, command);
    g_free(command);
}

static void print_how_to_start(const Printer *printer, const MbModel *model)
{
    const MbInvocation *invocation = printer->invocation;
    if (!mb_model_is_tracked(model) && !mb_model_is_classic(model)) {
        offer(printer, "If it is new, run it", mb_pasteable_command(invocation, "run", model));
    }
    if (model->table.event_time != NULL &&
        (printer->survey->project->target.type != NULL || model->dbt != NULL)) {
        offer(printer, "If its table exists, adopt that, or import its runs",
              mb_pasteable_command(invocation, "adopt", model));
    } else {
        offer(printer, "If it has been built before, import what exists",
              mb_pasteable_command(invocation, "import FILE", NULL));
    }
}

/* With --only-gaps, a command over all of them builds nothing in between. */
static void print_joint_repair(const Printer *printer, const MbProposal *backfills, guint count)
{
    MbProposal all = {.batches.model = backfills->batches.model,
                      .vars = backfills->vars,
                      .spares_children = backfills->spares_children};
    for (guint i = 0; i < count; i++) {
        all.batches.window = mb_window_hull(all.batches.window, backfills[i].batches.window);
        all.is_direct |= backfills[i].is_direct;
        all.batches.count += backfills[i].batches.count;
    }
    g_autofree char *lead =
        g_strdup_printf("To repair these %s batches", mb_number(all.batches.count).text);
    offer(printer, lead, mb_pasteable_proposal(printer->invocation, &all));
}

static void print_proposals(const Printer *printer, const GArray *list, MbSlice slice)
{
    for (guint i = slice.first; i < slice.end; i++) {
        const MbProposal *proposal = &g_array_index(list, MbProposal, i);
        if (proposal->remedy == MB_REMEDY_WAIT) {
            mb_page_line(printer->page, MB_TONE_WARY, "  %s.", proposal->why);
            continue;
        }
        g_autofree char *lead = mb_gaps_remedy_lead(proposal);
        offer(printer, lead, mb_builders_remedy(printer->invocation, proposal));
    }
}

/* One model's part of each list. */
typedef struct {
    MbSlice gaps, backfills, decisions, waits;
} Slices;

/* One range takes in all the gaps within it, so each must have a plain repair. */
static bool can_join(const Printer *printer, const Slices *its)
{
    const GArray *backfills = printer->gaps->backfills;
    guint most = printer->diff != NULL ? 1 : MOST_REPAIRS_LISTED;
    bool can = its->backfills.end - its->backfills.first > most;
    int64_t left = 0;
    for (guint i = its->gaps.first; i < its->gaps.end; i++) {
        left += g_array_index(printer->gaps->gaps, MbGap, i).batches;
    }
    for (guint i = its->backfills.first; i < its->backfills.end; i++) {
        can &= g_array_index(backfills, MbProposal, i).upstream == NULL &&
               g_array_index(backfills, MbProposal, i).remedy == MB_REMEDY_REPAIR;
        left -= g_array_index(backfills, MbProposal, i).batches.count;
    }
    return can && left == 0;
}

static void print_remedies_of(const Printer *printer, const MbModel *model, const Slices *its)
{
    const MbGaps *gaps = printer->gaps;
    bool has_history = mb_survey_coverage(printer->survey, model)->has_history;
    if (has_history && can_join(printer, its) && !mb_model_is_tracked(model)) {
        print_joint_repair(printer,
                           &g_array_index(gaps->backfills, MbProposal, its->backfills.first),
                           its->backfills.end - its->backfills.first);
    } else if (has_history || !mb_builder_of(model)->owns_table) {
        print_proposals(printer, gaps->backfills, its->backfills);
    }
    print_proposals(printer, gaps->decisions, its->decisions);
    print_proposals(printer, gaps->waits, its->waits);
    if (!has_history) {
        print_how_to_start(printer, model);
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
        mb_listing_put(listing, MB_TONE_PLAIN, notice->detail);
    }
    mb_page_line(page, MB_TONE_STRONG, "Notices, which are not gaps:");
    mb_listing_print(listing, page, 2);
    mb_page_newline(page);
}

static void print_verdict(const Printer *printer)
{
    const GArray *gaps = printer->gaps->gaps;
    MbPhrase models = mb_count(printer->survey->models->len, "model", "models");
    MbGapTally tally = mb_gaps_tally(printer->gaps);
    g_autofree char *basis = mb_gaps_basis(printer->survey, printer->gaps);
    if (gaps->len == 0) {
        mb_page_say(printer->page, MB_TONE_GOOD, "No gaps in %s on target %s.", models.text,
                    printer->invocation->target);
    } else {
        mb_page_say(printer->page, MB_TONE_BAD, "%s (%s) in %s of %s on target %s.",
                    mb_count(gaps->len, "gap", "gaps").text,
                    mb_count(tally.batches, "batch", "batches").text, mb_number(tally.models).text,
                    models.text, printer->invocation->target);
    }
    mb_page_line(printer->page, MB_TONE_PLAIN, " %s", basis);
}

/* `its` comes in as the last model's. Returns whether anything was printed without a blank line
 * after it. */
static bool print_model(const Printer *printer, const MbModel *model, Slices *its)
{
    const MbGaps *gaps = printer->gaps;
    *its = (Slices){
        mb_slice_at(gaps->gaps, its->gaps.end, model),
        mb_slice_at(gaps->backfills, its->backfills.end, model),
        mb_slice_at(gaps->decisions, its->decisions.end, model),
        mb_slice_at(gaps->waits, its->waits.end, model),
    };
    if (printer->diff != NULL) {
        mb_diff_print_text(printer->page, printer->diff, printer->survey->now);
    }
    if (its->gaps.first == its->gaps.end) {
        return printer->diff != NULL;
    }
    print_gaps_of(printer, model, its->gaps);
    print_remedies_of(printer, model, its);
    mb_page_newline(printer->page);
    return false;
}

static void print_models(Printer *printer, const GArray *diffs)
{
    Slices its = {0};
    bool needs_blank_line = false;
    for (guint i = 0; i < printer->survey->models->len; i++) {
        printer->diff = diffs != NULL ? &g_array_index(diffs, MbModelDiff, i) : NULL;
        needs_blank_line = print_model(printer, printer->survey->models->pdata[i], &its);
    }
    if (needs_blank_line) {
        mb_page_newline(printer->page);
    }
}

/* Returns whether there was one. */
static bool print_overview(const Printer *printer, const char *repair_all)
{
    g_autoptr(MbIncidents) incidents = mb_incidents_find(printer->survey, printer->gaps);
    MbOverview overview = {printer->survey, printer->gaps, incidents, printer->invocation};
    g_autoptr(GArray) blocks = mb_blocks_new();
    if (!mb_blocks_add_overview(blocks, &overview, repair_all)) {
        return false;
    }
    mb_blocks_print_text(printer->page, blocks);
    mb_page_newline(printer->page);
    return true;
}

/* Says so, if a list of that many things is left out. */
static bool folds(const MbPage *page, int64_t count, const char *things)
{
    if (!page->folds || count <= MB_MOST_UNFOLDED) {
        return false;
    }
    mb_page_line(page, MB_TONE_PLAIN, "%s %s; --details lists them.", mb_number(count).text,
                 things);
    mb_page_newline(page);
    return true;
}

/* A diff tells of every model that it has compared, so it has no overview, and folds nothing. */
void mb_gaps_print_text(const MbPage *page, const MbSurvey *survey, const MbGaps *gaps,
                        const GArray *diffs, const MbInvocation *invocation, const char *repair_all)
{
    Printer printer = {page, survey, gaps, invocation, NULL};
    int64_t models = mb_gaps_tally(gaps).models;
    bool is_diff = diffs != NULL;
    bool shares_repair = mb_gaps_share_repair(survey, gaps) && !(is_diff && models == 1);
    bool has_overview = !is_diff && print_overview(&printer, shares_repair ? repair_all : NULL);
    if (is_diff || !folds(page, models, "models have gaps")) {
        print_models(&printer, diffs);
    }
    if (gaps->notices->len > 0 &&
        (is_diff || !folds(page, gaps->notices->len, "notices, which are not gaps"))) {
        print_notices(page, gaps->notices);
    }
    if (shares_repair && !has_overview) {
        mb_page_line(page, MB_TONE_PLAIN, "To repair %s, parents first:", mb_gaps_them_all(gaps));
        mb_page_command(page, 2, repair_all);
        mb_page_newline(page);
    }
    print_verdict(&printer);
}

void mb_unwatched_print_text(const MbPage *page, const MbProject *project)
{
    mb_foreach (const MbUnwatched, unwatched, project->unwatched) {
        g_autofree char *reason = mb_secret_redact_message(unwatched->reason);
        mb_page_put(page, MB_TONE_STRONG, unwatched->name);
        mb_page_line(page, MB_TONE_WARY, ": not watched: %s", reason);
    }
}
