#include "mbplan/run/counts_before_dbt.h"

#include "mbplan/base/limits.h"
#include "mbplan/base/log.h"
#include "mbplan/dbt/process/options.h"
#include "mbplan/plan/range.h"
#include "mbplan/verify/row_counts.h"

#include <string.h>

typedef struct {
    const MbTable *table;
    MbRowCounts *row_counts;
} Source;

struct MbCountsBeforeDbt {
    GHashTable *sources; /* Table key to Source. */
};

typedef struct {
    MbWarehouse *warehouse;
    MbKnownColumns *known_columns;
    char **words;
    MbTime now;
} Counter;

/* dbt is waiting, so nothing is tried twice or for long. */
static const MbTimeout brief = {0, MB_MINUTE};

static void free_source(void *source)
{
    mb_row_counts_free(((Source *)source)->row_counts);
    g_free(source);
}

/* Of dbt's selectors mbplan knows the common ones. Any other might pick any model, unless it is
 * the bare name of something that is not batched. */
static GHashTable *likely_models(const MbProject *project, char **words)
{
    GHashTable *models = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) selection = mb_dbt_selection(words);
    bool all = selection[0] == NULL;
    for (char **word = selection; *word != NULL; word++) {
        const char *const select[] = {*word, NULL};
        g_autoptr(GPtrArray) found = mb_project_select(project, select, NULL, NULL);
        all |= found == NULL && strpbrk(*word, ":.,+@*/") != NULL;
        for (guint i = 0; found != NULL && i < found->len; i++) {
            g_hash_table_add(models, found->pdata[i]);
        }
    }
    for (guint i = 0; all && i < project->models->len; i++) {
        g_hash_table_add(models, project->models->pdata[i]);
    }
    return models;
}

static bool likely_window(const Counter *counter, const MbModel *model, MbWindow *window,
                          GError **error)
{
    MbRange range = {mb_dbt_option(counter->words, "event-time-start"),
                     mb_dbt_option(counter->words, "event-time-end")};
    if (mb_range_is_given(range)) {
        /* A bad range is for dbt to refuse. */
        bool is_good = mb_range_resolve(range, model, counter->now, window, NULL);
        *window = is_good ? mb_grid_widen(&model->grid, *window) : (MbWindow){0};
        return true;
    }
    g_auto(MbLookup) lookup = {0};
    if (!mb_warehouse_lookup(counter->warehouse, brief, &model->table.relation, &lookup, error)) {
        return false;
    }
    bool refreshes = model->full_refresh == MB_REFRESH_ON_REQUEST
                         ? mb_dbt_switch(counter->words, "full-refresh")
                         : model->full_refresh == MB_REFRESH_ALWAYS;
    *window = (MbWindow){
        refreshes || lookup.found != MB_FOUND_TABLE
            ? model->begin
            : mb_grid_step(&model->grid, counter->now, -model->lookback),
        mb_grid_batch(&model->grid, counter->now).end,
    };
    return true;
}

static bool is_countable(const MbInput *input)
{
    return input->table->is_source && input->table->event_time != NULL;
}

static void want(MbCountsBeforeDbt *counts, const MbModel *model, const MbInput *input,
                 MbWindow window)
{
    Source *source = g_hash_table_lookup(counts->sources, input->table->key);
    if (source == NULL) {
        source = g_new(Source, 1);
        *source = (Source){input->table, mb_row_counts_new(input->table)};
        g_hash_table_insert(counts->sources, input->table->key, source);
    }
    mb_row_counts_want_reads(source->row_counts, model, input, window);
}

static bool want_for_model(MbCountsBeforeDbt *counts, const Counter *counter, const MbModel *model,
                           GError **error)
{
    MbWindow window = {0};
    for (guint i = 0; i < model->inputs->len; i++) {
        const MbInput *input = model->inputs->pdata[i];
        if (!is_countable(input)) {
            continue;
        }
        if (mb_window_is_empty(window) && !likely_window(counter, model, &window, error)) {
            return false;
        }
        if (mb_grid_count(&model->grid, window) <= MB_MAX_PLAN_BATCHES) {
            want(counts, model, input, window);
        }
    }
    return true;
}

