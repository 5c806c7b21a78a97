/* A batch's inputs are counted before it reads them. Rows that arrive in between then make it look
 * late, which costs a rebuild; counting afterwards would hide them for good.
 *
 * In a shared count, an input that this run leaves alone is counted once, for every model that
 * reads it. One that a parent is rewriting can be counted only where that is over, so its reader
 * counts all that is ready whenever it comes to a batch that has no count. */
#include "inputs.h"
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"

struct MbCounts {
    pthread_mutex_t mutex; /* Held while counting, so that no two workers count the same. */

    /* MbTable, or the MbInput of a model that counts for itself, to its latest MbRowCounts; or to
     * NULL once counting has failed. */
    GHashTable *taken;
};

MbCounts *mb_counts_new(void)
{
    MbCounts *counts = g_new(MbCounts, 1);
    *counts =
        (MbCounts){PTHREAD_MUTEX_INITIALIZER,
                   g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)mb_row_counts_free)};
    return counts;
}

void mb_counts_free(MbCounts *counts)
{
    g_hash_table_unref(counts->taken);
    g_free(counts);
}

/* A step that may wait shares no count either: its rows may arrive until it is found ready, and its
 * batches are not settled before then. */
static bool may_change_in_run(const MbSession *session, const MbStep *step, const MbTable *table)
{
    const MbModel *reader = step->model;
    for (guint i = 0; !table->is_source && i < reader->parents->len; i++) {
        if (mb_session_build(session, g_array_index(reader->parents, MbParent, i).model)->model) {
            return true;
        }
    }
    return reader->pre_hooks->len > 0 || step->may_wait;
}

static void want_for_every_reader(const MbSession *session, MbRowCounts *row_counts,
                                  const MbTable *table)
{
    mb_foreach_ptr (const MbStep, step, session->plan->steps) {
        const MbModel *reader = step->model;
        bool is_counted = mb_session_build(session, reader)->builder->owns_table;
        for (guint j = 0; is_counted && j < reader->inputs->len; j++) {
            const MbInput *input = reader->inputs->pdata[j];
            bool shares = input->table == table && !may_change_in_run(session, step, table);
            for (guint k = 0; shares && k < step->batches->len; k++) {
                mb_row_counts_want_reads(row_counts, reader, input, mb_step_batch(step, k)->window);
            }
        }
    }
}

static void want_what_is_ready(MbSession *session, MbRowCounts *row_counts, const MbTask *task,
                               const MbInput *input)
{
    pthread_mutex_lock(&session->mutex);
    g_autoptr(MbWindows) ready = mb_schedule_ready(session->schedule, task->step);
    pthread_mutex_unlock(&session->mutex);
    for (guint i = 0; i < ready->len; i++) {
        mb_row_counts_want_reads(row_counts, task->step->model, input, ready->at[i]);
    }
}

static bool answers_for(const MbRowCounts *row_counts, const MbTask *task, const MbInput *input)
{
    const MbModel *model = task->step->model;
    for (guint i = 0; i < task->count; i++) {
        MbWindow batch = mb_task_batch(task, i)->window;
        if (!mb_row_counts_has(row_counts, model,
                               mb_model_reads(model, input->before, input->after, batch))) {
            return false;
        }
    }
    return true;
}

/* Takes `row_counts` over. NULL if the input cannot be counted, which is no reason not to build. */
static MbRowCounts *count_or_warn(MbWorker *worker, const MbBuild *build, MbRowCounts *row_counts)
{
    g_autoptr(GError) error = NULL;
    if (mb_worker_count(worker, build, row_counts, &error)) {
        return row_counts;
    }
    if (error->code != MB_ERROR_CANCELLED) {
        mb_log(MB_LOG_WARNING, "%s: %s; --verify will have no count to compare with",
               build->model->name, error->message);
    }
    mb_row_counts_free(row_counts);
    return NULL;
}

static void *key_for(const MbSession *session, const MbTask *task, const MbInput *input)
{
    bool is_own = may_change_in_run(session, task->step, input->table);
    return is_own ? (void *)input : (void *)input->table;
}

/* Whether the input has been counted for the task, or has failed to be: `known` is then NULL. */
static bool is_taken(const MbSession *session, const MbTask *task, const MbInput *input,
                     void **known)
{
    return g_hash_table_lookup_extended(session->counts->taken, key_for(session, task, input), NULL,
                                        known) &&
           (*known == NULL || answers_for(*known, task, input));
}

