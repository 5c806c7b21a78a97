/* What must hold before mbplan writes a table of dbt's. */
#include "parts.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/plan/commands/job_vars.h"
#include "run/builders/dbt/launch.h"

static bool refuse(const MbModel *model, const char *reason, GError **error)
{
    return mb_fail(error, MB_ERROR_REFUSED, "--direct refuses it: %s; %s", reason,
                   mb_model_is_classic(model) ? "dbt's full refresh can rebuild it whole"
                                              : "without --direct, dbt builds it");
}

bool mb_direct_record_refusal(MbSession *session, const MbModel *model, const char *reason,
                              GError **error)
{
    MbRefusal refusal = {reason, reason != NULL ? model->definition : NULL};
    return mb_journal_begin(session, error) &&
           mb_journal_end(session,
                          mb_ledger_set_refusal(session->ledger, mb_series(session->project, model),
                                                refusal, session->options->clock.now, error),
                          error);
}

bool mb_direct_check(const MbStep *step, GError **error)
{
    const MbModel *model = step->model;
    if (model->dbt->direct_refusal != NULL) {
        return refuse(model, model->dbt->direct_refusal, error);
    }
    if (model->full_refresh == MB_REFRESH_ALWAYS) {
        return refuse(model, "its config has full_refresh true", error);
    }
    return mb_check_no_vars_lack(step->lacking_vars, error);
}

static bool check_table_exists(const MbBuild *build, GError **error)
{
    g_autofree char *table = mb_relation_describe(&build->model->table.relation);
    g_autofree char *reason =
        g_strdup_printf("there is no table %s, and only dbt creates that", table);
    return build->table_exists || refuse(build->model, reason, error);
}

/* No regular run of dbt takes that column away, as one would add a new one. */
static bool check_no_column_left(MbSession *session, const MbBuild *build, GError **error)
{
    const char *reason = mb_columns_has_retired(build)
                             ? "its table has a column that its query no longer gives"
                             : NULL;
    return mb_direct_record_refusal(session, build->model, reason, error) &&
           (reason == NULL || refuse(build->model, reason, error));
}

bool mb_direct_prepare(MbWorker *worker, const MbStep *step, GError **error)
{
    MbBuild *build = mb_session_build(worker->session, step->model);
    if (!check_table_exists(build, error) || !mb_dbt_rebuild_between(worker, step, error) ||
        !mb_session_compile_again(worker, step, error) || !mb_direct_check(step, error) ||
        !mb_sql_builder_describe(worker, step, error)) {
        return false;
    }
    if (step->runs_tests) {
        mb_log(MB_LOG_NOTICE, "%s: its job runs its tests, and --direct does not",
               step->model->name);
    }
    return build->defect != NULL ||
           (check_no_column_left(worker->session, build, error) &&
            mb_columns_check_unchanged(build, error) && mb_columns_widen(worker, build, error) &&
            mb_journal_columns(worker->session, build, error));
}