static bool count_source(const Counter *counter, const MbDialect *dialect, const Source *source,
                         GError **error)
{
    g_auto(MbLookup) lookup = {0};
    if (!mb_warehouse_lookup(counter->warehouse, brief, &source->table->relation, &lookup, error)) {
        return false;
    }
    mb_known_columns_put(counter->known_columns, source->table, lookup.columns);
    return mb_row_counts_take(source->row_counts, counter->warehouse, dialect,
                              counter->known_columns, brief, error);
}

static void warn(const GError *error)
{
    mb_log(MB_LOG_WARNING, "%s; --verify will have no count to compare with", error->message);
}

static void count_all(MbCountsBeforeDbt *counts, const Counter *counter, const MbDialect *dialect)
{
    GHashTableIter sources;
    void *source = NULL;
    g_hash_table_iter_init(&sources, counts->sources);
    while (g_hash_table_iter_next(&sources, NULL, &source)) {
        g_autoptr(GError) error = NULL;
        if (mb_warehouse_is_down(counter->warehouse) ||
            !count_source(counter, dialect, source, &error)) {
            g_hash_table_iter_remove(&sources);
        }
        if (error != NULL) {
            warn(error);
        }
    }
}

MbCountsBeforeDbt *mb_counts_before_dbt_take(const MbProject *project, char **words, MbTime now)
{
    MbCountsBeforeDbt *counts = g_new(MbCountsBeforeDbt, 1);
    counts->sources = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_source);
    const MbDialect *dialect =
        mb_warehouse_has_driver(project->target.type) ? mb_project_dialect(project, NULL) : NULL;
    g_autoptr(MbWarehouse) warehouse =
        dialect != NULL ? mb_project_warehouse(project, true, NULL, NULL) : NULL;
    if (warehouse == NULL) {
        mb_log(MB_LOG_DEBUG, "no driver or profile for the target, so no input is counted");
        return counts;
    }
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    g_autoptr(GHashTable) likely = likely_models(project, words);
    Counter counter = {warehouse, known_columns, words, now};
    for (guint i = 0; i < project->models->len && !mb_warehouse_is_down(warehouse); i++) {
        const MbModel *model = project->models->pdata[i];
        g_autoptr(GError) error = NULL;
        if (model->built_by == MB_BUILT_BY_DBT && g_hash_table_contains(likely, model) &&
            !want_for_model(counts, &counter, model, &error)) {
            warn(error);
        }
    }
    count_all(counts, &counter, dialect);
    return counts;
}

void mb_counts_before_dbt_free(MbCountsBeforeDbt *counts)
{
    g_hash_table_unref(counts->sources);
    g_free(counts);
}

/* The manifest that was counted by may have been of another target, or of older files. */
static bool is_same_table(const MbTable *counted, const MbTable *table)
{
    g_autofree char *then = mb_relation_describe(&counted->relation);
    g_autofree char *now = mb_relation_describe(&table->relation);
    return g_str_equal(then, now) && g_strcmp0(counted->event_time, table->event_time) == 0 &&
           g_strcmp0(counted->loaded_at_field, table->loaded_at_field) == 0;
}

void mb_counts_before_dbt_apply(const MbCountsBeforeDbt *counts, const MbModel *model,
                                MbEntry *entry)
{
    GArray *inputs = mb_inputs_new();
    for (guint i = 0; i < model->inputs->len; i++) {
        const MbInput *input = model->inputs->pdata[i];
        const Source *source = g_hash_table_lookup(counts->sources, input->table->key);
        MbWindow read = mb_model_reads(model, input->before, input->after, entry->window);
        if (source != NULL && is_same_table(source->table, input->table) &&
            mb_row_counts_has(source->row_counts, model, read)) {
            mb_row_counts_put_input(source->row_counts, model, input, entry->window, inputs);
        }
    }
    entry->inputs = inputs;
}
