#include "mbplan/verify/watch.h"

#include "mbplan/base/array.h"
#include "mbplan/base/limits.h"
#include "mbplan/ledger/facts.h"
#include "mbplan/plan/survey.h"
#include "mbplan/verify/counts/rows.h"
#include "mbplan/verify/reader/choose.h"
#include "mbplan/verify/reader/questions.h"

/* A table that is looked up, and then perhaps counted. */
typedef struct {
    const MbTable *of;
    const MbModel *asker;
    MbRowCounts *counts;
    GError *error;
} Table;

typedef struct {
    const MbInspectOptions *options;
    MbReader *reader;
    MbKnownColumns *known_columns;
    GHashTable *tables; /* MbTable to Table. */
} Watcher;

static void free_table(void *data)
{
    Table *table = data;
    mb_row_counts_free(table->counts);
    g_clear_error(&table->error);
    g_free(table);
}

static bool needs_oldest(const Watcher *watcher, const MbModel *model)
{
    return watcher->options->ledger != NULL && model->dbt->begins_by_rows;
}

static void look_up(Watcher *watcher, const MbModel *model, const MbTable *of)
{
    if (!g_hash_table_contains(watcher->tables, of)) {
        Table *table = g_memdup2(&(Table){of, model, NULL, NULL}, sizeof(Table));
        g_hash_table_insert(watcher->tables, (void *)of, table);
        mb_ask_lookup(watcher->reader, of, mb_model_lookup_timeout(model), watcher->known_columns,
                      NULL, &table->error);
    }
}

/* ---- Why a model cannot be watched ---- */

/* In dbt's own config, it would also change what each microbatch child reads. */
static char *ask_for_event_time(const Watcher *watcher, const MbModel *model, const GArray *columns)
{
    g_auto(GStrv) times = mb_sql_time_columns(watcher->reader->dialect, columns);
    g_autofree char *names = g_strjoinv(", ", times);
    if (times[0] == NULL) {
        return g_strdup("it has no event_time, and its table has no column of times or dates");
    }
    return g_strdup_printf("it has no event_time; its time %s %s, so add a line such as "
                           "`%s: {event_time: %s}` under `models:` in mbplan.yml",
                           times[1] == NULL ? "column is" : "columns are", names, model->name,
                           times[0]);
}

static char *find_obstacle(const Watcher *watcher, const MbModel *model)
{
    const Table *own = g_hash_table_lookup(watcher->tables, &model->table);
    const GArray *columns = g_hash_table_lookup(watcher->known_columns, model->table.key);
    g_autoptr(GError) error = NULL;
    MbTimeType type = MB_TIME_TYPE_UNKNOWN;
    if (own->error != NULL) {
        return g_strdup(own->error->message);
    }
    if (columns == NULL) {
        return g_strdup("dbt has not built its table yet");
    }
    if (model->dbt->lacks_event_time) {
        return ask_for_event_time(watcher, model, columns);
    }
    bool is_timed = mb_sql_time_type(watcher->reader->dialect, &model->table,
                                     watcher->known_columns, &type, &error) &&
                    mb_model_check_grain(model, &model->table, type, &error);
    return is_timed ? NULL : g_strdup(error->message);
}

/* ---- Where its rows begin ---- */

static void count(Watcher *watcher, const MbTable *of)
{
    Table *table = g_hash_table_lookup(watcher->tables, of);
    if (table->counts == NULL && table->error == NULL) {
        table->counts = mb_row_counts_new(of);
        mb_row_counts_want_everything(table->counts);
        mb_row_counts_ask(table->counts, watcher->reader, watcher->known_columns,
                          mb_model_timeout(table->asker), &table->error);
    }
}

/* The table itself, and then each input with an event time. */
static GPtrArray *timed_tables(const Watcher *watcher, const MbModel *model)
{
    GPtrArray *tables = g_ptr_array_new();
    g_ptr_array_add(tables, (void *)&model->table);
    for (guint i = 0; needs_oldest(watcher, model) && i < model->inputs->len; i++) {
        const MbInput *input = model->inputs->pdata[i];
        if (input->table->event_time != NULL) {
            g_ptr_array_add(tables, (void *)input->table);
        }
    }
    return tables;
}

