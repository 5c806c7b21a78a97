#include "erasure.h"
#include "run/counts/inputs.h"

#include "risks.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"

enum {
    FIRST_GROUP = 4,

    /* History expires from its start, so after this many batches with all of their inputs, no later
     * one has expired. One alone may hold a stray old row. */
    WHOLE_BATCHES = 2,
};

typedef struct {
    int64_t expired;      /* Rows whose input no longer has them. */
    int64_t before_begin; /* Rows that a full refresh does not build again. */
    bool is_barred;       /* By `on_shrink: keep`. */
    int whole_batches;
} Erasure;

static bool count_table(MbWorker *worker, const MbBuild *build, MbWindow window, int64_t *rows,
                        GError **error)
{
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(&build->model->table);
    window = mb_window_intersect(window, MB_PLAUSIBLE_TIMES);
    mb_row_counts_leave_out_hash(counts);
    mb_row_counts_want(counts, build->model, window);
    bool ok = mb_worker_count(worker, build, counts, error);
    *rows = mb_row_counts_read(counts, build->model, window).rows;
    return ok;
}

static bool assess_group(MbWorker *worker, const MbStep *step, guint first, guint end,
                         Erasure *erasure, GError **error)
{
    g_autoptr(GPtrArray) entries = mb_entries_new();
    for (guint i = first; i < end; i++) {
        const MbBatch *batch = mb_step_batch(step, i);
        if (mb_batch_purpose(batch) == MB_FOR_RANGE) {
            g_ptr_array_add(entries,
                            mb_entry_new(batch->window, MB_ENTRY_RUNNING, MB_ORIGIN_RUN, 0));
        }
    }
    if (entries->len == 0) {
        return true;
    }
    g_autoptr(GArray) risks = mb_risks_assess(worker, step, entries, error);
    for (guint i = 0; risks != NULL && i < risks->len; i++) {
        const MbRisk *risk = &g_array_index(risks, MbRisk, i);
        MbLoss loss = risk->found.loss;
        if (!mb_shrink_permits(step->model, loss, MB_FOR_RANGE,
                               worker->session->request.allow_shrink)) {
            erasure->is_barred = true;
        } else if (loss.kind == MB_LOSS_EXPIRED || loss.kind == MB_LOSS_EMPTIED) {
            erasure->expired += risk->rows_lost;
        }
        erasure->whole_batches += risk->has_all_inputs;
    }
    return risks != NULL;
}

static bool must_keep(const MbSession *session, const MbStep *step)
{
    return step->full_refresh && mb_shrink_keeps_any(step->model) && !session->request.allow_shrink;
}

static bool assess_batches(MbWorker *worker, const MbStep *step, Erasure *erasure, GError **error)
{
    /* A deletion, which `keep` also protects, can be anywhere. */
    bool looks_at_all = must_keep(worker->session, step);
    guint size = FIRST_GROUP;
    for (guint first = 0; first < step->batches->len; first += size, size *= 2) {
        if (!looks_at_all && erasure->whole_batches >= WHOLE_BATCHES) {
            break;
        }
        if (!assess_group(worker, step, first, MIN(first + size, step->batches->len), erasure,
                          error)) {
            return false;
        }
    }
    return true;
}

/* An input that is not there yet is for a parent or a hook to make. */
static bool knows_inputs(const MbBuild *build)
{
    mb_foreach_ptr (const MbInput, input, build->model->inputs) {
        if (!g_hash_table_contains(build->sql.known_columns, input->table->key)) {
            return false;
        }
    }
    return build->model->inputs->len > 0;
}

static bool assess_step(MbWorker *worker, const MbStep *step, Erasure *erasure, GError **error)
{
    const MbModel *model = step->model;
    const MbBuild *build = mb_session_build(worker->session, model);
    bool is_replaced = step->full_refresh && build->builder->owns_table;
    MbWindow before_begin = {model->frozen_before, is_replaced ? model->begin : MB_TIME_MIN};
    mb_jobs_watch(worker, model);
    return mb_inputs_look_up(worker, build, error) &&
           (!knows_inputs(build) || assess_batches(worker, step, erasure, error)) &&
           count_table(worker, build, before_begin, &erasure->before_begin, error);
}

