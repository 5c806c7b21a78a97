#include "proposals.h"

#include "mbplan/plan/commands/job_vars.h"
#include "mbplan/plan/range.h"
#include "mbplan/plan/waiting.h"

static void clear_proposal(void *proposal)
{
    g_free(((MbProposal *)proposal)->why);
}

GArray *mb_proposals_new(void)
{
    return mb_array_new(sizeof(MbProposal), clear_proposal);
}

static char *explain_decision(const MbModel *model, MbRemedy remedy, const MbSpan *at_risk)
{
    g_assert(at_risk != NULL);
    const char *what = at_risk->loss_note != NULL ? at_risk->loss_note : "an input has lost rows";
    switch (remedy) {
    case MB_REMEDY_ALLOW_SHRINK:
        if (mb_model_is_classic(model)) {
            return g_strdup("the table has rows that a full refresh lacks. They may be history, as "
                            "in a log of versions, and the repair removes them; `on_shrink: keep` "
                            "keeps them");
        }
        return at_risk->loss.kind == MB_LOSS_UNEXPLAINED
                   ? g_strdup_printf("%s, and the ledger does not show why", what)
                   : g_strdup_printf("%s, so the repair removes rows from the table", what);
    case MB_REMEDY_ACCEPT:
        return g_strdup_printf("%s, and %s; accepting leaves the table as it is", what,
                               at_risk->loss.kind == MB_LOSS_DELETED
                                   ? "on_shrink is keep"
                                   : "a rebuild cannot bring that history back");
    case MB_REMEDY_FULL_REFRESH:
        return g_strdup_printf(
            "the table is gone; restore it if you can, since a full refresh builds only what the "
            "inputs still have%s",
            model->full_refresh == MB_REFRESH_NEVER ? "; first take out `full_refresh: false`"
                                                    : "");
    default:
        return g_strdup_printf("%s is empty, so nothing is proposed until it has rows again",
                               at_risk->loss.input != NULL ? at_risk->loss.input : "an input");
    }
}

/* Whether `next` can be merged into `last`. A test, a full refresh or a direct repair of a classic
 * model has no range, so those always merge. */
static bool continues(const MbProposal *last, const MbProposal *next)
{
    if (last == NULL || last->batches.model != next->batches.model ||
        last->remedy != next->remedy || last->is_direct != next->is_direct) {
        return false;
    }
    if (next->remedy == MB_REMEDY_TEST || next->remedy == MB_REMEDY_FULL_REFRESH ||
        (next->is_direct && mb_model_is_classic(next->batches.model))) {
        return true;
    }
    return next->remedy == MB_REMEDY_WAIT
               ? g_strcmp0(last->why, next->why) == 0
               : last->batches.window.end == next->batches.window.start &&
                     last->upstream == next->upstream;
}

static void propose(MbGaps *gaps, MbProposal proposal, const MbSpan *at_risk)
{
    const MbModel *model = proposal.batches.model;
    MbWindow window = proposal.batches.window;
    bool is_safe = proposal.remedy == MB_REMEDY_REPAIR || proposal.remedy == MB_REMEDY_TEST;
    GArray *list = is_safe                             ? gaps->backfills
                   : proposal.remedy == MB_REMEDY_WAIT ? gaps->waits
                                                       : gaps->decisions;
    MbProposal *last = list->len > 0 ? &g_array_index(list, MbProposal, list->len - 1) : NULL;
    if (!continues(last, &proposal)) {
        if (!is_safe && proposal.why == NULL) {
            proposal.why = explain_decision(model, proposal.remedy, at_risk);
        }
        g_array_append_val(list, proposal);
        last = &g_array_index(list, MbProposal, list->len - 1);
    } else {
        g_free(proposal.why);
    }
    last->batches.window.end = window.end;
    last->batches.count = mb_model_is_classic(model)
                              ? last->batches.count + mb_grid_count(&model->grid, window)
                              : mb_grid_count(&model->grid, last->batches.window);
}

/* Whether there is drift in the window, and a plain repair mends all of it. After a diff, drift
 * that is out of reach goes by the name `differs`. */
static bool has_repairable_drift(const MbModel *model, const MbCoverage *coverage, MbWindow window,
                                 MbTime now)
{
    MbWindow in_reach = mb_model_in_reach(model, now);
    bool has_drift = false;
    guint first = mb_array_first_above(coverage->spans, offsetof(MbSpan, window.end), window.start);
    for (guint i = first; i < coverage->spans->len; i++) {
        const MbSpan *span = &g_array_index(coverage->spans, MbSpan, i);
        if (span->window.start >= window.end) {
            break;
        }
        bool is_drift = span->state == MB_STATE_DRIFTED ||
                        (span->state == MB_STATE_DIFFERS && span->window.start < in_reach.start);
        if (is_drift && mb_shrink_remedy(model, span->loss) != MB_REMEDY_REPAIR) {
            return false;
        }
        has_drift |= is_drift;
    }
    return has_drift;
}

