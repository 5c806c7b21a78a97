/* What must hold before mbplan writes a table of dbt's. */
#include "parts.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/plan/job_vars.h"
#include "run/builders/dbt/launch.h"

static bool refuse(const MbModel *model, const char *reason, GError **error)
{
    g_autoptr(GString) way_out = g_string_new("without --direct, dbt builds it");
    if (mb_model_is_classic(model)) {
        g_string_assign(way_out, "dbt can rebuild it whole: mbplan dbt run --full-refresh");
        mb_text_append_flag(way_out, "select", model->name);
    }
    return mb_fail(error, MB_ERROR_REFUSED, "--direct refuses it: %s; %s", reason, way_out->str);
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
           (mb_columns_check_unchanged(build, error) && mb_columns_widen(worker, build, error) &&
            mb_journal_columns(worker->session, build, error));
}
