/* Counts a batch's inputs before it reads them. Rows that arrive in between then make it look late,
 * which costs a rebuild; counting afterwards would hide them for good.
 *
 * An input that this run leaves alone is counted once, for every model that reads it. One that a
 * parent is rewriting can be counted only where that is over, so its reader counts all that is
 * ready whenever it comes to a batch that has no count. */
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "session.h"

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

static bool may_change_in_run(const MbSession *session, const MbModel *reader, const MbTable *table)
{
    for (guint i = 0; !table->is_source && i < reader->parents->len; i++) {
        if (mb_session_build(session, g_array_index(reader->parents, MbParent, i).model)->model) {
            return true;
        }
    }
    return reader->pre_hooks->len > 0;
}

static void want_for_every_reader(const MbSession *session, MbRowCounts *row_counts,
                                  const MbTable *table)
{
    mb_foreach_ptr (const MbStep, step, session->plan->steps) {
        const MbModel *reader = step->model;
        bool is_counted = mb_session_build(session, reader)->builder->build != NULL;
        for (guint j = 0; is_counted && j < reader->inputs->len; j++) {
            const MbInput *input = reader->inputs->pdata[j];
            bool shares = input->table == table && !may_change_in_run(session, reader, table);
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

/* NULL if the input cannot be counted. That is no reason not to build. */
static const MbRowCounts *counts_for(MbWorker *worker, const MbTask *task, const MbInput *input)
{
    MbSession *session = worker->session;
    const MbBuild *build = mb_session_build(session, task->step->model);
    bool is_own = may_change_in_run(session, build->model, input->table);
    void *key = is_own ? (void *)input : (void *)input->table;
    void *known = NULL;
    if (g_hash_table_lookup_extended(session->counts->taken, key, NULL, &known) &&
        (known == NULL || answers_for(known, task, input))) {
        return known;
    }
    MbRowCounts *row_counts = mb_row_counts_new(input->table);
    if (is_own) {
        want_what_is_ready(session, row_counts, task, input);
    } else {
        want_for_every_reader(session, row_counts, input->table);
    }
    g_autoptr(GError) error = NULL;
    if (!mb_worker_count(worker, build, row_counts, &error)) {
        g_clear_pointer(&row_counts, mb_row_counts_free);
        if (error->code != MB_ERROR_CANCELLED) {
            mb_log(MB_LOG_WARNING, "%s: %s; --verify will have no count to compare with",
                   build->model->name, error->message);
        }
    }
    g_hash_table_insert(session->counts->taken, key, row_counts);
    return row_counts;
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

bool mb_inputs_look_up(MbWorker *worker, const MbBuild *build, GError **error)
{
    mb_foreach_ptr (const MbInput, input, build->model->inputs) {
        if (!g_hash_table_contains(build->sql.known_columns, input->table->key)) {
            mb_ask_lookup(worker->reader, input->table, mb_model_lookup_timeout(build->model),
                          build->sql.known_columns, NULL, error);
        }
    }
    return mb_reader_send(worker->reader);
}