/* A table that cannot be counted is passed over: the first diff finds any older rows. */
static MbTime find_oldest(const Watcher *watcher, const MbModel *model)
{
    MbTime now = watcher->options->clock.now;
    MbTime oldest = mb_grid_step(&model->grid, now, -1);
    g_autoptr(GPtrArray) tables = timed_tables(watcher, model);
    mb_foreach_ptr (const MbTable, of, tables) {
        const Table *table = g_hash_table_lookup(watcher->tables, of);
        MbMeasure all = table->counts != NULL && table->error == NULL
                            ? mb_row_counts_read(table->counts, model, MB_PLAUSIBLE_TIMES)
                            : (MbMeasure){0};
        bool is_within_limit =
            mb_grid_count(&model->grid, (MbWindow){all.oldest, now}) <= MB_MAX_PLAN_BATCHES;
        oldest = all.rows > 0 && is_within_limit ? MIN(oldest, all.oldest) : oldest;
    }
    return oldest;
}

static bool record(const Watcher *watcher, const GPtrArray *models, GError **error)
{
    const MbInspectOptions *options = watcher->options;
    bool ok = true;
    mb_foreach_ptr (const MbModel, model, models) {
        ok = ok && mb_ledger_watch(options->ledger, mb_series(options->project, model),
                                   find_oldest(watcher, model), options->clock.now, error);
    }
    return ok;
}

static bool start_watching(Watcher *watcher, const GPtrArray *models, GError **error)
{
    MbLedger *ledger = watcher->options->ledger;
    mb_foreach_ptr (const MbModel, model, models) {
        g_autoptr(GPtrArray) tables = timed_tables(watcher, model);
        for (guint i = 0; needs_oldest(watcher, model) && i < tables->len; i++) {
            count(watcher, tables->pdata[i]);
        }
    }
    return mb_reader_send_each(watcher->reader, error) && mb_ledger_begin(ledger, error) &&
           mb_ledger_end(ledger, record(watcher, models, error), error);
}

static GPtrArray *list_candidates(const MbInspectOptions *options, bool untimed,
                                  GHashTable *reasons)
{
    GPtrArray *models = g_ptr_array_new();
    mb_foreach_ptr (MbModel, model, options->models) {
        if (mb_model_is_classic(model) && !model->dbt->is_watched &&
            !g_hash_table_contains(reasons, model->name)) {
            g_ptr_array_add(models, model);
        }
    }
    mb_foreach (const MbUnwatched, unwatched, options->project->unwatched) {
        if (untimed && mb_model_is_classic(unwatched->model) &&
            unwatched->model->dbt->lacks_event_time) {
            g_ptr_array_add(models, (void *)unwatched->model);
        }
    }
    return models;
}

bool mb_classics_watch(const MbInspectOptions *options, bool untimed, GHashTable *reasons,
                       GError **error)
{
    g_autoptr(GPtrArray) models = list_candidates(options, untimed, reasons);
    if (models->len == 0) {
        return true;
    }
    g_autoptr(MbReader) reader = mb_project_reader(options->project, true, options->stop, error);
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    g_autoptr(GHashTable) tables = g_hash_table_new_full(NULL, NULL, NULL, free_table);
    Watcher watcher = {options, reader, known_columns, tables};
    for (guint i = 0; reader != NULL && i < models->len; i++) {
        g_autoptr(GPtrArray) its_tables = timed_tables(&watcher, models->pdata[i]);
        mb_foreach_ptr (const MbTable, of, its_tables) {
            look_up(&watcher, models->pdata[i], of);
        }
    }
    if (reader == NULL || !mb_reader_send_each(reader, error)) {
        return false;
    }
    for (guint i = models->len; i-- > 0;) {
        const MbModel *model = models->pdata[i];
        char *obstacle = find_obstacle(&watcher, model);
        if (obstacle != NULL) {
            g_hash_table_insert(reasons, g_strdup(model->name), obstacle);
            g_ptr_array_remove_index(models, i);
        }
    }
    return options->ledger == NULL || start_watching(&watcher, models, error);
}

bool mb_classic_last_run(const MbInspectOptions *options, const MbModel *model, MbTime *at,
                         GError **error)
{
    MbJob job = {.at = MB_TIME_MIN};
    bool ok = !mb_model_is_classic(model) ||
              mb_ledger_job(options->ledger, mb_series(options->project, model), &job, error);
    *at = job.at != MB_TIME_MIN ? job.at : MB_TIME_MAX;
    return ok;
}
