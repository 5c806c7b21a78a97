#include "risks.h"

#include "mbplan/plan/load/staleness.h"
#include "mbplan/verify/losses.h"

typedef struct {
    MbWorker *worker;
    const MbStep *step;
    MbBuild *build;
    const GPtrArray *entries;
    GArray *parts;
    bool only_asks; /* It ends as soon as it has put a question about retention. */
} Assessment;

static void clear_part(void *part)
{
    mb_window_counts_clear(&((MbRiskPart *)part)->now);
}

static void clear_risk(void *risk)
{
    mb_loss_found_clear(&((MbRisk *)risk)->found);
}

static const MbEntry *entry_of(const Assessment *a, const MbRiskPart *part)
{
    return a->entries->pdata[part->batch];
}

static void add_part(Assessment *a, guint batch, const MbReplayedSpan *span, MbWindow window)
{
    MbRiskPart part = {batch, span, .now.inputs = NULL};
    const MbEntry *record = mb_risk_part_record(&part);
    MbRiskPart *last =
        a->parts->len > 0 ? &g_array_index(a->parts, MbRiskPart, a->parts->len - 1) : NULL;
    if (last == NULL || last->batch != batch || mb_risk_part_record(last) != record ||
        mb_risk_part_comparison(last) != mb_risk_part_comparison(&part) ||
        (last->span == NULL) != (span == NULL)) {
        part.now.window = record != NULL ? record->window : window;
        part.now.inputs = mb_inputs_new();
        g_array_append_val(a->parts, part);
    } else if (record == NULL) {
        last->now.window.end = window.end;
    }
}

static void cut_into_parts(Assessment *a, const GArray *replay)
{
    for (guint batch = 0; batch < a->entries->len; batch++) {
        MbWindow window = ((const MbEntry *)a->entries->pdata[batch])->window;
        mb_foreach_replayed (span, replay, window) {
            if (span->window.start > window.start) {
                add_part(a, batch, NULL, (MbWindow){window.start, span->window.start});
            }
            add_part(a, batch, span, mb_window_intersect(span->window, window));
            window.start = span->window.end;
        }
        if (!mb_window_is_empty(window)) {
            add_part(a, batch, NULL, window);
        }
    }
}

/* ---- Counting ---- */

static MbRowCounts *want_own_rows(const MbStep *step, MbRowCounts *counts)
{
    counts = counts != NULL ? counts : mb_row_counts_new(&step->model->table);
    mb_row_counts_leave_out_hash(counts);
    mb_foreach (const MbBatch, each, step->batches) {
        mb_row_counts_want(counts, step->model, each->window);
    }
    return counts;
}

void mb_risks_ask_own_rows(MbWorker *worker, const MbStep *step)
{
    MbBuild *build = mb_session_build(worker->session, step->model);
    if (build->own_rows == NULL && build->table_exists && step->model->table.event_time != NULL) {
        build->own_rows = want_own_rows(step, NULL);
        mb_row_counts_ask(build->own_rows, worker->reader, build->sql.known_columns,
                          mb_model_timeout(step->model), &build->own_rows_error);
    }
}

/* All of the step's batches are counted at once, and again only for a window that cuts one. */
static bool own_rows(MbWorker *worker, const MbStep *step, MbWindow window, MbMeasure *rows,
                     GError **error)
{
    MbBuild *build = mb_session_build(worker->session, step->model);
    if (build->own_rows == NULL || build->own_rows_error != NULL ||
        !mb_row_counts_has(build->own_rows, step->model, window)) {
        g_autoptr(MbRowCounts) counts = want_own_rows(step, g_steal_pointer(&build->own_rows));
        g_clear_error(&build->own_rows_error);
        mb_row_counts_want(counts, step->model, window);
        if (!mb_worker_count(worker, build, counts, error)) {
            return false;
        }
        build->own_rows = g_steal_pointer(&counts);
    }
    *rows = mb_row_counts_read(build->own_rows, step->model, window);
    return true;
}

bool mb_risks_own_rows(MbWorker *worker, const MbStep *step, MbWindow batch, MbMeasure *rows,
                       GError **error)
{
    pthread_mutex_lock(&worker->session->assessing);
    bool ok = own_rows(worker, step, batch, rows, error);
    pthread_mutex_unlock(&worker->session->assessing);
    return ok;
}

/* Where nothing was read, only rows in the table can be at risk. An open batch that is less than a
 * day old has no history, so a regular run that meets it for the first time need not count them. */
static bool choose_parts(const Assessment *a, GError **error)
{
    MbTime now = a->worker->session->options->clock.now;
    mb_foreach (MbRiskPart, part, a->parts) {
        MbWindow batch = entry_of(a, part)->window;
        MbWindow own = mb_window_intersect(batch, part->now.window);
        bool has_record = mb_risk_part_record(part) != NULL;
        bool needs_count = !mb_risk_part_knows_what_it_read(a->step->model, part) &&
                           (MIN(batch.end, batch.start + MB_DAY) <= now || has_record);
        if (needs_count && !own_rows(a->worker, a->step, own, &part->now.table, error)) {
            return false;
        }
        part->is_looked_at = has_record || part->now.table.rows > 0;
        part->is_vacant = needs_count && !part->is_looked_at;
    }
    return true;
}

