#include "mbplan/plan/basis.h"

static bool has_accepted(const MbCoverage *coverage)
{
    mb_foreach (const MbSpan, span, coverage->spans) {
        if (span->state == MB_STATE_ACCEPTED) {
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
        if (notice->model != last && !g_str_equal(notice->kind, mb_state_name(MB_STATE_EMPTY))) {
            last = notice->model;
            count++;
        }
    }
    return count;
}

MbBasis mb_basis_of(const MbSurvey *survey, const MbGaps *gaps)
{
    MbBasis basis = {.checked_at = MB_TIME_MAX, .in_doubt = count_in_doubt(gaps->notices)};
    mb_foreach_ptr (const MbModel, model, survey->models) {
        const MbCoverage *coverage = mb_survey_coverage(survey, model);
        MbChecked checked = coverage->checked;
        if (checked.by != MB_CHECKED_BY_LEDGER) {
            basis.counted++;
            basis.checksummed += checked.by == MB_CHECKED_BY_CHECKSUMS;
            basis.in_part += checked.is_partial;
            basis.checked_at = MIN(basis.checked_at, checked.at);
        }
        basis.reading_whole += model->reads_whole_table;
        basis.reading_copy += reads_copy(model);
        basis.accepted += has_accepted(coverage);
        basis.frozen += model->frozen_before > model->begin;
    }
    return basis;
}
