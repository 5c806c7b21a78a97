#include "mbplan/run/around_dbt/counts_before.h"

#include "mbplan/base/limits.h"
#include "mbplan/base/log.h"
#include "mbplan/dbt/process/options.h"
#include "mbplan/plan/range.h"
#include "mbplan/verify/counts/rows.h"
#include "mbplan/verify/reader/choose.h"
#include "mbplan/warehouse/registry.h"

typedef struct {
    const MbTable *table;
    MbRowCounts *counts; /* NULL if it is a view that dbt has yet to create. */
    GError *error;
} Source;

struct MbCountsBeforeDbt {
    GHashTable *sources; /* Table key to Source. */
    bool has_failed;
};

/* A model that dbt is likely to build. */
typedef struct {
    const MbModel *model;
    MbLookup lookup; /* Asked for only without a range. */
    GError *error;
} Candidate;

/* dbt is waiting, so nothing is tried twice or for long. */
static const MbTimeout brief = {0, MB_MINUTE};

static void free_source(void *element)
{
    Source *source = element;
    g_clear_pointer(&source->counts, mb_row_counts_free);
    g_clear_error(&source->error);
    g_free(source);
}

static MbRange range_of(char **words)
{
    return (MbRange){mb_dbt_option(words, "event-time-start"),
                     mb_dbt_option(words, "event-time-end")};
}

bool mb_dbt_will_refresh(const MbModel *model, char **words)
{
    return model->full_refresh == MB_REFRESH_ON_REQUEST ? mb_dbt_switch(words, "full-refresh")
                                                        : model->full_refresh == MB_REFRESH_ALWAYS;
}

MbWindow mb_dbt_likely_window(const MbModel *model, bool has_table, char **words, MbTime now)
{
    MbWindow window;
    if (mb_range_is_given(range_of(words))) {
        /* A bad range is for dbt to refuse. */
        bool is_good = mb_range_resolve(range_of(words), model, now, &window, NULL);
        return is_good ? mb_grid_widen(&model->grid, window) : (MbWindow){0};
    }
    bool from_begin = mb_dbt_will_refresh(model, words) || !has_table;
    return (MbWindow){from_begin ? model->begin
                                 : mb_grid_step(&model->grid, now, -model->dbt->lookback),
                      mb_grid_batch(&model->grid, now).end};
}

/* A full refresh often follows an edit of a view, which dbt has yet to replace. */
static bool is_countable(const MbInput *input, char **words)
{
    const MbTable *table = input->table;
    bool is_view = !table->is_source && table->query == NULL;
    return table->is_live && table->event_time != NULL &&
           !(is_view && mb_dbt_switch(words, "full-refresh"));
}

/* Asks about each source once, and about the model's table if that decides what dbt builds. */
static void ask_about(MbCountsBeforeDbt *counts, MbReader *reader, MbKnownColumns *known_columns,
                      Candidate *candidate, char **words)
{
    bool has_range = mb_range_is_given(range_of(words));
    const MbModel *model = candidate->model;
    for (guint i = 0, countable = 0; i < model->inputs->len; i++) {
        const MbInput *input = model->inputs->pdata[i];
        if (is_countable(input, words) && countable++ == 0 && !has_range) {
            mb_ask_lookup(reader, &model->table, brief, known_columns, &candidate->lookup,
                          &candidate->error);
        }
        if (is_countable(input, words) &&
            !g_hash_table_contains(counts->sources, input->table->key)) {
            Source *source = g_new(Source, 1);
            *source = (Source){input->table, mb_row_counts_new(input->table), NULL};
            g_hash_table_insert(counts->sources, input->table->key, source);
            mb_ask_lookup(reader, input->table, brief, known_columns, NULL, &source->error);
        }
    }
}

static void want_reads(MbCountsBeforeDbt *counts, const MbModel *model, MbWindow window)
{
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        Source *source = g_hash_table_lookup(counts->sources, input->table->key);
        if (source != NULL && mb_grid_count(&model->grid, window) <= MB_MAX_PLAN_BATCHES) {
            mb_row_counts_want_reads(source->counts, model, input, window);
        }
    }
}

