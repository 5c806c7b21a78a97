#include "notices.h"

#include "mbplan/base/definition.h"
#include "mbplan/judge/strays.h"
#include "mbplan/plan/range.h"

typedef struct {
    GArray *list;
    const MbModel *model;
    const MbCoverage *coverage;
    MbWindow within;
    MbTime now;
} Notices;

/* Takes over `detail`. */
static void add(const Notices *notices, const char *kind, MbWindow window, char *detail,
                MbTime since)
{
    const MbModel *model = notices->model;
    window = mb_window_intersect(window, notices->within);
    if (mb_window_is_empty(window)) {
        g_free(detail);
        return;
    }
    mb_gap_list_add(notices->list, (MbGap){model, mb_grid_widen(&model->grid, window), .kind = kind,
                                           .detail = detail, .since = since});
}

static void add_empty(const Notices *notices, const GArray *spans)
{
    mb_foreach (const MbBatchSpan, span, spans) {
        if (!span->is_gap && span->state == MB_STATE_EMPTY && !span->is_day_off) {
            mb_gap_list_add(notices->list, mb_gap_of(notices->model, notices->coverage, span));
        }
    }
}

/* Adds a `shrunk` notice where an input has lost rows. A gap with deleted rows gets none, because
 * its proposal already says so. */
static void add_shrunk(const Notices *notices, const GArray *spans)
{
    mb_foreach (const MbBatchSpan, span, spans) {
        MbLoss loss = mb_batch_span_loss(span);
        if (mb_loss_is_of_input(loss) && (!span->is_gap || loss.kind != MB_LOSS_DELETED)) {
            const char *note = span->at_risk->loss_note;
            add(notices, "shrunk", span->window,
                g_strdup(note != NULL ? note : "an input has lost rows"), MB_TIME_MAX);
        }
    }
}

static void add_outdated(const Notices *notices, const GArray *spans)
{
    mb_foreach (const MbBatchSpan, span, spans) {
        if (mb_batch_span_is_outdated(span) &&
            !(span->is_gap && span->state == MB_STATE_OUTDATED)) {
            bool can_rebuild =
                mb_shrink_remedy(notices->model, mb_batch_span_loss(span)) == MB_REMEDY_REPAIR;
            g_autofree char *changes =
                mb_definition_changes(span->outdated->definition, notices->model->definition);
            add(notices, "outdated", span->window,
                g_strdup_printf("%s; %s", changes,
                                can_rebuild ? "backfill --outdated rebuilds them"
                                            : "an input has lost rows since, and record --status "
                                              "current lets them stay"),
                MB_TIME_MAX);
        }
    }
}

static void add_strays(const Notices *notices)
{
    mb_foreach (const MbSpan, span, notices->coverage->spans) {
        if (span->has_odd_strays) {
            add(notices, "stray_rows", span->window, mb_strays_explain(notices->model),
                MB_TIME_MAX);
        }
    }
}

static void add_unstable(const Notices *notices)
{
    mb_foreach (const MbSpan, span, notices->coverage->spans) {
        if (mb_span_is_unstable(span)) {
            add(notices, "unstable", span->window, g_strdup(span->note), MB_TIME_MAX);
        }
    }
}

/* Once the audits are taken out of the model, nobody wants to hear of them. */
static void add_audit_warnings(const Notices *notices)
{
    mb_foreach (const MbSpan, span, notices->coverage->spans) {
        if (span->audit_note != NULL && notices->model->audits->len > 0) {
            add(notices, MB_NOTICE_AUDIT, span->window, g_strdup(span->audit_note), MB_TIME_MAX);
        }
    }
}

static void add_stored(const Notices *notices)
{
    mb_foreach (const MbNotice, notice, notices->coverage->notices) {
        bool is_over = g_str_equal(notice->kind, MB_NOTICE_RECREATED) &&
                       notices->now - notice->at >= MB_RECREATED_SHOWN_FOR;
        if (!is_over && !g_str_equal(notice->kind, MB_NOTICE_POST_HOOK)) {
            add(notices, notice->kind, notice->window, g_strdup(notice->detail), notice->at);
        }
    }
}

/* From the first batch that was built to the last. */
static MbWindow built_time(const MbCoverage *coverage)
{
    MbWindow built = {0};
    mb_foreach (const MbSpan, span, coverage->spans) {
        bool was_built = span->state != MB_STATE_MISSING && span->state != MB_STATE_FAILED &&
                         span->state != MB_STATE_WAITING;
        built = was_built ? mb_window_hull(built, span->window) : built;
    }
    return built;
}

/* Before a rolling `begin` no batch is expected, but the table still holds them, with their holes.
 */
static void add_aged_out(const Notices *notices)
{
    const MbModel *model = notices->model;
    MbWindow before_begin = mb_window_intersect(built_time(notices->coverage),
                                                (MbWindow){model->frozen_before, model->begin});
    g_autoptr(GArray) spans = mb_batch_spans(model, notices->coverage, before_begin, notices->now);
    mb_foreach (const MbBatchSpan, span, spans) {
        if (mb_state_is_worse(span->state, MB_STATE_OUTDATED)) {
            add(notices, "aged_out", span->window,
                g_strdup_printf("%s when `begin` moved past it; a range can still build it",
                                mb_state_name(span->state)),
                MB_TIME_MAX);
        }
    }
}

void mb_notices_add(GArray *list, const MbSurvey *survey, const MbModel *model, const GArray *spans,
                    MbWindow asked)
{
    Notices notices = {list, model, mb_survey_coverage(survey, model), asked, survey->now};
    if (model->begin_rolls) {
        add_aged_out(&notices);
    }
    notices.within = mb_window_intersect(asked, mb_model_writable(model, survey->now));
    add_empty(&notices, spans);
    add_shrunk(&notices, spans);
    add_outdated(&notices, spans);
    add_strays(&notices);
    add_unstable(&notices);
    add_audit_warnings(&notices);
    add_stored(&notices);
}
