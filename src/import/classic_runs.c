/* A classic incremental model's rows that came after dbt's last run are no difference yet. That run
 * may have been one of plain dbt, which nobody has imported. */
#include "mbplan/import/import.h"

#include "mbplan/base/array.h"
#include "mbplan/base/log.h"
#include "mbplan/dbt/artifacts/files.h"
#include "mbplan/dbt/artifacts/outcomes.h"
#include "mbplan/ledger/facts.h"

static bool pass_over(const MbModel *model, MbEntry *entry, void *context, GError **error)
{
    (void)model, (void)entry, (void)context, (void)error;
    return true;
}

static bool keep_start(const MbDbtStart *start, void *starts, GError **error)
{
    (void)error;
    g_array_append_vals(starts, start, mb_model_may_be_watched(start->model));
    return true;
}

static GArray *read_starts(const MbProject *project)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(MbDbtStart));
    g_autofree char *path = g_build_filename(project->dbt->target_path, "run_results.json", NULL);
    FILE *in = fopen(path, "re");
    if (in == NULL) {
        return starts;
    }
    MbDbtListener listener = {project, pass_over, .context = starts, .started = keep_start};
    g_autoptr(GError) error = NULL;
    if (!mb_dbt_read_results(&listener, in, path, &(bool){false}, &error)) {
        mb_log(MB_LOG_DEBUG, "%s", error->message);
    }
    fclose(in);
    return starts;
}

static bool record_newer(MbLedger *ledger, const MbProject *project, const GArray *starts,
                         GError **error)
{
    bool ok = true;
    mb_foreach (const MbDbtStart, start, starts) {
        MbSeries series = {project->target.name, start->model->name};
        MbJob last;
        ok = ok && mb_ledger_job(ledger, series, &last, error) &&
             (start->at <= last.at ||
              mb_dbt_record_job(ledger, project->target.name, start, MB_STARTED_BY_USER, error));
    }
    return ok;
}

bool mb_import_classic_runs(MbLedger *ledger, const MbProject *project, GError **error)
{
    bool has_classics = false;
    mb_foreach_ptr (const MbModel, model, project->models) {
        has_classics |= mb_model_is_classic(model);
    }
    g_autoptr(GArray) starts = has_classics ? read_starts(project) : NULL;
    return starts == NULL || starts->len == 0 ||
           (mb_ledger_begin(ledger, error) &&
            mb_ledger_end(ledger, record_newer(ledger, project, starts, error), error));
}