/* Rows that a damaged parent has lost may come back with its repair, which covers the child. */
static bool awaits_parent(const MbSurvey *survey, const MbModel *model, const MbBatchSpan *span)
{
    const char *input = mb_batch_span_loss(span).input;
    mb_foreach (const MbParent, parent, model->parents) {
        const MbCoverage *above = mb_survey_coverage(survey, parent->model);
        MbWindow read = mb_model_reads(model, parent->before, parent->after, span->window);
        read.start = MAX(read.start, parent->model->frozen_before);
        if (above != NULL && g_strcmp0(parent->model->table.key, input) == 0 &&
            !mb_window_is_empty(read) &&
            has_repairable_drift(parent->model, above, read, survey->now)) {
            return true;
        }
    }
    return false;
}

static bool awaits_decision_on_difference(const MbModel *model, const MbCoverage *coverage,
                                          MbWindow window, MbTime now)
{
    g_autoptr(GArray) spans =
        mb_batch_spans(model, coverage, mb_grid_widen(&model->grid, window), now);
    bool awaits = false;
    mb_foreach (const MbBatchSpan, span, spans) {
        MbLoss loss = mb_batch_span_loss(span);
        awaits |= span->is_gap && span->state == MB_STATE_DIFFERS && loss.input == NULL &&
                  mb_shrink_remedy(model, loss) == MB_REMEDY_ALLOW_SHRINK;
    }
    return awaits;
}

/* A child may differ only because someone has put rows into its parent, and a repair would then
 * copy those. Makes `proposal` one to wait, if that could be so. */
static void wait_for_decision(const MbSurvey *survey, MbProposal *proposal)
{
    const MbModel *model = proposal->batches.model;
    mb_foreach (const MbParent, parent, model->parents) {
        const MbCoverage *above = mb_survey_coverage(survey, parent->model);
        MbWindow read =
            mb_model_reads(model, parent->before, parent->after, proposal->batches.window);
        if (proposal->why == NULL && parent->by_window && above != NULL &&
            awaits_decision_on_difference(parent->model, above, read, survey->now)) {
            proposal->remedy = MB_REMEDY_WAIT;
            proposal->why = g_strdup_printf(
                "%s has rows that a rebuild would remove, so nothing is proposed for the batches "
                "that read them until that is decided",
                parent->model->name);
        }
    }
}

/* Whether --direct may write these models, and all below them.
 * NOLINTNEXTLINE(misc-no-recursion): it stops at the first that it has seen. */
static bool all_suit_direct(const MbSurvey *survey, const GPtrArray *models, GHashTable *seen)
{
    bool do_all = true;
    mb_foreach_ptr (MbModel, model, models) {
        do_all = do_all && (!g_hash_table_add(seen, model) ||
                            (mb_survey_direct_obstacle(survey, model) == NULL &&
                             all_suit_direct(survey, model->children, seen)));
    }
    return do_all;
}

static bool suit_direct(const MbSurvey *survey, const GPtrArray *models)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    return all_suit_direct(survey, models, seen);
}

bool mb_proposals_suit_direct(const MbSurvey *survey, const MbModel *model)
{
    return mb_survey_direct_obstacle(survey, model) == NULL && suit_direct(survey, model->children);
}

static void add_vars(const MbSurvey *survey, MbProposal *proposal)
{
    const MbModel *selected = proposal->upstream != NULL
                                  ? mb_project_model(survey->project, proposal->upstream, NULL)
                                  : proposal->batches.model;
    MbRemedy remedy = proposal->remedy;
    MbRepairVars found = mb_survey_repair_vars(survey, selected, remedy == MB_REMEDY_FULL_REFRESH);
    proposal->vars = found.vars;
    proposal->spares_children =
        found.spares_children || (proposal->is_direct && !suit_direct(survey, selected->children));
    if (found.is_in_conflict && remedy != MB_REMEDY_TEST && remedy != MB_REMEDY_ACCEPT &&
        remedy != MB_REMEDY_WAIT) {
        proposal->remedy = MB_REMEDY_WAIT;
        g_free(proposal->why);
        proposal->why = g_strdup("a table or view that its repair would rebuild was last built "
                                 "with other values of the same vars; repair it with the --vars "
                                 "that suit both");
    }
}

