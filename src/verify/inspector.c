#include "inspector.h"

#include "mbplan/base/error.h"
#include "mbplan/base/limits.h"
#include "mbplan/base/text.h"
#include "mbplan/dialect/row_counts.h"
#include "mbplan/judge/loss.h"
#include "mbplan/verify/counts/audits.h"
#include "mbplan/warehouse/registry.h"
#include "verify/counts/layouts.h"

typedef struct {
    const MbTable *of;
    MbRowCounts *counts;
    const MbModel *asker; /* The first model that wanted it, whose timeouts apply. */
    MbLookup lookup;
    bool is_looked_up, is_needed;
    GError *error;
} Table;

static void free_table(void *value)
{
    Table *table = value;
    mb_row_counts_free(table->counts);
    mb_lookup_clear(&table->lookup);
    g_clear_error(&table->error);
    g_free(table);
}

static void clear_inspection(void *inspection)
{
    g_clear_error(&((MbInspection *)inspection)->error);
}

void mb_inspection_limit(MbInspection *inspection, MbTime now)
{
    const MbModel *model = inspection->model;
    if (!model->has_verify_window) {
        return;
    }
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
    if (limit && !mb_range_is_given(options->range)) {
        mb_inspection_limit(&inspection, options->clock.now);
    }
    if (model->table.event_time == NULL) {
        inspection.skipped = "it has no event_time";
    } else if (mb_window_is_empty(inspection.window)) {
        inspection.skipped = "no batch is expected in that time";
    }
    g_array_append_val(inspector->inspections, inspection);
    return true;
}

void mb_inspector_init(MbInspector *inspector, const MbInspectOptions *options, MbReader *reader)
{
    *inspector = (MbInspector){
        .options = options,
        .reader = reader,
        .known_columns = mb_known_columns_new(),
        .tables = g_hash_table_new(NULL, NULL),
        .in_order = g_ptr_array_new_with_free_func(free_table),
        .inspections = mb_array_new(sizeof(MbInspection), clear_inspection),
        .retentions = mb_retentions_new(),
        .audited = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)mb_audited_free),
    };
}

MbInspection *mb_inspector_restart(MbInspector *inspector, const MbModel *model,
                                   const MbWindows *batches)
{
    g_hash_table_remove_all(inspector->tables);
    g_ptr_array_set_size(inspector->in_order, 0);
    g_array_set_size(inspector->inspections, 0);
    MbInspection inspection = {model, mb_windows_hull(batches), .only = batches};
    return (void *)g_array_append_val(inspector->inspections, inspection)->data;
}

bool mb_inspector_add_models(MbInspector *inspector, bool limit, GError **error)
{
    const MbInspectOptions *options = inspector->options;
    if (!mb_range_check(options->range, options->models, options->clock.now, error)) {
        return false;
    }
    for (guint i = 0; i < options->models->len; i++) {
        if (!add_inspection(inspector, options->models->pdata[i], limit, error)) {
            return false;
        }
    }
    return true;
}

void mb_inspector_clear(MbInspector *inspector)
{
    g_clear_pointer(&inspector->retentions, mb_retentions_free);
    g_clear_pointer(&inspector->known_columns, g_hash_table_unref);
    g_clear_pointer(&inspector->audited, g_hash_table_unref);
    g_clear_pointer(&inspector->tables, g_hash_table_unref);
    g_clear_pointer(&inspector->in_order, g_ptr_array_unref);
    g_clear_pointer(&inspector->inspections, g_array_unref);
}

bool mb_inspector_check_size(const MbInspection *inspection, const char *verb, GError **error)
{
    const MbModel *model = inspection->model;
    int64_t count = mb_grid_count(&model->grid, inspection->window);
    return count <= MB_MAX_PLAN_BATCHES ||
           mb_fail(error, MB_ERROR_INPUT,
                   "%s has %s to %s, past the limit of %s; check its begin and batch_size, or give "
                   "--start and --end",
                   model->name, mb_count(count, "batch", "batches").text, verb,
                   mb_number(MB_MAX_PLAN_BATCHES).text);
}

static void want(MbInspector *inspector, const MbModel *model, const MbTable *of, MbWindow window)
{
    Table *table = g_hash_table_lookup(inspector->tables, of);
    if (table == NULL) {
        table = g_new(Table, 1);
        *table = (Table){.of = of, .counts = mb_row_counts_new(of), .asker = model};
        g_hash_table_insert(inspector->tables, (void *)of, table);
        g_ptr_array_add(inspector->in_order, table);
    }
    mb_row_counts_want(table->counts, model, window);
}

/* Only a hash shows that dbt has updated rows. It reads every column, so it is not taken unasked
 * where the bill goes by bytes. */
static bool wants_to_see_updates(const MbInspector *inspector, const MbModel *model)
{
    const MbTarget *target = &inspector->options->project->target;
    return mb_model_updates_in_place(model) && mb_sql_can_hash(inspector->reader->dialect) &&
           (target->type == NULL || !mb_warehouse_estimates(target->type));
}

