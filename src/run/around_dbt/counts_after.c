#include "mbplan/run/around_dbt/counts_after.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"

struct MbCountsAfterDbt {
    GPtrArray *batches; /* By MbModel.index: an MbWindows, or NULL. */
    GHashTable *taken;  /* The MbModel that have been looked at. */
    bool is_empty;
};

static void free_windows(void *windows)
{
    if (windows != NULL) {
        mb_windows_free(windows);
    }
}

MbCountsAfterDbt *mb_counts_after_dbt_new(const MbProject *project)
{
    MbCountsAfterDbt *counts = g_new(MbCountsAfterDbt, 1);
    *counts = (MbCountsAfterDbt){g_ptr_array_new_with_free_func(free_windows),
                                 g_hash_table_new(NULL, NULL), true};
    g_ptr_array_set_size(counts->batches, (int)project->models->len);
    return counts;
}

void mb_counts_after_dbt_free(MbCountsAfterDbt *counts)
{
    g_ptr_array_unref(counts->batches);
    g_hash_table_unref(counts->taken);
    g_free(counts);
}

void mb_counts_after_dbt_add(MbCountsAfterDbt *counts, const MbModel *model, MbWindow batch)
{
    void **batches = &counts->batches->pdata[model->index];
    *batches = *batches != NULL ? *batches : mb_windows_new();
    mb_windows_add(*batches, batch);
    counts->is_empty = false;
}

const MbWindows *mb_counts_after_dbt_batches(const MbCountsAfterDbt *counts, const MbModel *model)
{
    return counts->batches->pdata[model->index];
}

static void warn(const char *subject, const GError *error)
{
    if (error != NULL && error->code != MB_ERROR_CANCELLED) {
        mb_log(MB_LOG_WARNING, "what dbt built%s%s was not counted: %s", subject ? " of " : "",
               subject ? subject : "", error->message);
    }
}

void mb_counts_after_dbt_take(const MbCountsAfterDbt *counts, const MbInspectOptions *options,
                              MbReader *reader)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) inspections =
        counts->is_empty ? NULL
                         : mb_verify_new_batches(
                               options, reader, (MbWindows *const *)counts->batches->pdata, &error);
    warn(NULL, error);
    for (guint i = 0; inspections != NULL && i < inspections->len; i++) {
        const MbInspection *inspection = &g_array_index(inspections, MbInspection, i);
        warn(inspection->model->name, inspection->error);
        if (inspection->error == NULL) {
            g_hash_table_add(counts->taken, (void *)inspection->model);
        }
    }
}

bool mb_counts_after_dbt_missed_audits(const MbCountsAfterDbt *counts, const MbModel *model)
{
    return model->audits->len > 0 && mb_counts_after_dbt_batches(counts, model) != NULL &&
           !g_hash_table_contains(counts->taken, model);
}

static void warn_of_findings(const MbModel *model, const MbWindows *built,
                             const MbCoverage *coverage)
{
    mb_foreach (const MbSpan, span, coverage->spans) {
        const char *note = span->state == MB_STATE_FAILED ? span->note : span->audit_note;
        if (note != NULL && mb_windows_overlap(built, span->window)) {
            mb_log(MB_LOG_WARNING, "%s %s: %s", model->name,
                   mb_grid_label(&model->grid, span->window.start).text, note);
        }
    }
}

void mb_counts_after_dbt_warn_of_audits(const MbCountsAfterDbt *counts,
                                        const MbInspectOptions *options)
{
    mb_foreach_ptr (const MbModel, model, options->project->models) {
        const MbWindows *built = mb_counts_after_dbt_batches(counts, model);
        g_autoptr(MbCoverage) coverage =
            built != NULL && model->audits->len > 0
                ? mb_ledger_coverage(options->ledger, mb_series(options->project, model), NULL)
                : NULL;
        if (mb_counts_after_dbt_missed_audits(counts, model)) {
            mb_log(MB_LOG_WARNING, "%s: its audits did not run; --verify runs them", model->name);
        } else if (coverage != NULL) {
            warn_of_findings(model, built, coverage);
        }
    }
}