static void warn(const MbStep *step, const Erasure *erasure)
{
    g_autoptr(GString) which = g_string_new(NULL);
    if (erasure->expired > 0) {
        g_string_printf(which, "%s that its inputs no longer have",
                        mb_count(erasure->expired, "row", "rows").text);
    }
    if (erasure->before_begin > 0) {
        g_string_append_printf(which, "%s%s from before its begin", which->len > 0 ? ", and " : "",
                               mb_count(erasure->before_begin, "row", "rows").text);
    }
    mb_log(MB_LOG_WARNING,
           "%s: this %s erases %s%s; `on_shrink: keep` or `frozen_before` would protect them",
           step->model->name, step->full_refresh ? "full refresh" : "range", which->str,
           step->model->children->len > 0 ? ", and its children will follow" : "");
}

static bool is_given(const MbStep *step)
{
    bool has_range = false;
    mb_foreach (const MbBatch, batch, step->batches) {
        has_range |= mb_batch_purpose(batch) == MB_FOR_RANGE;
    }
    return has_range && step->error == NULL && step->model->table.event_time != NULL;
}

static bool has_table(MbWorker *worker, const MbModel *model)
{
    const MbBuilder *builder = mb_session_build(worker->session, model)->builder;
    if (builder->find_table != NULL) {
        return builder->find_table(worker, model);
    }
    return builder->owns_table && worker->session->presence[model->index] == MB_TABLE_PRESENT;
}

/* For a builder whose rows cannot be seen before they replace the old ones. */
static bool would_empty_table(const MbSession *session, const MbStep *step, const Erasure *erasure)
{
    const MbBuild *build = mb_session_build(session, step->model);
    bool would = step->full_refresh && erasure->expired > 0 && !session->request.allow_shrink &&
                 !build->builder->owns_table;
    mb_foreach_ptr (const MbInput, input, step->model->inputs) {
        const MbRetention *retention =
            would ? mb_retentions_get(build->retentions, step->model, input) : NULL;
        would = retention != NULL && retention->oldest == MB_TIME_MAX;
    }
    return would;
}

/* Returns the rows that the step would erase. */
static int64_t review_step(MbWorker *worker, MbStep *step)
{
    Erasure erasure = {0};
    g_autoptr(GError) failure = NULL;
    if (!assess_step(worker, step, &erasure, &failure)) {
        /* A table that cannot be counted, such as one with a renamed column, is what a full refresh
         * is for. */
        if (must_keep(worker->session, step) || mb_reader_is_down(worker->reader) ||
            failure->code == MB_ERROR_TRANSIENT || failure->code == MB_ERROR_CANCELLED) {
            step->error = g_steal_pointer(&failure);
        } else {
            mb_log(MB_LOG_WARNING, "%s: cannot tell whether this erases history: %s",
                   step->model->name, failure->message);
        }
        return 0;
    }
    if (must_keep(worker->session, step) && (erasure.is_barred || erasure.before_begin > 0)) {
        mb_fail(
            &step->error, MB_ERROR_REFUSED,
            "a full refresh would erase rows that it cannot build again, and on_shrink is keep; "
            "if that is intended, run again with --allow-shrink");
        return 0;
    }
    if (would_empty_table(worker->session, step, &erasure)) {
        mb_fail(
            &step->error, MB_ERROR_REFUSED,
            "its inputs are empty, so a full refresh would empty its table; if that is intended, "
            "run again with --allow-shrink");
        return 0;
    }
    if (erasure.expired + erasure.before_begin > 0) {
        warn(step, &erasure);
    }
    return erasure.expired + erasure.before_begin;
}

bool mb_erasure_confirm(MbWorker *worker, GError **error)
{
    const MbSession *session = worker->session;
    const MbObserver *observer = &session->options->observer;
    int64_t rows = 0;
    mb_foreach_ptr (MbStep, step, session->plan->steps) {
        const MbBuilder *builder = mb_session_build(session, step->model)->builder;
        rows += is_given(step) && has_table(worker, step->model) ? review_step(worker, step) : 0;
        if (builder->release != NULL) {
            builder->release(worker);
        }
    }
    return rows == 0 || session->request.allow_shrink || observer->confirm_erasure == NULL ||
           observer->confirm_erasure(rows, observer->context) ||
           mb_fail(error, MB_ERROR_REFUSED, "nothing was built, and the rows were kept");
}

bool mb_erasure_check_emptying(MbWorker *worker, const MbStep *step, GError **error)
{
    const MbBuild *build = mb_session_build(worker->session, step->model);
    bool has_rows = false;
    if (!build->table_exists || worker->session->request.allow_shrink) {
        return true;
    }
    return mb_table_has_rows(worker, build, &has_rows, error) &&
           (!has_rows || mb_fail(error, MB_ERROR_REFUSED,
                                 "the full refresh yields no rows, so the table was left as it is; "
                                 "check its inputs and its begin, or to empty it run again with "
                                 "--allow-shrink"));
}
