#include "mbplan/report/load/nightly.h"

#include "mbplan/ledger/facts.h"
#include "mbplan/plan/gaps/advice.h"
#include "mbplan/plan/load/low_volume.h"
#include "mbplan/plan/load/survey.h"
#include "mbplan/report/gaps.h"
#include "mbplan/run/builders.h"
#include "mbplan/warehouse/registry.h"

enum {
    OLDEST_TIMED_BATCH = 1000
};

/* A model's memo is {"at": TIME, "gaps": [[START, END, FIRST_REPORTED], ...]}, in microseconds. */
static MbMemoName memo_name(const MbReport *report, const MbModel *model)
{
    return (MbMemoName){report->survey->project->target.name, "report", model->name};
}

static MbTime as_time(const json_t *number)
{
    return CLAMP(json_integer_value(number), MB_TIME_MIN, MB_TIME_MAX);
}

static GArray *unpack_memo(const json_t *memo)
{
    GArray *reported = g_array_new(FALSE, FALSE, sizeof(MbReported));
    size_t index = 0;
    const json_t *gap = NULL;
    json_array_foreach (json_object_get(memo, "gaps"), index, gap) {
        MbReported item = {{as_time(json_array_get(gap, 0)), as_time(json_array_get(gap, 1))},
                           as_time(json_array_get(gap, 2))};
        g_array_append_val(reported, item);
    }
    g_array_sort(reported, mb_compare_first_member);
    return reported;
}

static json_t *pack_memo(const GArray *reported, MbTime now)
{
    json_t *gaps = json_array();
    mb_foreach (const MbReported, item, reported) {
        json_array_append_new(gaps, json_pack("[I,I,I]", (json_int_t)item->window.start,
                                              (json_int_t)item->window.end,
                                              (json_int_t)item->first_reported));
    }
    return json_pack("{s:I, s:o}", "at", (json_int_t)now, "gaps", gaps);
}

/* The model's gaps are the next in the list that have no age yet. */
static bool compare_with_last(MbReport *report, MbLedger *ledger, const MbModel *model,
                              GError **error)
{
    MbTime now = report->survey->now;
    json_auto_t *memo = NULL;
    if (!mb_ledger_memo(ledger, memo_name(report, model), &memo, error)) {
        return false;
    }
    MbTime reported_at = memo != NULL ? as_time(json_object_get(memo, "at")) : MB_TIME_MIN;
    g_autoptr(GArray) before = unpack_memo(memo);
    g_autoptr(GArray) today = g_array_new(FALSE, FALSE, sizeof(MbReported));
    report->previous = MAX(report->previous, reported_at);
    MbSlice gaps = mb_slice_at(report->gaps->gaps, report->ages->len, model);
    for (guint i = gaps.first; i < gaps.end; i++) {
        MbWindow window = mb_report_gap(report, i)->window;
        MbGapAge age = mb_news_age(before, window, now);
        g_array_append_val(report->ages, age);
        g_array_append_vals(today, &(MbReported){window, age.first_reported}, 1);
    }
    mb_news_repaired(report->survey, model, before, reported_at, report->repaired, today);
    g_ptr_array_add(report->memos, pack_memo(today, now));
    return true;
}

static void add_estimates(MbReport *report, const MbModel *model, MbSlice backfills, int64_t each)
{
    const MbTarget *target = &report->survey->project->target;
    const MbBuilder *builder = mb_builder_of(model);
    bool side_by_side =
        model->concurrent_batches && !builder->takes_ranges &&
        (!builder->uses_connection || mb_warehouse_writes_in_parallel(target->type));
    int64_t workers = side_by_side ? target->threads : 1;
    for (guint i = backfills.first; i < backfills.end; i++) {
        int64_t batches = g_array_index(report->gaps->backfills, MbProposal, i).batches.count;
        int64_t rounds = (batches + workers - 1) / workers;
        int64_t estimate =
            each == MB_UNKNOWN || each > INT64_MAX / rounds ? MB_UNKNOWN : each * rounds;
        g_array_append_val(report->estimates, estimate);
    }
}