/* Returns whether there is an error. */
static bool warn(const GError *error)
{
    if (error != NULL) {
        mb_log(MB_LOG_WARNING, "%s; --verify will have no count to compare with", error->message);
    }
    return error != NULL;
}

static bool choose_windows(MbCountsBeforeDbt *counts, MbReader *reader,
                           MbKnownColumns *known_columns, const GPtrArray *models, char **words,
                           MbTime now, GError **error)
{
    guint count = models->len;
    g_autofree Candidate *candidates = g_new0(Candidate, count);
    for (guint i = 0; i < count; i++) {
        candidates[i].model = models->pdata[i];
        ask_about(counts, reader, known_columns, &candidates[i], words);
    }
    bool reached = mb_reader_send_each(reader, error);
    for (Candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        if (reached && !warn(candidate->error)) {
            bool has_table = candidate->lookup.found == MB_FOUND_TABLE;
            want_reads(counts, candidate->model,
                       mb_dbt_likely_window(candidate->model, has_table, words, now));
        }
        mb_lookup_clear(&candidate->lookup);
        g_clear_error(&candidate->error);
    }
    return reached;
}

static bool count_sources(MbCountsBeforeDbt *counts, MbReader *reader,
                          MbKnownColumns *known_columns, GError **error)
{
    g_autoptr(GList) sources = g_hash_table_get_values(counts->sources);
    for (const GList *each = sources; each != NULL; each = each->next) {
        Source *source = each->data;
        if (!source->table->is_source &&
            !g_hash_table_contains(known_columns, source->table->key)) {
            g_clear_pointer(&source->counts, mb_row_counts_free);
            g_clear_error(&source->error);
        } else if (source->error == NULL) {
            mb_row_counts_ask(source->counts, reader, known_columns, brief, &source->error);
        }
    }
    bool reached = mb_reader_send_each(reader, error);
    for (const GList *each = sources; reached && each != NULL; each = each->next) {
        warn(((const Source *)each->data)->error);
    }
    return reached;
}

MbCountsBeforeDbt *mb_counts_before_dbt_take(const MbProject *project, const GPtrArray *models,
                                             char **words, MbTime now)
{
    MbCountsBeforeDbt *counts = g_new0(MbCountsBeforeDbt, 1);
    counts->sources = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_source);
    g_autoptr(MbReader) reader =
        mb_project_lacks_database(project) ? NULL : mb_counts_around_dbt_reader(project, NULL);
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    g_autoptr(GError) error = NULL;
    if (reader != NULL &&
        (!choose_windows(counts, reader, known_columns, models, words, now, &error) ||
         !count_sources(counts, reader, known_columns, &error))) {
        counts->has_failed = warn(error);
    }
    return counts;
}

MbReader *mb_counts_around_dbt_reader(const MbProject *project, GCancellable *stop)
{
    g_autoptr(MbReader) reader = mb_project_reader(project, true, stop, NULL);
    if (reader == NULL || !(reader->asks_dbt || mb_warehouse_has_driver(project->target.type))) {
        mb_log(MB_LOG_DEBUG, "no driver or profile for the target, so nothing is counted");
        return NULL;
    }
    return g_steal_pointer(&reader);
}

bool mb_counts_before_dbt_failed(const MbCountsBeforeDbt *counts)
{
    return counts->has_failed;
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
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        const Source *source = g_hash_table_lookup(counts->sources, input->table->key);
        MbWindow read = mb_model_reads(model, input->before, input->after, entry->window);
        if (source != NULL && source->counts != NULL && source->error == NULL &&
            is_same_table(source->table, input->table) &&
            mb_row_counts_has(source->counts, model, read)) {
            mb_row_counts_put_input(source->counts, model, input, entry->window, inputs);
        }
    }
    entry->inputs = inputs;
}
