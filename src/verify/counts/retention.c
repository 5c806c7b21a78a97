#include "mbplan/verify/counts/retention.h"

#include "mbplan/plan/survey.h"
#include "mbplan/verify/reader/questions.h"

/* The count of all of a table's time, which the models that read it share. */
typedef struct {
    MbRowCounts *counts;
    MbTimeout timeout;
    GError *error;
} Table;

/* One input of one model. */
typedef struct {
    GArray *windows; /* MbRowsRead */
    bool is_worked_out;
    MbRetention retention;
} Input;

struct MbRetentions {
    GHashTable *tables; /* MbTable to Table. */
    GHashTable *inputs; /* MbInput to Input. */
};

static void free_table(void *value)
{
    Table *table = value;
    mb_row_counts_free(table->counts);
    g_clear_error(&table->error);
    g_free(table);
}

static void free_input(void *value)
{
    g_array_unref(((Input *)value)->windows);
    g_free(value);
}

MbRetentions *mb_retentions_new(void)
{
    MbRetentions *retentions = g_new(MbRetentions, 1);
    retentions->tables = g_hash_table_new_full(NULL, NULL, NULL, free_table);
    retentions->inputs = g_hash_table_new_full(NULL, NULL, NULL, free_input);
    return retentions;
}

void mb_retentions_free(MbRetentions *retentions)
{
    g_hash_table_unref(retentions->tables);
    g_hash_table_unref(retentions->inputs);
    g_free(retentions);
}

static MbRowCounts *want_table(MbRetentions *retentions, const MbModel *model, const MbTable *of)
{
    Table *table = g_hash_table_lookup(retentions->tables, of);
    if (table == NULL) {
        table = g_new(Table, 1);
        *table = (Table){mb_row_counts_new(of), mb_model_timeout(model), NULL};
        mb_row_counts_want_everything(table->counts);
        g_hash_table_insert(retentions->tables, (void *)of, table);
    }
    return table->counts;
}

static void want_input(MbRetentions *retentions, const MbModel *model, const MbInput *of,
                       const GArray *replay)
{
    MbRowCounts *counts = want_table(retentions, model, of->table);
    Input *input = g_new0(Input, 1);
    input->windows = g_array_new(FALSE, FALSE, sizeof(MbRowsRead));
    g_hash_table_insert(retentions->inputs, (void *)of, input);
    const MbEntry *last = NULL;
    mb_foreach (const MbReplayedSpan, span, replay) {
        const MbEntry *record = mb_replayed_counts(span);
        const MbInputCount *then =
            record != NULL && record != last ? mb_inputs_of(record->inputs, of->table->key) : NULL;
        if (then != NULL) {
            MbRowsRead read = {record->window, then->measure.rows, 0, then->window};
            g_array_append_val(input->windows, read);
            mb_row_counts_want(counts, model, read.counted);
        }
        last = record;
    }
}

bool mb_retentions_want(MbRetentions *retentions, MbLedger *ledger, const MbProject *project,
                        const MbModel *model, GError **error)
{
    g_autoptr(GPtrArray) entries =
        mb_ledger_entries(ledger, mb_series(project, model), MB_ALL_TIME, error);
    if (entries == NULL) {
        return false;
    }
    g_autoptr(GArray) replay = mb_replay(entries, MB_ALL_TIME, NULL);
    want_table(retentions, model, &model->table);
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        if (input->table->event_time != NULL) {
            want_input(retentions, model, input, replay);
        }
    }
    return true;
}

void mb_retentions_ask(MbRetentions *retentions, MbReader *reader, MbKnownColumns *known_columns)
{
    g_autoptr(GList) tables = g_hash_table_get_values(retentions->tables);
    for (const GList *each = tables; each != NULL; each = each->next) {
        Table *table = each->data;
        mb_row_counts_ask(table->counts, reader, known_columns, table->timeout, &table->error);
    }
}

static bool check_table(const MbRetentions *retentions, const MbTable *of, GError **error)
{
    const Table *table = g_hash_table_lookup(retentions->tables, of);
    if (table != NULL && table->error != NULL) {
        g_propagate_error(error, g_error_copy(table->error));
    }
    return table == NULL || table->error == NULL;
}

bool mb_retentions_check(const MbRetentions *retentions, const MbModel *model, GError **error)
{
    bool ok = check_table(retentions, &model->table, error);
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        ok = ok && check_table(retentions, input->table, error);
    }
    return ok;
}

static const MbRowCounts *counts_of(const MbRetentions *retentions, const MbTable *of)
{
    return ((const Table *)g_hash_table_lookup(retentions->tables, of))->counts;
}

static MbTime oldest_row(const MbRowCounts *counts, const MbModel *model)
{
    MbMeasure all = mb_row_counts_read(counts, model, MB_PLAUSIBLE_TIMES);
    return all.rows > 0 ? all.oldest : MB_TIME_MAX;
}

static MbRetention work_out(const MbRetentions *retentions, const MbModel *model, const MbInput *of,
                            GArray *windows)
{
    const MbRowCounts *counts = counts_of(retentions, of->table);
    MbWindow before = MB_PLAUSIBLE_TIMES;
    mb_foreach (MbRowsRead, read, windows) {
        read->now = mb_row_counts_read(counts, model, read->counted).rows;
        before.end = MIN(before.end, read->counted.start);
    }
    return (MbRetention){
        .oldest = oldest_row(counts, model),
        .thinned_until =
            mb_loss_thinned_until(windows, mb_row_counts_read(counts, model, before).rows),
        .table_oldest = oldest_row(counts_of(retentions, &model->table), model),
    };
}

const MbRetention *mb_retentions_get(MbRetentions *retentions, const MbModel *model,
                                     const MbInput *of)
{
    Input *input = g_hash_table_lookup(retentions->inputs, of);
    if (input != NULL && !input->is_worked_out) {
        input->retention = work_out(retentions, model, of, input->windows);
        input->is_worked_out = true;
    }
    return input != NULL ? &input->retention : NULL;
}

bool mb_retentions_are_outdated(const MbRetentions *retentions, const MbModel *model,
                                const GArray *inputs)
{
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        const Table *table = g_hash_table_lookup(retentions->tables, input->table);
        for (guint i = 0; table != NULL && i < inputs->len; i++) {
            const MbInputCount *count = &g_array_index(inputs, MbInputCount, i);
            if (g_str_equal(count->table, input->table->key) &&
                mb_row_counts_has(table->counts, model, count->window) &&
                mb_row_counts_read(table->counts, model, count->window).rows >
                    count->measure.rows) {
                return true;
            }
        }
    }
    return false;
}