/* An entry that has counts, but none of this input, has been warned of. Only a repair stops at
 * that. */
static bool count_input(const Assessment *a, const MbInput *input, GError **error)
{
    const MbModel *model = a->step->model;
    g_autoptr(MbRowCounts) counts = mb_row_counts_new(input->table);
    g_autoptr(GPtrArray) uncounted = g_ptr_array_new();
    mb_row_counts_leave_out_hash(counts);
    mb_foreach (MbRiskPart, part, a->parts) {
        const MbEntry *entry = entry_of(a, part);
        MbWindow read = mb_input_window(mb_risk_part_record(part), model, input, part->now.window);
        const MbMeasure *taken = mb_inputs_find(entry->inputs, input->table->key, read);
        bool has_failed = entry->regular && entry->inputs != NULL &&
                          mb_input_count(entry->inputs, model, input, entry->window) == NULL;
        if (part->is_looked_at && taken != NULL) {
            mb_inputs_put(part->now.inputs, input->table->key, read, *taken);
        } else if (part->is_looked_at && !has_failed) {
            mb_row_counts_want(counts, model, read);
            g_ptr_array_add(uncounted, part);
        }
    }
    if (!mb_worker_count(a->worker, a->build, counts, error)) {
        return false;
    }
    mb_foreach_ptr (MbRiskPart, part, uncounted) {
        MbWindow read = mb_input_window(mb_risk_part_record(part), model, input, part->now.window);
        mb_inputs_put(part->now.inputs, input->table->key, read,
                      mb_row_counts_read(counts, model, read));
    }
    return true;
}

static MbLossSearch new_search(const Assessment *a)
{
    const MbSession *session = a->worker->session;
    return (MbLossSearch){session->ledger, session->project, a->step->model, a->build->retentions,
                          .is_before_rebuild = true};
}

static bool may_have_lost_rows(const MbRiskPart *part, MbTime new_table_at)
{
    return mb_risk_part_shows_loss(part) ||
           (mb_risk_part_record(part) != NULL && part->span->built_by->read_at < new_table_at);
}

static bool count_parts(const Assessment *a, GError **error)
{
    MbLossSearch search = new_search(a);
    pthread_mutex_lock(&a->worker->session->mutex);
    bool ok = mb_losses_find_new_tables(&search, error);
    pthread_mutex_unlock(&a->worker->session->mutex);
    ok = ok && choose_parts(a, error);
    mb_foreach_ptr (const MbInput, input, a->step->model->inputs) {
        ok = ok && (input->table->event_time == NULL || count_input(a, input, error));
    }
    mb_foreach (MbRiskPart, part, a->parts) {
        ok = ok &&
             (!may_have_lost_rows(part, search.new_table_at) ||
              own_rows(a->worker, a->step, entry_of(a, part)->window, &part->now.table, error));
    }
    return ok;
}

static bool ask_retention(const Assessment *a, GError **error)
{
    MbSession *session = a->worker->session;
    g_autoptr(MbRetentions) retentions = mb_retentions_new();
    pthread_mutex_lock(&session->mutex);
    bool ok =
        mb_retentions_want(retentions, session->ledger, session->project, a->step->model, error);
    pthread_mutex_unlock(&session->mutex);
    if (ok) {
        mb_retentions_ask(retentions, a->worker->reader, a->build->sql.known_columns);
    }
    if (ok && a->only_asks) {
        a->build->retentions_asked = g_steal_pointer(&retentions);
        return false;
    }
    mb_reader_send(a->worker->reader);
    if (!ok || !mb_retentions_check(retentions, a->step->model, error)) {
        return false;
    }
    g_clear_pointer(&a->build->retentions, mb_retentions_free);
    a->build->retentions = g_steal_pointer(&retentions);
    return true;
}

/* ---- Finding losses ---- */

static bool search(const Assessment *a, const MbRiskPart *part, MbLossFound *found,
                   bool *lacks_retention, GError **error)
{
    MbSession *session = a->worker->session;
    MbLossSearch search = new_search(a);
    mb_loss_found_clear(found);
    found->loss = (MbLoss){0};
    pthread_mutex_lock(&session->mutex);
    bool ok = mb_losses_find(&search, part->span, &part->now, found, error);
    pthread_mutex_unlock(&session->mutex);
    *lacks_retention = search.lacks_retention;
    return ok;
}