void mb_inspector_want(MbInspector *inspector, const MbModel *model, MbWindow window,
                       const MbEntry *record)
{
    want(inspector, model, &model->table, window);
    if (wants_to_see_updates(inspector, model)) {
        mb_row_counts_add_hash(mb_inspector_counts(inspector, &model->table), model);
    }
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        if (input->table->event_time != NULL) {
            want(inspector, model, input->table, window);
            want(inspector, model, input->table, mb_input_window(record, model, input, window));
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
    return table != NULL && table->is_looked_up && table->lookup.found == MB_FOUND_NOTHING;
}

/* The model's own table at index 0, and then its inputs; NULL for one that was not wanted. */
static Table *table_at(const MbInspector *inspector, const MbModel *model, guint index)
{
    const MbInput *input = index > 0 ? model->inputs->pdata[index - 1] : NULL;
    return g_hash_table_lookup(inspector->tables, input != NULL ? input->table : &model->table);
}

/* A model whose own table is not there has nothing to compare its inputs with. */
static guint tables_needed(const MbInspector *inspector, const MbInspection *inspection)
{
    const Table *own = table_at(inspector, inspection->model, 0);
    if (mb_inspection_why_not(inspection) != NULL || own == NULL) {
        return 0;
    }
    return own->lookup.found == MB_FOUND_NOTHING ? 1 : inspection->model->inputs->len + 1;
}

static bool look_tables_up(MbInspector *inspector, GError **error)
{
    mb_foreach_ptr (Table, table, inspector->in_order) {
        mb_ask_lookup(inspector->reader, table->of, mb_model_lookup_timeout(table->asker),
                      inspector->known_columns, &table->lookup, &table->error);
    }
    bool reached = mb_reader_send_each(inspector->reader, error);
    mb_foreach (MbInspection, inspection, inspector->inspections) {
        mb_leave_out_expired(inspection, inspector->known_columns, inspector->options->clock.now);
        for (guint index = 0; index < tables_needed(inspector, inspection); index++) {
            Table *table = table_at(inspector, inspection->model, index);
            if (table != NULL) {
                table->is_needed = true;
            }
        }
    }
    return reached;
}

static bool count_tables(MbInspector *inspector, GError **error)
{
    mb_foreach_ptr (Table, table, inspector->in_order) {
        table->is_looked_up = table->error == NULL;
        if (!table->is_needed) {
            mb_known_columns_put(inspector->known_columns, table->of, NULL);
        } else if (table->is_looked_up) {
            mb_row_counts_ask(table->counts, inspector->reader, inspector->known_columns,
                              mb_model_timeout(table->asker), &table->error);
        }
    }
    return mb_reader_send_each(inspector->reader, error);
}

/* That a model's own table is absent is a finding. An absent input leaves nothing to compare. */
static void find_error(const MbInspector *inspector, MbInspection *inspection)
{
    const MbModel *model = inspection->model;
    for (guint i = 0; inspection->error == NULL && i < tables_needed(inspector, inspection); i++) {
        const Table *table = table_at(inspector, model, i);
        MbTimeType type = MB_TIME_TYPE_UNKNOWN;
        if (table == NULL || (i == 0 && mb_inspector_is_absent(inspector, table->of))) {
            continue;
        }
        if (table->error != NULL) {
            inspection->error = g_error_copy(table->error);
        } else if (mb_sql_time_type(inspector->reader->dialect, table->of, inspector->known_columns,
                                    &type, NULL)) {
            mb_model_check_grain(model, table->of, type, &inspection->error);
        }
    }
}

bool mb_inspector_count(MbInspector *inspector, GError **error)
{
    if (!look_tables_up(inspector, error) || !count_tables(inspector, error)) {
        return false;
    }
    for (guint i = 0; i < inspector->inspections->len; i++) {
        find_error(inspector, &g_array_index(inspector->inspections, MbInspection, i));
    }
    return true;
}

MbWindowCounts mb_inspector_read(const MbInspector *inspector, const MbModel *model,
                                 MbWindow window, const MbEntry *record)
{
    MbWindowCounts now = {
        .window = window,
        .now = inspector->options->clock.now,
        .counted_at = mb_clock_read(&inspector->options->clock),
        .table_is_gone = mb_inspector_is_absent(inspector, &model->table),
        .table = mb_row_counts_read(mb_inspector_counts(inspector, &model->table), model, window),
        .inputs = mb_inputs_new(),
    };
    for (guint i = 0; !now.table_is_gone && i < model->inputs->len; i++) {
        const MbInput *input = model->inputs->pdata[i];
        if (input->table->event_time != NULL) {
            const MbRowCounts *counts = mb_inspector_counts(inspector, input->table);
            MbWindow read = mb_input_window(record, model, input, window);
            mb_inputs_put(now.inputs, input->table->key, read,
                          mb_row_counts_read(counts, model, read));
            now.input_rows += mb_row_counts_read(counts, model, window).rows;
        }
    }
    return now;
}
