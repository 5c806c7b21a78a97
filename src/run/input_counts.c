/* Counts a batch's inputs before it reads them. Rows that arrive in between then make it look late,
 * which costs a rebuild; counting afterwards would hide them for good.
 *
 * An input that this run leaves alone is counted once, for every model that reads it. One that a
 * parent is rewriting can be counted only where that is over, so its reader counts all that is
 * ready whenever it comes to a batch that has no count. */
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/verify/row_counts.h"
#include "session.h"

struct MbCounts {
    pthread_mutex_t mutex; /* Held while counting, so that no two workers count the same. */

    /* MbTable, or the MbInput of a model that counts for itself, to its latest MbCensus; or to NULL
     * once counting has failed. */
    GHashTable *taken;
};

static void free_census(void *census)
{
    if (census != NULL) {
        mb_census_free(census);
    }
}

MbCounts *mb_counts_new(void)
{
    MbCounts *counts = g_new(MbCounts, 1);
    *counts =
        (MbCounts){PTHREAD_MUTEX_INITIALIZER, g_hash_table_new_full(NULL, NULL, NULL, free_census)};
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

static void want_for_every_reader(const MbSession *session, MbCensus *census, const MbTable *table)
{
    for (guint i = 0; i < session->plan->steps->len; i++) {
        const MbStep *step = session->plan->steps->pdata[i];
        const MbModel *reader = step->model;
        for (guint j = 0; mb_model_owns_table(reader) && j < reader->inputs->len; j++) {
            const MbInput *input = reader->inputs->pdata[j];
            bool shares = input->table == table && !may_change_in_run(session, reader, table);
            for (guint k = 0; shares && k < step->batches->len; k++) {
                mb_census_want_reads(census, reader, input, mb_step_batch(step, k)->window);
            }
        }
    }
}

static void want_what_is_ready(MbSession *session, MbCensus *census, const MbTask *task,
                               const MbInput *input)
{
    pthread_mutex_lock(&session->mutex);
    g_autoptr(MbWindows) ready = mb_schedule_ready(session->schedule, task->step);
    pthread_mutex_unlock(&session->mutex);
    for (guint i = 0; i < ready->len; i++) {
        mb_census_want_reads(census, task->step->model, input, ready->at[i]);
    }
}

static bool answers_for(const MbCensus *census, const MbTask *task, const MbInput *input)
{
    const MbModel *model = task->step->model;
    for (guint i = task->first; i < task->first + task->count; i++) {
        MbWindow batch = mb_step_batch(task->step, i)->window;
        if (!mb_census_has(census, model,
                           mb_model_reads(model, input->before, input->after, batch))) {
            return false;
        }
    }
    return true;
}

/* NULL if the input cannot be counted. That is no reason not to build. */
static const MbCensus *census_for(MbWorker *worker, const MbTask *task, const MbInput *input)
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
    MbCensus *census = mb_census_new(input->table);
    if (is_own) {
        want_what_is_ready(session, census, task, input);
    } else {
        want_for_every_reader(session, census, input->table);
    }
    g_autoptr(GError) error = NULL;
    if (!mb_census_take(census, worker->link, build->sql.dialect, build->sql.shapes,
                        mb_site_patience(build->model), &error)) {
        g_clear_pointer(&census, mb_census_free);
        if (error->code != MB_ERROR_CANCELLED) {
            mb_log(MB_LOG_WARNING, "%s: %s; --verify will have no count to compare with",
                   build->model->name, error->message);
        }
    }
    g_hash_table_insert(session->counts->taken, key, census);
    return census;
}

void mb_counts_record_inputs(MbWorker *worker, const MbTask *task, GPtrArray *entries)
{
    const MbModel *model = task->step->model;
    MbCounts *counts = worker->session->counts;
    g_autofree const MbCensus **taken = g_new0(const MbCensus *, model->inputs->len);
    pthread_mutex_lock(&counts->mutex);
    for (guint i = 0; i < model->inputs->len; i++) {
        const MbInput *input = model->inputs->pdata[i];
        taken[i] = input->table->event_time != NULL ? census_for(worker, task, input) : NULL;
    }
    for (guint i = 0; i < entries->len; i++) {
        MbEntry *entry = entries->pdata[i];
        json_auto_t *inputs = json_object();
        for (guint j = 0; j < model->inputs->len; j++) {
            if (taken[j] != NULL) {
                mb_census_put_input(taken[j], model, model->inputs->pdata[j], entry->window,
                                    inputs);
            }
        }
        entry->inputs = mb_inputs_format(inputs);
    }
    pthread_mutex_unlock(&counts->mutex);
}

void mb_counts_record_checksums(MbWorker *worker, const MbModel *model, GPtrArray *entries)
{
    const MbBuild *build = mb_session_build(worker->session, model);
    MbTable written = model->table;
    written.relation = *build->sql.into;
    written.loaded_at_field = NULL;
    g_autoptr(GHashTable) shapes = mb_shapes_new();
    mb_shapes_put(shapes, &written,
                  build->aside.name != NULL ? build->output
                                            : g_hash_table_lookup(build->sql.shapes, written.key));
    g_autoptr(MbCensus) census = mb_census_new(&written);
    for (guint i = 0; i < entries->len; i++) {
        mb_census_want(census, model, ((const MbEntry *)entries->pdata[i])->window);
    }
    g_autoptr(GError) error = NULL;
    if (!mb_census_take(census, worker->link, build->sql.dialect, shapes, mb_site_patience(model),
                        &error)) {
        mb_log(MB_LOG_WARNING, "%s: no checksum was recorded: %s", model->name, error->message);
        return;
    }
    for (guint i = 0; i < entries->len; i++) {
        MbEntry *entry = entries->pdata[i];
        entry->checksum = g_strdup(mb_census_read(census, model, entry->window).checksum);
    }
}
