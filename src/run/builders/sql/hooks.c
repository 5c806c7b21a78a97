/* A model's hooks. A post_hook that has not run through is owed, and the ledger shows that as a gap
 * until it has. */
#include "parts.h"

#include "mbplan/base/error.h"
#include "mbplan/base/secret.h"
#include "run/journal.h"

static bool run_hooks(MbWorker *worker, const MbStep *step, const char *kind,
                      const GPtrArray *hooks, GError **error)
{
    MbSqlModel sql = mb_session_build(worker->session, step->model)->sql;
    sql.into = &step->model->table.relation;
    for (guint i = 0; i < hooks->len; i++) {
        g_autofree char *script = mb_sql_render(&sql, hooks->pdata[i], mb_step_window(step));
        if (!mb_warehouse_run_script(worker->warehouse, step->model->batch_timeout, script,
                                     error)) {
            g_prefix_error(error, "%s %u failed: ", kind, i + 1);
            return false;
        }
    }
    return true;
}

bool mb_hooks_run_pre(MbWorker *worker, const MbStep *step, GError **error)
{
    return run_hooks(worker, step, "pre_hook", step->model->pre_hooks, error);
}

static bool names_its_batches(const GPtrArray *hooks)
{
    mb_foreach_ptr (const MbTemplate, hook, hooks) {
        mb_foreach (const MbPart, part, hook->parts) {
            if (part->kind == MB_PART_BATCH_START || part->kind == MB_PART_BATCH_END ||
                part->kind == MB_PART_BATCH_ID) {
                return true;
            }
        }
    }
    return false;
}

/* Empty if none is. */
static MbWindow owed_before(const MbSession *session, const MbModel *model)
{
    mb_foreach (const MbNotice, notice, mb_survey_coverage(session->survey, model)->notices) {
        if (g_str_equal(notice->kind, MB_NOTICE_POST_HOOK)) {
            return notice->window;
        }
    }
    return (MbWindow){0};
}

/* The batches whose repair runs the hook as it should have run. One is enough for that, unless the
 * hook works on the batches that were built. */
static MbWindow owed_now(const MbSession *session, const MbStep *step)
{
    if (names_its_batches(step->model->post_hooks)) {
        return mb_window_hull(owed_before(session, step->model), mb_step_window(step));
    }
    MbWindow newest = {0};
    mb_foreach (const MbBatch, batch, step->batches) {
        newest = batch->status == MB_BATCH_SUCCESS ? batch->window : newest;
    }
    return newest;
}

static bool settle_owed(MbSession *session, const MbStep *step, GError **error)
{
    MbWindow owed = owed_before(session, step->model);
    bool is_settled = !names_its_batches(step->model->post_hooks) ||
                      mb_window_equal(mb_window_intersect(owed, mb_step_window(step)), owed);
    return mb_window_is_empty(owed) || !is_settled ||
           mb_journal_post_hook(session, step->model, owed, NULL, error);
}

bool mb_hooks_run_post(MbWorker *worker, const MbStep *step, GError **error)
{
    MbSession *session = worker->session;
    const MbModel *model = step->model;
    if (model->post_hooks->len == 0 || mb_step_count(step, MB_BATCH_SUCCESS) == 0) {
        return true;
    }
    if (step->error != NULL || mb_session_is_stopped(session)) {
        return mb_journal_post_hook(session, model, owed_now(session, step),
                                    "the run ended before its post_hook", error);
    }
    g_autoptr(GError) failure = NULL;
    if (run_hooks(worker, step, "post_hook", model->post_hooks, &failure)) {
        return settle_owed(session, step, error);
    }
    g_autofree char *why = mb_secret_redact_message(failure->message);
    return mb_journal_post_hook(session, model, owed_now(session, step), why, error) &&
           mb_fail_with(error, &failure);
}
