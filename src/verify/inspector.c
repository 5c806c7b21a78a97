#include "inspector.h"

#include "mbplan/base/error.h"
#include "mbplan/ledger/facts.h"

typedef struct {
    MbRowCounts *counts;
    const MbModel *asker; /* The first model that wanted it, whose patience applies. */
    bool counted;
    bool absent;
    GError *error;
} Table;

static void free_table(void *value)
{
    Table *table = value;
    mb_row_counts_free(table->counts);
    g_clear_error(&table->error);
    g_free(table);
}

static void clear_inspection(void *inspection)
{
    g_clear_error(&((MbInspection *)inspection)->error);
}

static void limit_window(MbInspection *inspection, MbTime now)
{
    const MbModel *model = inspection->model;
    MbTime start =
        mb_grid_floor(&model->grid, mb_period_before(model->verify_window, model->grid.zone, now));
    inspection->limited = start > inspection->window.start;
    inspection->window.start = MAX(start, inspection->window.start);
}

static bool add_inspection(MbInspector *inspector, const MbModel *model, bool limit, GError **error)
{
    const MbInspectOptions *options = inspector->options;
    MbInspection inspection = {.model = model};
    MbWindow asked;
    if (!mb_range_resolve(options->range, model, options->clock.now, &asked, error)) {
        return false;
    }
    if (!mb_window_is_empty(asked)) {
        inspection.window = mb_window_intersect(mb_grid_widen(&model->grid, asked),
                                                mb_model_writable(model, options->clock.now));
    }
    if (limit && model->has_verify_window && !mb_range_is_given(options->range)) {
        limit_window(&inspection, options->clock.now);
    }
    if (model->table.event_time == NULL) {
        inspection.skipped = "it has no event_time";
    } else if (mb_window_is_empty(inspection.window)) {
        inspection.skipped = "no batch is expected in that time";
    }
    g_array_append_val(inspector->inspections, inspection);
    return true;
}

bool mb_inspector_init(MbInspector *inspector, const MbInspectOptions *options, bool limit,
                       GError **error)
{
    *inspector = (MbInspector){
        .options = options,
        .dialect = mb_project_dialect(options->project, error),
        .known_columns = mb_known_columns_new(),
        .tables = g_hash_table_new_full(NULL, NULL, NULL, free_table),
        .inspections = g_array_new(FALSE, FALSE, sizeof(MbInspection)),
    };
    g_array_set_clear_func(inspector->inspections, clear_inspection);
    if (inspector->dialect == NULL ||
        !mb_range_check(options->range, options->models, options->clock.now, error)) {
        return false;
    }
    for (guint i = 0; i < options->models->len; i++) {
        if (!add_inspection(inspector, options->models->pdata[i], limit, error)) {
            return false;
        }
    }
    inspector->warehouse = mb_project_warehouse(options->project, true, options->stop, error);
    return inspector->warehouse != NULL;
}

void mb_inspector_clear(MbInspector *inspector)
{
    g_clear_pointer(&inspector->warehouse, mb_warehouse_free);
    g_clear_pointer(&inspector->known_columns, g_hash_table_unref);
    g_clear_pointer(&inspector->tables, g_hash_table_unref);
    g_clear_pointer(&inspector->inspections, g_array_unref);
}

static void want(MbInspector *inspector, const MbModel *model, const MbTable *of, MbWindow window)
{
    Table *table = g_hash_table_lookup(inspector->tables, of);
    if (table == NULL) {
        table = g_new(Table, 1);
        *table = (Table){.counts = mb_row_counts_new(of), .asker = model};
        g_hash_table_insert(inspector->tables, (void *)of, table);
    }
    mb_row_counts_want(table->counts, model, window);
}

void mb_inspector_want(MbInspector *inspector, const MbModel *model, MbWindow window)
{
    want(inspector, model, &model->table, window);
    for (guint i = 0; i < model->inputs->len; i++) {
        const MbInput *input = model->inputs->pdata[i];
        if (input->table->event_time != NULL) {
            want(inspector, model, input->table, window);
            want(inspector, model, input->table,
                 mb_model_reads(model, input->before, input->after, window));
        }
    }
}

