#include "mbplan/plan/gaps/basis.h"

#include "mbplan/plan/range.h"

static bool differs_within_reach(const MbModel *model, const MbCoverage *coverage, MbTime now)
{
    MbWindow in_reach = mb_model_in_reach(model, now);
    mb_foreach (const MbSpan, span, coverage->spans) {
        if (span->state == MB_STATE_DIFFERS && mb_window_overlaps(span->window, in_reach)) {
            return true;
        }
    }
    return false;
}

static bool reads_copy(const MbModel *model)
{
    bool reads = false;
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        reads |= input->table->may_lag;
    }
    return reads;
}

static int64_t count_in_doubt(const GArray *notices)
{
    int64_t count = 0;
    const MbModel *last = NULL;
    mb_foreach (const MbGap, notice, notices) {
        if (notice->model != last && !g_str_equal(notice->kind, mb_state_name(MB_STATE_EMPTY)) &&
            !g_str_equal(notice->kind, MB_NOTICE_LOAD_STAMP)) {
            last = notice->model;
            count++;
        }
    }
    return count;
}

static void add_compared(MbBasis *basis, const MbModel *model, MbCompared compared)
{
    basis->compared.batches += compared.batches;
    basis->compared.compared += compared.compared;
    basis->compared.oldest = MIN(basis->compared.oldest, compared.oldest);
    basis->compared.latest = MAX(basis->compared.latest, compared.latest);
    basis->ignoring += compared.compared > 0 && model->diff_ignore[0] != NULL;
    basis->reading_whole +=
        model->reads_whole_table && compared.compared < MAX(compared.batches, 1);
}

int64_t mb_count_waiting(const MbSurvey *survey, const MbModel *model)
{
    const MbCoverage *coverage = mb_survey_coverage(survey, model);
    if (!mb_spans_have(coverage->spans, MB_STATE_WAITING)) {
        return 0;
    }
    MbWindow ended = mb_window_intersect(mb_model_ended(model, survey->now),
                                         mb_model_writable(model, survey->now));
    g_autoptr(GArray) spans = mb_batch_spans(model, coverage, ended, survey->now);
    int64_t count = 0;
    mb_foreach (const MbBatchSpan, span, spans) {
        if (span->state == MB_STATE_WAITING && !span->is_gap) {
            count += mb_grid_count(&model->grid, span->window);
        }
    }
    return count;
}

MbBasis mb_basis_of(const MbSurvey *survey, const MbGaps *gaps)
{
    MbBasis basis = {.checked_at = MB_TIME_MAX,
                     .compared = {0, 0, MB_TIME_MAX, MB_TIME_MIN},
                     .in_doubt = count_in_doubt(gaps->notices)};
    mb_foreach_ptr (const MbModel, model, survey->models) {
        const MbCoverage *coverage = mb_survey_coverage(survey, model);
        MbChecked checked = coverage->checked;
        if (checked.by != MB_CHECKED_BY_LEDGER) {
            basis.counted++;
            basis.checksummed += checked.by == MB_CHECKED_BY_CHECKSUMS;
            basis.in_part += checked.is_partial;
            basis.checked_at = MIN(basis.checked_at, checked.at);
        }
        add_compared(&basis, model, mb_compared_of(model, coverage, survey->now));
        basis.differing += differs_within_reach(model, coverage, survey->now);
        basis.reading_copy += reads_copy(model);
        basis.reading_hidden += model->dbt != NULL && model->dbt->has_hidden_rows;
        basis.waiting += mb_count_waiting(survey, model) > 0;
        basis.accepted += mb_spans_have(coverage->spans, MB_STATE_ACCEPTED);
        basis.frozen += model->frozen_before > model->begin;
    }
    return basis;
}