static MbRowCounts *want_for(MbSession *session, const MbTask *task, const MbInput *input)
{
    MbRowCounts *row_counts = mb_row_counts_new(input->table);
    if (key_for(session, task, input) == input) {
        want_what_is_ready(session, row_counts, task, input);
    } else {
        want_for_every_reader(session, row_counts, input->table);
    }
    return row_counts;
}

static const MbRowCounts *counts_for(MbWorker *worker, const MbTask *task, const MbInput *input)
{
    MbSession *session = worker->session;
    void *known = NULL;
    if (!is_taken(session, task, input, &known)) {
        known = count_or_warn(worker, mb_session_build(session, task->step->model),
                              want_for(session, task, input));
        g_hash_table_insert(session->counts->taken, key_for(session, task, input), known);
    }
    return known;
}

typedef struct {
    void *key;
    GError *error;
} Asked;

static void ask_for_task(MbWorker *worker, const MbTask *task, GPtrArray *asked)
{
    MbSession *session = worker->session;
    const MbBuild *build = mb_session_build(session, task->step->model);
    mb_foreach_ptr (const MbInput, input, build->model->inputs) {
        void *key = key_for(session, task, input);
        if (input->table->event_time != NULL &&
            !g_hash_table_contains(session->counts->taken, key)) {
            MbRowCounts *row_counts = want_for(session, task, input);
            Asked *one = g_memdup2(&(Asked){key, NULL}, sizeof(Asked));
            g_ptr_array_add(asked, one);
            g_hash_table_insert(session->counts->taken, key, row_counts);
            mb_row_counts_ask(row_counts, worker->reader, build->sql.known_columns,
                              mb_model_timeout(build->model), &one->error);
        }
    }
}

void mb_counts_take_ahead(MbWorker *worker, const MbTask *tasks, guint count)
{
    g_autoptr(GPtrArray) asked = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++) {
        ask_for_task(worker, &tasks[i], asked);
    }
    mb_reader_send(worker->reader);
    mb_foreach_ptr (Asked, one, asked) {
        if (one->error != NULL) {
            g_hash_table_remove(worker->session->counts->taken, one->key);
            g_error_free(one->error);
        }
    }
}

void mb_counts_record_inputs(MbWorker *worker, const MbTask *task, GPtrArray *entries)
{
    const MbModel *model = task->step->model;
    MbCounts *counts = worker->session->counts;
    g_autofree const MbRowCounts **taken = g_new0(const MbRowCounts *, model->inputs->len);
    pthread_mutex_lock(&counts->mutex);
    for (guint i = 0; i < model->inputs->len; i++) {
        const MbInput *input = model->inputs->pdata[i];
        taken[i] = input->table->event_time != NULL ? counts_for(worker, task, input) : NULL;
    }
    mb_foreach_ptr (MbEntry, entry, entries) {
        GArray *inputs = mb_inputs_new();
        for (guint j = 0; j < model->inputs->len; j++) {
            if (taken[j] != NULL) {
                mb_row_counts_put_input(taken[j], model, model->inputs->pdata[j], entry->window,
                                        inputs);
            }
        }
        entry->inputs = inputs;
    }
    pthread_mutex_unlock(&counts->mutex);
}

static MbRowCounts *want_reads(const MbTask *task, const MbInput *input)
{
    MbRowCounts *counts = mb_row_counts_new(input->table);
    mb_row_counts_want_reads(counts, task->step->model, input, mb_task_window(task));
    return counts;
}

/* An input that could not be counted is not tried again, so that it draws one warning. */
static MbRowCounts *count_afresh(MbWorker *worker, const MbTask *task, const MbInput *input)
{
    MbCounts *counts = worker->session->counts;
    pthread_mutex_lock(&counts->mutex);
    bool has_failed = g_hash_table_contains(counts->taken, input);
    pthread_mutex_unlock(&counts->mutex);
    if (has_failed || input->table->event_time == NULL) {
        return NULL;
    }
    const MbBuild *build = mb_session_build(worker->session, task->step->model);
    MbRowCounts *row_counts = count_or_warn(worker, build, want_reads(task, input));
    if (row_counts == NULL) {
        pthread_mutex_lock(&counts->mutex);
        g_hash_table_insert(counts->taken, (void *)input, NULL);
        pthread_mutex_unlock(&counts->mutex);
    }
    return row_counts;
}