/* Adds advice and estimates. Older attempts are read only if no recent one gives a duration. */
static bool learn_from_attempts(MbReport *report, MbLedger *ledger, const MbModel *model,
                                GError **error)
{
    MbSeries series = mb_series(report->survey->project, model);
    MbTime now = report->survey->now;
    g_autoptr(GPtrArray) recent =
        mb_ledger_entries(ledger, series, mb_advice_window(model, now), error);
    if (recent == NULL) {
        return false;
    }
    MbAdvice advice = {model, mb_advice_on_lookback(model, recent, now)};
    if (advice.text != NULL) {
        g_array_append_val(report->advice, advice);
    }
    int64_t each = mb_news_usual_duration(model, recent);
    MbSlice backfills = mb_slice_at(report->gaps->backfills, report->estimates->len, model);
    if (each == MB_UNKNOWN && backfills.first < backfills.end) {
        MbWindow older = {mb_grid_step(&model->grid, now, -OLDEST_TIMED_BATCH), MB_TIME_MAX};
        g_autoptr(GPtrArray) entries = mb_ledger_entries(ledger, series, older, error);
        if (entries == NULL) {
            return false;
        }
        each = mb_news_usual_duration(model, entries);
    }
    add_estimates(report, model, backfills, each);
    return true;
}

static bool read_models(MbReport *report, MbLedger *ledger, GError **error)
{
    mb_foreach_ptr (const MbModel, model, report->survey->models) {
        if (!compare_with_last(report, ledger, model, error) ||
            !learn_from_attempts(report, ledger, model, error)) {
            return false;
        }
    }
    mb_report_find_incidents(report);
    return true;
}

static void clear_advice(void *advice)
{
    g_free(((MbAdvice *)advice)->text);
}

MbReport *mb_report_gather(MbLedger *ledger, const MbProject *project, GPtrArray *models,
                           MbTime now, GError **error)
{
    g_autoptr(MbReport) report = g_new(MbReport, 1);
    *report = (MbReport){
        .survey = mb_survey_read(ledger, project, models, now, error),
        .ages = g_array_new(FALSE, FALSE, sizeof(MbGapAge)),
        .estimates = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .repaired = g_array_new(FALSE, FALSE, sizeof(MbBatches)),
        .advice = mb_array_new(sizeof(MbAdvice), clear_advice),
        .previous = MB_TIME_MIN,
        .memos = g_ptr_array_new_with_free_func((GDestroyNotify)json_delete),
    };
    report->gaps = report->survey != NULL && mb_survey_read_volumes(report->survey, ledger, error)
                       ? mb_gaps_find(report->survey, (MbRange){0}, error)
                       : NULL;
    bool read = report->gaps != NULL && mb_ledger_begin(ledger, error) &&
                mb_ledger_end(ledger, read_models(report, ledger, error), error);
    return read ? g_steal_pointer(&report) : NULL;
}

void mb_report_free(MbReport *report)
{
    g_clear_pointer(&report->incidents, mb_incidents_free);
    g_clear_pointer(&report->gaps, mb_gaps_free);
    g_clear_pointer(&report->survey, mb_survey_free);
    g_array_unref(report->ages);
    g_array_unref(report->estimates);
    g_array_unref(report->repaired);
    g_array_unref(report->advice);
    g_ptr_array_unref(report->memos);
    g_free(report);
}

bool mb_report_remember(const MbReport *report, MbLedger *ledger, GError **error)
{
    if (!mb_ledger_begin(ledger, error)) {
        return false;
    }
    const MbSurvey *survey = report->survey;
    bool ok = true;
    for (guint i = 0; ok && i < survey->models->len; i++) {
        ok = mb_ledger_set_memo(ledger, memo_name(report, survey->models->pdata[i]),
                                report->memos->pdata[i], survey->now, error);
    }
    return mb_ledger_end(ledger, ok, error);
}