/* A table that is gone, or an input that is empty, stands in the way of every repair of the model.
 * Returns whether that was proposed for. */
static bool propose_for_whole(MbGaps *gaps, const MbSurvey *survey, const MbModel *model,
                              const GArray *spans)
{
    MbProposal whole = {.batches.model = model};
    const MbSpan *at_risk = NULL;
    mb_foreach (const MbBatchSpan, span, spans) {
        MbRemedy remedy = mb_shrink_remedy(model, mb_batch_span_loss(span));
        if ((remedy == MB_REMEDY_FULL_REFRESH || remedy == MB_REMEDY_WAIT) &&
            !awaits_parent(survey, model, span)) {
            whole.remedy = remedy;
            at_risk = span->at_risk;
        }
        if (span->is_gap) {
            whole.batches.window = mb_window_hull(whole.batches.window, span->window);
        }
    }
    const char *gone = mb_survey_coverage(survey, model)->lacks_table_of;
    bool waits_for_parent = gone != NULL && gone != model->name;
    if (mb_window_is_empty(whole.batches.window) || (at_risk == NULL && !waits_for_parent)) {
        return false;
    }
    if (waits_for_parent) {
        whole.remedy = MB_REMEDY_WAIT;
        whole.why = g_strdup_printf(
            "the table of %s is gone, so nothing is proposed until it is back", gone);
    }
    add_vars(survey, &whole);
    propose(gaps, whole, at_risk);
    return true;
}

static const char *unsurveyed_upstream(const MbSurvey *survey, const MbSpan *cause)
{
    const MbModel *upstream = cause != NULL && cause->stale_from != NULL
                                  ? mb_project_model(survey->project, cause->stale_from, NULL)
                                  : NULL;
    return upstream != NULL && mb_survey_coverage(survey, upstream) == NULL ? upstream->name : NULL;
}

/* A repair through dbt has left rows that should not be there, and so would the next. */
static void give_up_repairing(MbProposal *proposal)
{
    bool only_merges = mb_model_only_merges(proposal->batches.model);
    proposal->follows_repair = true;
    proposal->remedy = only_merges ? MB_REMEDY_FULL_REFRESH : MB_REMEDY_ACCEPT;
    proposal->why = g_strdup(
        only_merges ? "dbt merges each batch, which takes no row out, so a repair did not help; "
                      "a full refresh does, but builds only what the inputs still have"
                    : "a repair gave the same rows, so they may be what the model yields; "
                      "accepting leaves the table as it is");
}

/* dbt builds no window of a classic model, and its merge takes no row out of any. */
static bool needs_direct(const MbProposal *proposal, const MbBatchSpan *span)
{
    const MbModel *model = proposal->batches.model;
    bool removes_rows =
        proposal->remedy == MB_REMEDY_ALLOW_SHRINK || mb_span_has_surplus(span->cause);
    return (proposal->remedy == MB_REMEDY_REPAIR || proposal->remedy == MB_REMEDY_ALLOW_SHRINK) &&
           (mb_model_is_classic(model) || (mb_model_only_merges(model) && removes_rows));
}

static void choose_how(const MbSurvey *survey, MbProposal *proposal, const MbBatchSpan *span)
{
    const MbModel *model = proposal->batches.model;
    if (!needs_direct(proposal, span)) {
        return;
    }
    const char *obstacle = mb_span_is_tied(span->cause) ? "that would lose or double a row"
                                                        : mb_survey_direct_obstacle(survey, model);
    proposal->is_direct = obstacle == NULL && proposal->upstream == NULL;
    if (obstacle != NULL && mb_model_is_classic(model)) {
        proposal->remedy = MB_REMEDY_FULL_REFRESH;
        proposal->upstream = NULL;
        proposal->why = g_strdup_printf(
            "--direct cannot repair it, since %s; dbt's full refresh can, but keeps only the rows "
            "that its query gives now%s",
            obstacle,
            model->full_refresh == MB_REFRESH_NEVER ? " and needs `full_refresh: false` taken out"
                                                    : "");
    }
}

static bool has_cure_in_direct(const MbSurvey *survey, const MbModel *model, const MbSpan *cause)
{
    return mb_span_has_surplus(cause) && mb_survey_direct_obstacle(survey, model) == NULL;
}

static bool follows_unready_batch(const MbCoverage *coverage, MbTime start)
{
    bool follows = false;
    mb_foreach (const MbSpan, span, coverage->spans) {
        follows |= span->window.end <= start &&
                   (span->state == MB_STATE_WAITING || span->state == MB_STATE_FAILED);
    }
    return follows;
}

