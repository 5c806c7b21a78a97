#include "mbplan/verify/counts/checksums.h"

#include "mbplan/verify/counts/rows.h"

/* A copy that borrows from `table`, and is hashed. */
static MbTable hashed(const MbTable *table, bool is_whole)
{
    MbTable copy = *table;
    copy.checksum = true;
    copy.loaded_at_field = NULL;
    copy.event_time = is_whole ? NULL : copy.event_time;
    return copy;
}

static bool count(MbReader *reader, const MbModel *model, const MbTable *table, MbRowCounts *counts,
                  GError **error)
{
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    mb_ask_lookup(reader, table, mb_model_lookup_timeout(model), known_columns, NULL, error);
    return mb_reader_send(reader) &&
           mb_row_counts_ask(counts, reader, known_columns, mb_model_timeout(model), error) &&
           mb_reader_send(reader);
}

/* NULL if the query reads the table whole anywhere. */
static const MbInput *input_for(const MbModel *model, const MbTable *table)
{
    const MbInput *found = NULL;
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        found = input->table == table ? input : found;
    }
    return g_ptr_array_find(model->read_whole, table, NULL) ? NULL : found;
}

/* Of `this`, only the rows that no batch writes: a change to an earlier batch makes this one stale.
 */
static MbWindow window_read(const MbModel *model, const MbTable *table, const MbEntry *entry)
{
    if (table == &model->table) {
        return (MbWindow){MB_TIME_MIN, MAX(model->begin, model->frozen_before)};
    }
    const MbInput *input = input_for(model, table);
    return input != NULL ? mb_model_reads(model, input->before, input->after, entry->window)
                         : MB_ALL_TIME;
}

static bool add_input(MbReader *reader, const MbModel *model, const MbTable *of,
                      const GPtrArray *entries, GError **error)
{
    MbTable table = hashed(of, of != &model->table && input_for(model, of) == NULL);
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&table);
    mb_foreach_ptr (const MbEntry, entry, entries) {
        mb_row_counts_want(counts, model, window_read(model, of, entry));
    }
    if (!count(reader, model, &table, counts, error)) {
        return false;
    }
    mb_foreach_ptr (MbEntry, entry, entries) {
        MbWindow read = window_read(model, of, entry);
        mb_inputs_put(entry->inputs, of->key, read, mb_row_counts_read(counts, model, read));
    }
    return true;
}

bool mb_checksums_of_inputs(MbReader *reader, const MbModel *model, const GPtrArray *entries,
                            GError **error)
{
    mb_foreach_ptr (MbEntry, entry, entries) {
        entry->inputs = mb_inputs_new();
    }
    g_autoptr(GPtrArray) tables = mb_model_tables_read(model);
    bool ok = true;
    mb_foreach_ptr (const MbTable, table, tables) {
        ok = ok && add_input(reader, model, table, entries, error);
    }
    return ok && (!model->reads_this || add_input(reader, model, &model->table, entries, error));
}

bool mb_checksums_of_table(MbReader *reader, const MbModel *model, const GPtrArray *entries,
                           GError **error)
{
    MbTable table = hashed(&model->table, false);
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&table);
    mb_foreach_ptr (const MbEntry, entry, entries) {
        mb_row_counts_want(counts, model, entry->window);
    }
    if (!count(reader, model, &table, counts, error)) {
        return false;
    }
    mb_foreach_ptr (MbEntry, entry, entries) {
        MbMeasure measure = mb_row_counts_read(counts, model, entry->window);
        entry->rows = measure.rows;
        entry->checksum = g_strdup(measure.checksum);
    }
    return true;
}
