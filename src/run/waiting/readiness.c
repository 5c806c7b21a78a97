/* Finds out which of a step's batches are ready, once its parents are over, and records those that
 * are not. The parents are taken from the ledger, which knows of this run's work and of any
 * other's.
 */
#include "conditions.h"
#include "run/journal.h"

#include "mbplan/base/error.h"
#include "mbplan/base/secret.h"
#include "mbplan/plan/batch_spans.h"
#include "mbplan/plan/load/staleness.h"
#include "mbplan/plan/range.h"
#include "mbplan/plan/waiting.h"
#include "mbplan/run/builders.h"

#include <string.h>

/* What holds back any batch, and what holds back one that is waiting already. */
typedef struct {
    GArray *any, *waiting;
} Awaited;

static bool has_waited_for_parent(const MbCoverage *coverage)
{
    bool has = false;
    mb_foreach (const MbSpan, span, coverage->spans) {
        has |= span->state == MB_STATE_WAITING && mb_span_waits_for_parent(span);
    }
    return has;
}

/* A plain run skips the readers of what fails in it, and the next run tries both again. --due may
 * leave the parent alone for a day, so there its readers wait. They also go on waiting, in any run,
 * for a parent whose first batch --due has yet to build, since that has no table. */
static bool read_awaited(MbSession *session, const MbModel *model, Awaited *awaited, GError **error)
{
    MbTime now = session->survey->now;
    bool has_waited = has_waited_for_parent(mb_survey_coverage(session->survey, model));
    mb_foreach (const MbParent, parent, model->parents) {
        pthread_mutex_lock(&session->mutex);
        g_autoptr(MbCoverage) above =
            mb_ledger_coverage(session->ledger, mb_series(session->project, parent->model), error);
        pthread_mutex_unlock(&session->mutex);
        if (above == NULL) {
            return false;
        }
        bool awaits_all = session->request.due || (has_waited && !above->has_success);
        mb_awaited_add(awaited->any, model, parent, above,
                       awaits_all ? MB_AWAIT_UNBUILT : MB_AWAIT_WAITING, now);
        mb_awaited_add(awaited->waiting, model, parent, above,
                       awaits_all ? MB_AWAIT_UNBUILT : MB_AWAIT_FAILED, now);
    }
    return true;
}

static bool hold_for_parents(MbSession *session, const MbStep *step, GError **error)
{
    g_autoptr(GArray) any = mb_spans_new();
    g_autoptr(GArray) waiting = mb_spans_new();
    if (!read_awaited(session, step->model, &(Awaited){any, waiting}, error)) {
        return false;
    }
    mb_foreach (MbBatch, batch, step->batches) {
        const MbSpan *parent = mb_spans_find(batch->was_waiting ? waiting : any, batch->window);
        if (parent != NULL) {
            batch->status = MB_BATCH_WAITING;
            batch->error = g_strdup(parent->note);
        }
    }
    return true;
}

static MbBatchSpan state_of(const MbSession *session, const MbModel *model,
                            const MbCoverage *coverage, MbWindow batch)
{
    g_autoptr(GArray) spans = mb_batch_spans(model, coverage, batch, session->survey->now);
    return g_array_index(spans, MbBatchSpan, 0);
}

/* A batch whose condition does not hold, or has an error, keeps a state which says that its rows
 * will do. A file is often cleared away once it is loaded, and that must not undo the load. It also
 * keeps one which says that its rows may be bad, since a wait is no gap at first. */
static bool would_wait(const MbModel *model, MbBatchSpan span)
{
    const char *note = span.state == MB_STATE_FAILED ? span.cause->note : NULL;
    bool may_be_bad =
        note != NULL && model->audits->len > 0 &&
        (!mb_builder_of(model)->uses_connection || g_str_has_suffix(note, MB_NOTE_PUBLISHED));
    return mb_state_is_worse(span.state, MB_STATE_OUTDATED) && span.state != MB_STATE_DRIFTED &&
           !may_be_bad;
}

/* The start of the first batch that is unready and will stay so, or MB_TIME_MAX. */
static MbTime first_unready(const MbSession *session, const MbStep *step,
                            const MbCoverage *coverage)
{
    const MbModel *model = step->model;
    g_autoptr(MbWindows) unready = mb_windows_new();
    mb_foreach (const MbSpan, span, coverage->spans) {
        if (span->state == MB_STATE_WAITING ||
            (span->state == MB_STATE_FAILED && session->request.due)) {
            mb_windows_add(unready, span->window);
        }
    }
    mb_foreach (const MbBatch, batch, step->batches) {
        if (batch->status == MB_BATCH_PLANNED) {
            mb_windows_remove(unready, batch->window);
        } else if (would_wait(model, state_of(session, model, coverage, batch->window))) {
            mb_windows_add(unready, batch->window);
        }
    }
    mb_windows_clip(unready, mb_model_writable(model, session->survey->now));
    return unready->len > 0 ? unready->at[0].start : MB_TIME_MAX;
}

