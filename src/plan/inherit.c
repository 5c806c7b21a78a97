#include "mbplan/plan/inherit.h"

#include "mbplan/plan/batch_spans.h"
#include "mbplan/plan/range.h"

static MbWindow stale_time(const MbCoverage *coverage)
{
    MbWindow stale = {0};
    mb_foreach (const MbSpan, span, coverage->spans) {
        stale = span->state == MB_STATE_STALE ? mb_window_hull(stale, span->window) : stale;
    }
    return stale;
}

static void add_marks(GArray *marks, const MbSurvey *survey, const MbModel *model,
                      const MbParent *parent)
{
    const MbCoverage *above = mb_survey_coverage(survey, parent->model);
    g_autoptr(GArray) spans = mb_batch_spans(parent->model, above, stale_time(above), survey->now);
    mb_foreach (const MbBatchSpan, span, spans) {
        if (span->state != MB_STATE_STALE || !span->is_gap) {
            continue;
        }
        g_autofree char *note = g_strdup_printf("it reads %s, which is stale", parent->model->name);
        const MbSpan *cause = span->cause;
        bool is_held =
            mb_shrink_remedy(parent->model, mb_batch_span_loss(span)) != MB_REMEDY_REPAIR;
        MbSpan mark = {
            .window = mb_model_fed_by(model, parent, span->window),
            .state = MB_STATE_STALE,
            .as_of = cause->as_of,
            .note = note,
            .stale_from = cause->stale_from != NULL ? cause->stale_from : parent->model->name,
            .awaits_decision = cause->awaits_decision || is_held,
        };
        mb_spans_fill(marks, &mark);
    }
}

void mb_inherit_staleness(MbSurvey *survey, const MbModel *model)
{
    MbCoverage *coverage = survey->coverages->pdata[model->index];
    g_autoptr(GArray) marks = mb_spans_new();
    mb_foreach (const MbParent, parent, model->parents) {
        if (parent->by_window) {
            add_marks(marks, survey, model, parent);
        }
    }
    mb_spans_mark(&coverage->spans, marks);
}
