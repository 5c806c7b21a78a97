#include "mbplan/run/check/estimate.h"

#include "mbplan/base/error.h"
#include "mbplan/dialect/price.h"
#include "mbplan/verify/reader/driver.h"
#include "mbplan/verify/reader/questions.h"

static bool look_at_tables(MbReader *reader, const MbSqlModel *sql, const MbStep *step,
                           GError **error)
{
    mb_ask_inputs(reader, sql, error);
    if (!step->full_refresh) {
        mb_ask_lookup(reader, &sql->model->table, mb_model_lookup_timeout(sql->model),
                      sql->known_columns, NULL, error);
    }
    return mb_reader_send(reader) && mb_sql_check(sql, error);
}

/* Each statement is priced by itself, since each reads its unfiltered inputs anew. */
static bool price_batches(MbWarehouse *warehouse, const MbSqlModel *sql, const MbStep *step,
                          guint most, int64_t *bytes, GError **error)
{
    *bytes = 0;
    for (guint first = 0, next = 0; first < step->batches->len; first = next) {
        MbWindow window = {mb_step_batch(step, first)->window.start, 0};
        bool is_repair = false;
        do {
            window.end = mb_step_batch(step, next)->window.end;
            is_repair |= mb_step_batch(step, next)->is_repair;
            next++;
        } while (next < step->batches->len && next - first < most &&
                 mb_step_batch(step, next)->window.start == window.end);

        g_autoptr(GPtrArray) statements = mb_sql_priced(sql, window, is_repair);
        int64_t more = 0;
        if (!mb_warehouse_estimate(warehouse, mb_model_lookup_timeout(sql->model), statements,
                                   &more, error)) {
            return false;
        }
        *bytes += more;
    }
    return true;
}

static bool price_step(MbReader *reader, const MbStep *step, int coalesce, int64_t *bytes,
                       GError **error)
{
    const MbModel *model = step->model;
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    MbSqlModel sql = mb_sql_model(reader->dialect, model, known_columns);
    if (!look_at_tables(reader, &sql, step, error)) {
        return false;
    }
    g_autofree char *query = mb_sql_render(&sql, model->sql, mb_step_batch(step, 0)->window);
    g_autoptr(GArray) output =
        mb_warehouse_describe(reader->warehouse, mb_model_lookup_timeout(model), query, error);
    sql.output = output;
    guint most =
        model->sql->by_batch != NULL ? 1 : (guint)(coalesce > 0 ? coalesce : model->coalesce);
    return output != NULL && mb_sql_check(&sql, error) &&
           price_batches(reader->warehouse, &sql, step, most, bytes, error);
}

static void clear_estimate(void *estimate)
{
    g_clear_error(&((MbEstimate *)estimate)->error);
}

GArray *mb_estimate(const MbProject *project, const MbPlan *plan, int coalesce, GError **error)
{
    if (project->target.type != NULL && !mb_warehouse_estimates(project->target.type)) {
        mb_fail(error, MB_ERROR_INPUT,
                "--estimate needs BigQuery's dry run, and target %s is %s; leave it out to see "
                "the batches",
                project->target.name, project->target.type);
        return NULL;
    }
    g_autoptr(MbReader) reader = mb_project_driver_reader(project, true, NULL, error);
    if (reader == NULL) {
        return NULL;
    }
    g_autoptr(GArray) estimates = mb_array_new(sizeof(MbEstimate), clear_estimate);
    for (guint i = 0; i < plan->steps->len; i++) {
        MbEstimate estimate = {plan->steps->pdata[i], MB_UNKNOWN, NULL};
        int64_t bytes = 0;
        if (estimate.step->model->sql != NULL &&
            price_step(reader, estimate.step, coalesce, &bytes, &estimate.error)) {
            estimate.bytes = bytes;
        }
        if (mb_warehouse_is_down(reader->warehouse)) {
            g_propagate_error(error, estimate.error);
            return NULL;
        }
        g_array_append_val(estimates, estimate);
    }
    return g_steal_pointer(&estimates);
}