/* What else must be built before the span can be, as a clause; or NULL. */
static const char *what_is_awaited(const MbModel *model, const MbCoverage *coverage,
                                   const MbBatchSpan *span)
{
    const MbSpan *parent =
        coverage->awaited != NULL ? mb_spans_find(coverage->awaited, span->window) : NULL;
    if (parent != NULL) {
        return parent->note;
    }
    return model->reads_this && mb_span_waits_for_parent(span->cause) &&
                   follows_unready_batch(coverage, span->window.start)
               ? span->cause->note
               : NULL;
}

/* A plain repair asks the conditions again, so it ends a wait only where there are none. */
static void propose_for_wait(const MbSurvey *survey, MbProposal *proposal, const MbBatchSpan *span)
{
    const MbModel *model = proposal->batches.model;
    const char *awaited = what_is_awaited(model, mb_survey_coverage(survey, model), span);
    if (awaited != NULL) {
        proposal->remedy = MB_REMEDY_WAIT;
        proposal->why = g_strdup_printf("nothing is proposed for a batch that waits because %s; a "
                                        "run takes it up once that is built",
                                        awaited);
    } else if (model->conditions->len > 0 && proposal->remedy == MB_REMEDY_REPAIR) {
        proposal->remedy = MB_REMEDY_STOP_WAITING;
        proposal->why = g_strdup("any run builds it once it is ready. This builds it now, from "
                                 "what is there; `mbplan record --status accepted` gives it up");
    }
}

static void propose_for_gap(MbGaps *gaps, const MbSurvey *survey, const MbModel *model,
                            const MbBatchSpan *span)
{
    MbProposal proposal = {{model, span->window, 0},
                           mb_shrink_remedy(model, mb_batch_span_loss(span)),
                           .upstream = unsurveyed_upstream(survey, span->cause)};
    const char *held_by_test = mb_survey_held_by_test(survey, model);
    /* It is stale only through a parent, whose repair may yet change what is at risk. */
    bool is_inherited = span->cause != NULL && span->cause->stale_from != NULL;
    if (span->state == MB_STATE_TEST_FAILED) {
        proposal.remedy = MB_REMEDY_TEST;
    } else if (held_by_test != NULL) {
        proposal.remedy = MB_REMEDY_WAIT;
        proposal.why = g_strdup(held_by_test);
    } else if (mb_span_outlasts_repair(span->cause) && model->dbt != NULL &&
               !has_cure_in_direct(survey, model, span->cause)) {
        give_up_repairing(&proposal);
    } else if (proposal.remedy != MB_REMEDY_REPAIR &&
               (is_inherited || awaits_parent(survey, model, span))) {
        return;
    } else if (span->state == MB_STATE_DIFFERS) {
        wait_for_decision(survey, &proposal);
    } else if (span->state == MB_STATE_WAITING) {
        propose_for_wait(survey, &proposal, span);
    }
    choose_how(survey, &proposal, span);
    add_vars(survey, &proposal);
    propose(gaps, proposal, span->at_risk);
}

/* Proposes for the parts of the gap that are not held, and says why the others are. */
static void propose_around_holds(MbGaps *gaps, const MbSurvey *survey, const MbModel *model,
                                 MbBatchSpan rest)
{
    const GArray *held = mb_survey_coverage(survey, model)->held;
    for (guint i = 0; held != NULL && i < held->len; i++) {
        const MbSpan *hold = &g_array_index(held, MbSpan, i);
        MbWindow both = mb_window_intersect(hold->window, rest.window);
        if (mb_window_is_empty(both)) {
            continue;
        }
        MbBatchSpan before = rest;
        before.window.end = both.start;
        if (!mb_window_is_empty(before.window)) {
            propose_for_gap(gaps, survey, model, &before);
        }
        propose(gaps, (MbProposal){{model, both, 0}, MB_REMEDY_WAIT, .why = g_strdup(hold->note)},
                NULL);
        rest.window.start = both.end;
    }
    if (!mb_window_is_empty(rest.window)) {
        propose_for_gap(gaps, survey, model, &rest);
    }
}

void mb_proposals_add(MbGaps *gaps, const MbSurvey *survey, const MbModel *model,
                      const GArray *spans)
{
    if (propose_for_whole(gaps, survey, model, spans)) {
        return;
    }
    mb_foreach (const MbBatchSpan, span, spans) {
        if (span->is_gap && (span->cause == NULL || !span->cause->awaits_decision)) {
            propose_around_holds(gaps, survey, model, *span);
        }
    }
}