MbRowCounts *mb_inspector_counts(const MbInspector *inspector, const MbTable *of)
{
    const Table *table = g_hash_table_lookup(inspector->tables, of);
    return table != NULL ? table->counts : NULL;
}

bool mb_inspector_is_absent(const MbInspector *inspector, const MbTable *of)
{
    const Table *table = g_hash_table_lookup(inspector->tables, of);
    return table != NULL && table->absent;
}

static void count_table(MbInspector *inspector, const MbTable *of, Table *table)
{
    g_auto(MbLookup) lookup = {0};
    table->counted = true;
    if (mb_site_lookup(inspector->warehouse, table->asker, of, inspector->known_columns, &lookup,
                       &table->error)) {
        table->absent = lookup.found == MB_FOUND_NOTHING;
        mb_row_counts_take(table->counts, inspector->warehouse, inspector->dialect,
                           inspector->known_columns, mb_model_timeout(table->asker), &table->error);
    }
}

/* That a model's own table is absent is a finding. An absent input leaves nothing to compare. */
static void count_for(MbInspector *inspector, MbInspection *inspection, const MbTable *of)
{
    Table *table = g_hash_table_lookup(inspector->tables, of);
    const MbModel *model = inspection->model;
    MbTimeType type = MB_TIME_TYPE_UNKNOWN;
    if (table == NULL || inspection->error != NULL) {
        return;
    }
    if (!table->counted) {
        count_table(inspector, of, table);
    }
    if (table->error != NULL && !(table->absent && of == &model->table)) {
        inspection->error = g_error_copy(table->error);
    } else if (mb_sql_time_type(inspector->dialect, of, inspector->known_columns, &type, NULL)) {
        mb_model_check_grain(model, of, type, &inspection->error);
    }
}

bool mb_inspector_count(MbInspector *inspector, GError **error)
{
    for (guint i = 0; i < inspector->inspections->len; i++) {
        MbInspection *inspection = &g_array_index(inspector->inspections, MbInspection, i);
        const MbModel *model = inspection->model;
        if (inspection->skipped != NULL) {
            continue;
        }
        count_for(inspector, inspection, &model->table);
        for (guint j = 0; j < model->inputs->len; j++) {
            if (!mb_inspector_is_absent(inspector, &model->table)) {
                count_for(inspector, inspection, ((const MbInput *)model->inputs->pdata[j])->table);
            }
        }
        if (inspection->error != NULL && (mb_warehouse_is_down(inspector->warehouse) ||
                                          inspection->error->code == MB_ERROR_CANCELLED)) {
            g_propagate_error(error, g_steal_pointer(&inspection->error));
            return false;
        }
    }
    return true;
}

bool mb_inspector_remember(const MbInspector *inspector, GError **error)
{
    const MbInspectOptions *options = inspector->options;
    return mb_ledger_remember_columns(options->ledger, options->project->target.name,
                                      inspector->known_columns, options->clock.now, error);
}

MbSighting mb_inspector_sight(const MbInspector *inspector, const MbModel *model, MbWindow window)
{
    MbSighting sighting = {
        .window = window,
        .table = mb_row_counts_read(mb_inspector_counts(inspector, &model->table), model, window),
        .inputs = mb_inputs_new(),
    };
    for (guint i = 0; i < model->inputs->len; i++) {
        const MbInput *input = model->inputs->pdata[i];
        if (input->table->event_time == NULL) {
            continue;
        }
        const MbRowCounts *counts = mb_inspector_counts(inspector, input->table);
        mb_row_counts_put_input(counts, model, input, window, sighting.inputs);
        sighting.input_rows += mb_row_counts_read(counts, model, window).rows;
    }
    return sighting;
}

void mb_sighting_clear(MbSighting *sighting)
{
    g_clear_pointer(&sighting->inputs, g_array_unref);
}
