/* on_schema_change: what to do when a model's columns are no longer its table's. */
#include "parts.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/dialect/write/alter.h"
#include "mbplan/dialect/write/widen.h"

/* The engine would convert the rows that are kept by its session's zone, which can move them into
 * other batches. */
bool mb_columns_check_time_type(const MbBuild *build, GError **error)
{
    const char *event_time = build->model->table.event_time;
    g_auto(MbColumnChanges) changes = mb_sql_column_changes(&build->sql);
    const MbColumn *retyped = mb_columns_find(changes.retyped, event_time);
    return retyped == NULL ||
           mb_fail(error, MB_ERROR_REFUSED,
                   "its event time %s is now a %s, and converting the table's rows could move them "
                   "to other batches; cast it back in the model, or alter the table by hand",
                   event_time, retyped->type);
}

/* As under dbt, whatever on_schema_change is. A role may write a table that it may not alter, and
 * the values may fit all the same, so a refusal stops nothing. */
bool mb_columns_widen(MbWorker *worker, const MbBuild *build, GError **error)
{
    const MbModel *model = build->model;
    const GArray *columns = g_hash_table_lookup(build->sql.known_columns, model->table.key);
    g_autoptr(GPtrArray) statements =
        mb_sql_widen(build->sql.dialect, &model->table.relation, columns, build->output);
    g_autoptr(GError) failure = NULL;
    if (statements->len == 0) {
        return true;
    }
    if (mb_warehouse_run(worker->warehouse, mb_model_timeout(model), statements, &failure)) {
        mb_log(MB_LOG_NOTICE, "%s: widened the table's text columns to the model's", model->name);
        return true;
    }
    g_prefix_error(&failure, "cannot widen the table's text columns to the model's: ");
    if (failure->code != MB_ERROR_WAREHOUSE) {
        return mb_fail_with(error, &failure);
    }
    mb_log(MB_LOG_WARNING, "%s: %s", model->name, failure->message);
    return true;
}

bool mb_columns_reconcile(MbWorker *worker, const MbBuild *build, bool *altered, GError **error)
{
    const MbModel *model = build->model;
    g_auto(MbColumnChanges) changes = mb_sql_column_changes(&build->sql);
    if (model->on_schema_change == MB_SCHEMA_IGNORE ||
        model->on_schema_change == MB_SCHEMA_APPEND_NEW_COLUMNS) {
        g_array_set_size(changes.removed, 0);
        g_array_set_size(changes.retyped, 0);
    }
    g_autofree char *what = mb_column_changes_describe(&changes);
    *altered = false;
    if (what[0] == '\0') {
        return true;
    }
    if (model->on_schema_change == MB_SCHEMA_IGNORE) {
        mb_log(MB_LOG_NOTICE,
               "%s: columns that the table lacks are left out (%s); on_schema_change: "
               "append_new_columns would add them",
               model->name, what);
        return true;
    }
    if (model->on_schema_change == MB_SCHEMA_FAIL) {
        return mb_fail(error, MB_ERROR_REFUSED,
                       "its columns are not the table's (%s), and on_schema_change is fail; alter "
                       "the table, change that setting, or run with --full-refresh",
                       what);
    }
    if (changes.retyped->len > 0 && !mb_columns_check_time_type(build, error)) {
        return false;
    }
    g_autoptr(GPtrArray) statements = mb_sql_alter(&build->sql, &changes);
    if (!mb_warehouse_run(worker->warehouse, mb_model_timeout(model), statements, error)) {
        g_prefix_error(error, "cannot change the table's columns (%s): ", what);
        return false;
    }
    mb_log(MB_LOG_NOTICE, "%s: changed the table's columns to the model's (%s)", model->name, what);
    *altered = true;
    return true;
}

/* Under `ignore` dbt fails on such a column, so a classic model needs a full refresh. Under
 * append_new_columns it leaves it in the table: where it replaces whole batches it empties that
 * too, but a merge or a classic model keeps the old values. */
bool mb_columns_has_retired(const MbBuild *build)
{
    const MbModel *model = build->model;
    g_auto(MbColumnChanges) changes = mb_sql_column_changes(&build->sql);
    bool keeps_values = model->on_schema_change == MB_SCHEMA_APPEND_NEW_COLUMNS &&
                        (mb_model_is_classic(model) || mb_model_only_merges(model));
    return changes.removed->len > 0 &&
           (keeps_values ||
            (model->on_schema_change == MB_SCHEMA_IGNORE && mb_model_is_classic(model)));
}

bool mb_columns_check_unchanged(const MbBuild *build, GError **error)
{
    const MbModel *model = build->model;
    g_auto(MbColumnChanges) changes = mb_sql_column_changes(&build->sql);
    if (model->on_schema_change == MB_SCHEMA_IGNORE) {
        g_array_set_size(changes.added, 0);
        g_array_set_size(changes.retyped, 0);
    }
    if (model->on_schema_change == MB_SCHEMA_APPEND_NEW_COLUMNS) {
        g_array_set_size(changes.removed, 0);
    }
    g_autofree char *what = mb_column_changes_describe(&changes);
    return what[0] == '\0' ||
           mb_fail(
               error, MB_ERROR_REFUSED,
               "--direct refuses it: its columns are not the table's (%s), and only dbt changes "
               "those; have dbt run it first",
               what);
}
