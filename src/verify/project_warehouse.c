#include "mbplan/verify/project_warehouse.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

static bool check_target(const MbProject *project, GError **error)
{
    if (project->target.type == NULL && project->target.obstacle != NULL) {
        return mb_fail(error, MB_ERROR_INPUT, "%s", project->target.obstacle);
    }
    return project->target.type != NULL ||
           mb_fail(error, MB_ERROR_INPUT,
                   "the project has no warehouse to connect to; add one to mbplan.yml, as in "
                   "`targets: {dev: {type: sqlite, path: warehouse.db}}`");
}

const MbDialect *mb_project_dialect(const MbProject *project, GError **error)
{
    return check_target(project, error) ? mb_dialect_find(project->target.type, error) : NULL;
}

MbWarehouse *mb_project_warehouse(const MbProject *project, bool read_only, GCancellable *stop,
                                  GError **error)
{
    json_t *keys =
        check_target(project, error) ? mb_target_connection(&project->target, error) : NULL;
    if (keys == NULL) {
        return NULL;
    }
    MbConnOptions options = {
        .type = project->target.type,
        .keys = keys,
        .dir = project->dir,
        .read_only = read_only,
    };
    MbWarehouse *warehouse = mb_warehouse_new(&options, stop);
    json_decref(keys);
    return warehouse;
}

MbTimeout mb_model_timeout(const MbModel *model)
{
    return (MbTimeout){model->retries, model->batch_timeout};
}

/* A batch may take hours, but a catalog that is silent for a minute is in trouble. */
MbTimeout mb_model_lookup_timeout(const MbModel *model)
{
    int64_t limit = model->batch_timeout > 0 ? MIN(model->batch_timeout, MB_MINUTE) : MB_MINUTE;
    return (MbTimeout){model->retries, limit};
}

bool mb_site_lookup(MbWarehouse *warehouse, const MbModel *model, const MbTable *table,
                    MbKnownColumns *known_columns, MbLookup *lookup, GError **error)
{
    if (!mb_warehouse_lookup(warehouse, mb_model_lookup_timeout(model), &table->relation, lookup,
                             error)) {
        g_autofree char *name = mb_relation_describe(&table->relation);
        g_prefix_error(error, "cannot tell whether %s exists: ", name);
        return false;
    }
    mb_known_columns_put(known_columns, table, lookup->columns);
    return true;
}

bool mb_site_lookup_inputs(MbWarehouse *warehouse, const MbSqlModel *sql, GError **error)
{
    for (guint i = 0; i < sql->model->inputs->len; i++) {
        const MbInput *input = sql->model->inputs->pdata[i];
        g_auto(MbLookup) lookup = {0};
        if (!mb_site_lookup(warehouse, sql->model, input->table, sql->known_columns, &lookup,
                            error)) {
            return false;
        }
    }
    return true;
}

GArray *mb_site_output(MbWarehouse *warehouse, const MbSqlModel *sql, MbWindow batch,
                       GError **error)
{
    g_autofree char *query = mb_sql_render(sql, sql->model->sql, batch);
    return mb_warehouse_describe(warehouse, mb_model_timeout(sql->model), query, error);
}

bool mb_site_unreadable_times(MbWarehouse *warehouse, const MbSqlModel *sql, const MbTable *table,
                              char **report, GError **error)
{
    *report = NULL;
    g_autofree char *query =
        g_hash_table_contains(sql->known_columns, table->key) && table->event_time
            ? mb_sql_unreadable_times(sql->dialect, table, sql->known_columns)
            : NULL;
    if (query == NULL) {
        return true;
    }
    int64_t count = 0;
    g_autoptr(MbRows) rows =
        mb_warehouse_query(warehouse, mb_model_timeout(sql->model), query, error);
    if (rows == NULL || !mb_rows_integer(rows, 0, 0, &count, error)) {
        return false;
    }
    if (count > 0) {
        g_autofree char *name = mb_relation_describe(&table->relation);
        *report = g_strdup_printf(
            "%s has %s whose %s cannot be read as a time, such as '%.80s', and no batch holds "
            "them; write them as 2025-03-04 07:30:00+00:00, or set event_time_type for numbers",
            name, mb_count(count, "row", "rows").text, table->event_time, mb_rows_text(rows, 0, 1));
    }
    return true;
}
