/* The report as Prometheus metrics. Every model has every series, with 0 where all is well, so that
 * an absent series means an absent report. */
#include "mbplan/report/nightly.h"

#include "mbplan/base/text.h"
#include "mbplan/plan/gaps/basis.h"

#include <string.h>

static const MbState gap_states[] = {MB_STATE_MISSING, MB_STATE_FAILED,      MB_STATE_PARTIAL,
                                     MB_STATE_LATE,    MB_STATE_STALE,       MB_STATE_DRIFTED,
                                     MB_STATE_EMPTY,   MB_STATE_SHRUNK,      MB_STATE_OUTDATED,
                                     MB_STATE_DIFFERS, MB_STATE_TEST_FAILED, MB_STATE_WAITING};

enum {
    GAPS,
    NEW_GAPS,
    OLDEST_GAP,
    NOTICES,
    ENDED,
    COMPARED,
    OLDEST_COMPARISON,
    LATEST_COMPARISON,
    WAITING,
    AUDIT_WARNINGS,
    LOW_VOLUME,
    MODEL_METRICS
};

static const struct {
    const char *name, *help;
} model_metrics[MODEL_METRICS] = {
    [GAPS] = {"gaps", "Runs of adjacent batches that need attention."},
    [NEW_GAPS] = {"new_gaps", "Gaps that the last report did not have."},
    [OLDEST_GAP] = {"oldest_gap_age_seconds", "Time since the start of the oldest gap."},
    [NOTICES] = {"notices", "Findings that are not gaps."},
    [ENDED] = {"ended_batches", "Batches that have ended, and are not frozen."},
    [COMPARED] = {"compared_batches", "Those of them that a diff has compared with a rebuild."},
    [OLDEST_COMPARISON] = {"oldest_comparison_timestamp_seconds",
                           "When the batch that has waited longest was compared; 0 if none was."},
    [LATEST_COMPARISON] = {"latest_comparison_timestamp_seconds",
                           "When a batch was last compared; 0 if none was."},
    [WAITING] = {"waiting_batches",
                 "Batches that have ended and are waiting, but are no gaps yet."},
    [AUDIT_WARNINGS] = {"audit_warning_batches", "Batches of which an audit has warned."},
    [LOW_VOLUME] = {"low_volume_batches", "Batches with far fewer rows than others like them."},
};

typedef struct {
    int64_t values[MODEL_METRICS];
    int64_t batches[G_N_ELEMENTS(gap_states)];
} Figures;

static void put_heading(FILE *file, const char *name, const char *help)
{
    fprintf(file, "# HELP mbplan_%s %s\n# TYPE mbplan_%s gauge\n", name, help, name);
}

static void put_label(FILE *file, char before, const char *name, const char *value)
{
    g_autofree char *line = mb_text_one_line(value);
    g_autoptr(GString) text = g_string_new(line);
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    fprintf(file, "%c%s=\"%s\"", before, name, text->str);
}

/* `model` and `kind` may be NULL. */
static void put_sample(FILE *file, const MbReport *report, const char *name, const MbModel *model,
                       const char *kind, int64_t value)
{
    fprintf(file, "mbplan_%s", name);
    put_label(file, '{', "target", report->survey->project->target.name);
    if (model != NULL) {
        put_label(file, ',', "model", model->name);
    }
    if (kind != NULL) {
        put_label(file, ',', "kind", kind);
    }
    fprintf(file, "} %" G_GINT64_FORMAT "\n", value);
}

static void add_compared(Figures *figures, MbCompared compared)
{
    figures->values[ENDED] = compared.batches;
    figures->values[COMPARED] = compared.compared;
    if (compared.compared > 0) {
        figures->values[OLDEST_COMPARISON] = compared.oldest / MB_SECOND;
        figures->values[LATEST_COMPARISON] = compared.latest / MB_SECOND;
    }
}

/* By MbModel.index. */
static Figures *add_up(const MbReport *report)
{
    Figures *all = g_new0(Figures, report->survey->project->models->len);
    for (guint i = 0; i < report->gaps->gaps->len; i++) {
        const MbGap *gap = mb_report_gap(report, i);
        Figures *figures = &all[gap->model->index];
        int64_t age = (report->survey->now - gap->window.start) / MB_SECOND;
        figures->values[GAPS]++;
        figures->values[NEW_GAPS] += mb_report_age(report, i)->is_new;
        figures->values[OLDEST_GAP] = MAX(figures->values[OLDEST_GAP], age);
        for (size_t j = 0; j < G_N_ELEMENTS(gap_states); j++) {
            figures->batches[j] +=
                strcmp(gap->kind, mb_state_name(gap_states[j])) == 0 ? gap->batches : 0;
        }
    }
    mb_foreach (const MbGap, notice, report->gaps->notices) {
        int64_t *values = all[notice->model->index].values;
        values[NOTICES]++;
        values[AUDIT_WARNINGS] += g_str_equal(notice->kind, MB_NOTICE_AUDIT) ? notice->batches : 0;
        values[LOW_VOLUME] += g_str_equal(notice->kind, MB_NOTICE_LOW_VOLUME) ? notice->batches : 0;
    }
    mb_foreach_ptr (const MbModel, model, report->survey->models) {
        all[model->index].values[WAITING] = mb_count_waiting(report->survey, model);
        add_compared(&all[model->index], mb_survey_compared(report->survey, model));
    }
    return all;
}

static void put_incidents(FILE *file, const MbReport *report)
{
    int64_t fresh = 0;
    mb_foreach (const MbIncident, incident, report->incidents->list) {
        fresh += incident->is_new;
    }
    put_heading(file, "incidents", "Groups of gaps that share a cause or a time.");
    put_sample(file, report, "incidents", NULL, NULL, report->incidents->list->len);
    put_heading(file, "new_incidents", "Incidents with a gap that the last report did not have.");
    put_sample(file, report, "new_incidents", NULL, NULL, fresh);
}

void mb_nightly_print_prometheus(const MbPage *page, const MbNightly *nightly)
{
    const MbReport *report = nightly->report;
    const GPtrArray *models = report->survey->models;
    g_autofree Figures *all = add_up(report);
    FILE *file = page->file;

    put_heading(file, "report_timestamp_seconds", "When this report was made.");
    put_sample(file, report, "report_timestamp_seconds", NULL, NULL,
               report->survey->now / MB_SECOND);
    if (mb_report_tried_verify(report)) {
        put_heading(file, "verify_success",
                    "Whether --verify and --diff could look at every model.");
        put_sample(file, report, "verify_success", NULL, NULL, !mb_report_verify_failed(report));
    }
    for (int metric = 0; metric < MODEL_METRICS; metric++) {
        put_heading(file, model_metrics[metric].name, model_metrics[metric].help);
        mb_foreach_ptr (const MbModel, model, models) {
            put_sample(file, report, model_metrics[metric].name, model, NULL,
                       all[model->index].values[metric]);
        }
    }
    put_heading(file, "gap_batches", "Batches that need attention, by state.");
    mb_foreach_ptr (const MbModel, model, models) {
        for (size_t j = 0; j < G_N_ELEMENTS(gap_states); j++) {
            put_sample(file, report, "gap_batches", model, mb_state_name(gap_states[j]),
                       all[model->index].batches[j]);
        }
    }
    put_incidents(file, report);
}