void mb_counts_record_afresh(MbWorker *worker, const MbTask *task, GPtrArray *entries)
{
    const MbModel *model = task->step->model;
    mb_foreach_ptr (MbEntry, entry, entries) {
        g_clear_pointer(&entry->inputs, g_array_unref);
        entry->inputs = mb_inputs_new();
    }
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        g_autoptr(MbRowCounts) row_counts = count_afresh(worker, task, input);
        for (guint i = 0; row_counts != NULL && i < entries->len; i++) {
            MbEntry *entry = entries->pdata[i];
            mb_row_counts_put_input(row_counts, model, input, entry->window, entry->inputs);
        }
    }
}

void mb_counts_replace(const MbModel *model, const MbInput *input, MbEntry *entry, MbMeasure now)
{
    const MbMeasure *first = mb_input_count(entry->inputs, model, input, entry->window);
    g_strlcpy(now.checksum, first != NULL ? first->checksum : "", sizeof now.checksum);
    entry->inputs = entry->inputs != NULL ? entry->inputs : mb_inputs_new();
    mb_inputs_put(entry->inputs, input->table->key,
                  mb_model_reads(model, input->before, input->after, entry->window), now);
}

bool mb_counts_fail_moved(const MbInput *input, GError **error)
{
    return mb_fail(
        error, MB_ERROR_WAREHOUSE,
        "%s was losing rows while it was read; try again once whatever loads it has finished",
        input->table->key);
}

bool mb_counts_confirm(MbWorker *worker, const MbTask *task, const MbInput *input,
                       GPtrArray *entries, bool *has_lost, GError **error)
{
    const MbModel *model = task->step->model;
    const MbEntry *first = entries->pdata[0];
    if (mb_input_count(first->inputs, model, input, first->window) == NULL) {
        return true;
    }
    g_autoptr(MbRowCounts) counts = want_reads(task, input);
    mb_row_counts_leave_out_hash(counts);
    if (!mb_worker_count(worker, mb_session_build(worker->session, model), counts, error)) {
        return false;
    }
    mb_foreach_ptr (MbEntry, entry, entries) {
        MbMeasure now = mb_row_counts_read(
            counts, model, mb_model_reads(model, input->before, input->after, entry->window));
        if (mb_loss_shows(mb_input_count(entry->inputs, model, input, entry->window), &now)) {
            mb_counts_replace(model, input, entry, now);
            *has_lost = true;
        }
    }
    return !*has_lost || mb_counts_fail_moved(input, error);
}

void mb_counts_record_checksums(MbWorker *worker, const MbModel *model, GPtrArray *entries)
{
    const MbBuild *build = mb_session_build(worker->session, model);
    MbTable written = model->table;
    written.loaded_at_field = NULL;
    g_autoptr(MbRowCounts) row_counts = mb_row_counts_new(&written);
    for (guint i = 0; i < entries->len; i++) {
        mb_row_counts_want(row_counts, model, ((const MbEntry *)entries->pdata[i])->window);
    }
    g_autoptr(GError) error = NULL;
    if (!mb_worker_count(worker, build, row_counts, &error)) {
        mb_log(MB_LOG_WARNING, "%s: no checksum was recorded: %s", model->name, error->message);
        return;
    }
    mb_foreach_ptr (MbEntry, entry, entries) {
        entry->checksum = g_strdup(mb_row_counts_read(row_counts, model, entry->window).checksum);
    }
}

void mb_inputs_ask_lookups(MbWorker *worker, const MbBuild *build, GError **error)
{
    mb_foreach_ptr (const MbInput, input, build->model->inputs) {
        if (!g_hash_table_contains(build->sql.known_columns, input->table->key)) {
            mb_ask_lookup(worker->reader, input->table, mb_model_lookup_timeout(build->model),
                          build->sql.known_columns, NULL, error);
        }
    }
}

bool mb_inputs_look_up(MbWorker *worker, const MbBuild *build, GError **error)
{
    mb_inputs_ask_lookups(worker, build, error);
    return mb_reader_send(worker->reader);
}