/* The retention is asked for once, and again if the input has lost more rows since. */
static bool find_loss(const Assessment *a, const MbRiskPart *part, MbLossFound *found,
                      GError **error)
{
    MbBuild *build = a->build;
    g_autoptr(MbRetentions) answered = g_steal_pointer(&build->retentions_asked);
    if (answered != NULL && mb_retentions_check(answered, a->step->model, NULL)) {
        g_clear_pointer(&build->retentions, mb_retentions_free);
        build->retentions = g_steal_pointer(&answered);
    }
    if (build->retentions == NULL ||
        mb_retentions_are_outdated(build->retentions, a->step->model, part->now.inputs)) {
        g_clear_pointer(&build->retentions, mb_retentions_free);
        build->retentions = mb_retentions_new();
    }
    bool lacks_retention = false;
    return search(a, part, found, &lacks_retention, error) &&
           (!lacks_retention ||
            (ask_retention(a, error) && search(a, part, found, &lacks_retention, error)));
}

static void recall_loss(const MbRiskPart *part, MbLossFound *found)
{
    if (part->span != NULL && mb_loss_is_of_input(mb_replayed_loss(part->span))) {
        found->loss = mb_replayed_loss(part->span);
        found->note = g_strdup(part->span->loss_seen_by->note);
    }
}

/* A table that is read whole may lose rows between a diff and the repair that it proposed. Once a
 * parent has been rebuilt, though, the diff no longer says what to expect. */
static int64_t rows_due(const Assessment *a, const MbRiskPart *part, const MbLossFound *found)
{
    MbSession *session = a->worker->session;
    const MbModel *model = a->step->model;
    const MbEntry *comparison = mb_risk_part_comparison(part);
    if (comparison == NULL || comparison->status != MB_ENTRY_DIFFERS || !model->reads_whole_table ||
        found->loss.kind != MB_LOSS_NONE ||
        mb_shrink_policy(model, found->loss) == MB_ON_SHRINK_FOLLOW) {
        return 0;
    }
    pthread_mutex_lock(&session->mutex);
    bool is_stale =
        mb_staleness_was_rewritten(session->ledger, session->project, model, part->now.window);
    pthread_mutex_unlock(&session->mutex);
    return is_stale || found->explained != NULL ? 0 : comparison->rows_affected;
}

static GArray *assess(const Assessment *a, GError **error)
{
    const MbModel *model = a->step->model;
    bool can_count =
        a->build->table_exists && a->worker->reader != NULL && model->table.event_time != NULL;
    if (can_count && !count_parts(a, error)) {
        return NULL;
    }
    g_autoptr(GArray) risks = mb_array_new(sizeof(MbRisk), clear_risk);
    mb_foreach (const MbRiskPart, part, a->parts) {
        g_auto(MbLossFound) found = {0};
        if (!can_count) {
            recall_loss(part, &found);
        } else if (part->is_looked_at && !find_loss(a, part, &found, error)) {
            return NULL;
        }
        if (part->batch == risks->len) {
            g_array_append_vals(risks, &(MbRisk){.has_all_inputs = true, .knows_inputs = true}, 1);
        }
        MbRisk *risk = &g_array_index(risks, MbRisk, part->batch);
        int64_t due = rows_due(a, part, &found);
        risk->rows_due = MAX(risk->rows_due, due);
        mb_risk_add(risk, model, part, &found);
    }
    return g_steal_pointer(&risks);
}

static GArray *assess_step(MbWorker *worker, const MbStep *step, const GPtrArray *entries,
                           bool only_asks, GError **error)
{
    MbSession *session = worker->session;
    MbWindow window = mb_window_hull(((const MbEntry *)entries->pdata[0])->window,
                                     ((const MbEntry *)entries->pdata[entries->len - 1])->window);
    pthread_mutex_lock(&session->mutex);
    g_autoptr(GPtrArray) history =
        mb_ledger_entries(session->ledger, mb_series(session->project, step->model), window, error);
    pthread_mutex_unlock(&session->mutex);
    if (history == NULL) {
        return NULL;
    }
    g_autoptr(GArray) replay = mb_replay(history, window, NULL);
    g_autoptr(GArray) parts = mb_array_new(sizeof(MbRiskPart), clear_part);
    Assessment assessment = {worker,  step,  mb_session_build(session, step->model),
                             entries, parts, only_asks};
    cut_into_parts(&assessment, replay);
    pthread_mutex_lock(&session->assessing);
    GArray *risks = assess(&assessment, error);
    pthread_mutex_unlock(&session->assessing);
    return risks;
}

GArray *mb_risks_assess(MbWorker *worker, const MbStep *step, const GPtrArray *entries,
                        GError **error)
{
    return assess_step(worker, step, entries, false, error);
}

void mb_risks_ask_retention(MbWorker *worker, const MbStep *step, const GPtrArray *entries)
{
    if (mb_session_build(worker->session, step->model)->retentions_asked == NULL) {
        g_autoptr(GArray) unused = assess_step(worker, step, entries, true, NULL);
    }
}