/* The survey will not do, since this run may have made a batch stale that now has to wait. */
static bool hold_for_itself(MbSession *session, const MbStep *step, GError **error)
{
    pthread_mutex_lock(&session->mutex);
    g_autoptr(MbCoverage) coverage =
        mb_staleness_coverage(session->ledger, session->project, step->model, error);
    pthread_mutex_unlock(&session->mutex);
    MbTime from = coverage != NULL ? first_unready(session, step, coverage) : MB_TIME_MAX;
    mb_foreach (MbBatch, batch, step->batches) {
        if (batch->status == MB_BATCH_PLANNED && batch->window.start > from) {
            batch->status = MB_BATCH_WAITING;
            batch->error = g_strdup("it reads an earlier batch through `this`, which is not built");
        }
    }
    return coverage != NULL;
}

/* ---- A full refresh ---- */

static bool may_be_left_out(MbWorker *worker, const MbStep *step, const MbBatch *batch, bool *may,
                            GError **error)
{
    const MbModel *model = step->model;
    const MbBuild *build = mb_session_build(worker->session, model);
    bool has_ended = batch->window.end <= mb_model_ended(model, worker->session->survey->now).end;
    bool has_rows = false;
    if (has_ended && build->builder->stages_refresh && build->table_exists) {
        mb_ask_yields_row(worker->reader, model,
                          mb_sql_has_rows_in(&build->sql, &model->table, batch->window), &has_rows,
                          error);
        if (!mb_reader_send(worker->reader)) {
            return false;
        }
    }
    *may = !has_rows && !(has_ended && step->by_ranges);
    return true;
}

/* Refuses a full refresh if a waiting batch may not be left out. The refresh replaces the table, so
 * that batch would lose its rows; and dbt cannot skip a batch. */
static bool check_refresh(MbWorker *worker, const MbStep *step, GError **error)
{
    mb_foreach (const MbBatch, batch, step->batches) {
        bool may = true;
        if (batch->status == MB_BATCH_WAITING &&
            !may_be_left_out(worker, step, batch, &may, error)) {
            return false;
        }
        if (!may) {
            return mb_fail(
                error, MB_ERROR_REFUSED,
                "a full refresh cannot leave out %s, which is not ready: %s. Nothing was "
                "written; a range rebuilds batches without waiting",
                mb_grid_label(&step->model->grid, batch->window.start).text, batch->error);
        }
    }
    return true;
}

/* ---- The ledger ---- */

/* A command's last words may differ at every try, and the ledger must not grow with each. */
static bool is_on_record(const MbBatchSpan *span, const char *why)
{
    const char *note = span->state == MB_STATE_WAITING ? span->cause->note : NULL;
    return note != NULL && strncmp(note, why, strcspn(why, ":")) == 0;
}

static bool record(MbSession *session, const MbModel *model, const GArray *batches, GError **error)
{
    MbSeries series = mb_series(session->project, model);
    g_autoptr(MbCoverage) coverage =
        mb_staleness_coverage(session->ledger, session->project, model, error);
    MbTime as_of = mb_clock_read(&session->options->clock);
    bool ok = coverage != NULL;
    for (guint i = 0; ok && i < batches->len; i++) {
        const MbBatch *batch = &g_array_index(batches, MbBatch, i);
        MbBatchSpan span = state_of(session, model, coverage, batch->window);
        bool has_failed = batch->status == MB_BATCH_FAILED;
        bool is_news = has_failed ? span.state == MB_STATE_FAILED || would_wait(model, span)
                                  : would_wait(model, span) && !is_on_record(&span, batch->error);
        if (is_news) {
            g_autoptr(MbEntry) entry =
                mb_entry_new(batch->window, has_failed ? MB_ENTRY_FAILED : MB_ENTRY_WAITING,
                             MB_ORIGIN_RUN, as_of);
            entry->note = g_strdup(batch->error);
            ok = mb_ledger_add_own(session->ledger, series, entry, error);
        }
    }
    return ok;
}

bool mb_readiness_record(MbSession *session, const MbStep *step, GError **error)
{
    return step->unready->len == 0 ||
           (mb_journal_begin(session, error) &&
            mb_journal_end(session, record(session, step->model, step->unready, error), error));
}

static void forget_outcomes(const MbStep *step)
{
    mb_foreach (MbBatch, batch, step->batches) {
        batch->status = MB_BATCH_PLANNED;
        g_clear_pointer(&batch->error, g_free);
    }
}

bool mb_readiness_check(MbWorker *worker, MbStep *step, GError **error)
{
    MbSession *session = worker->session;
    bool ok = hold_for_parents(session, step, error) && mb_conditions_ask(worker, step, error) &&
              (!step->model->reads_this || hold_for_itself(session, step, error));
    if (!ok || (step->full_refresh && !check_refresh(worker, step, error))) {
        forget_outcomes(step);
        return false;
    }
    pthread_mutex_lock(&session->mutex);
    mb_plan_set_aside_unready(session->plan, step);
    pthread_mutex_unlock(&session->mutex);
    return mb_readiness_record(session, step, error);
}
