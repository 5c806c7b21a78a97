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
        mb_worker_take_zone_of(worker, step->model);
        bool ok =
            mb_warehouse_run_script(worker->warehouse, step->model->batch_timeout, script, error);
        mb_worker_take_zone_of(worker, NULL);
        if (!ok) {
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

static bool has_part(const GPtrArray *hooks, MbPartKind kind)
{
    mb_foreach_ptr (const MbTemplate, hook, hooks) {
        mb_foreach (const MbPart, part, hook->parts) {
            if (part->kind == kind) {
                return true;
            }
        }
    }
    return false;
}

static bool names_its_batches(const GPtrArray *hooks)
{
    return has_part(hooks, MB_PART_BATCH_START) || has_part(hooks, MB_PART_BATCH_END) ||
           has_part(hooks, MB_PART_BATCH_ID);
}

static const MbNotice *add_owed_before(MbWindows *owed, const MbSession *session,
                                       const MbModel *model)
{
    const MbNotice *last = NULL;
    mb_foreach (const MbNotice, notice, mb_survey_coverage(session->survey, model)->notices) {
        if (g_str_equal(notice->kind, MB_NOTICE_POST_HOOK)) {
            mb_windows_add(owed, notice->window);
            last = notice;
        }
    }
    return last;
}

/* Notes the batches whose repair runs the hook as it should have run. One is enough for that,
 * unless the hook works on the batches that were built. */
static bool owe(MbSession *session, const MbStep *step, const char *why, GError **error)
{
    g_autoptr(MbWindows) owed = mb_windows_new();
    MbWindow newest = {0};
    mb_foreach (const MbBatch, batch, step->batches) {
        newest = batch->status == MB_BATCH_SUCCESS ? batch->window : newest;
    }
    mb_windows_add(owed, newest);
    if (names_its_batches(step->model->post_hooks)) {
        add_owed_before(owed, session, step->model);
        mb_windows_add(owed, mb_step_window(step));
    }
    return mb_journal_post_hook(session, step->model, owed, why, error);
}

static bool settle_owed(MbSession *session, const MbStep *step, GError **error)
{
    g_autoptr(MbWindows) owed = mb_windows_new();
    const MbNotice *notice = add_owed_before(owed, session, step->model);
    mb_windows_remove(owed, names_its_batches(step->model->post_hooks) ? mb_step_window(step)
                                                                       : MB_ALL_TIME);
    return notice == NULL ||
           mb_journal_post_hook(session, step->model, owed, notice->detail, error);
}

bool mb_hooks_run_post(MbWorker *worker, const MbStep *step, GError **error)
{
    MbSession *session = worker->session;
    const MbModel *model = step->model;
    if (model->post_hooks->len == 0 || mb_step_count(step, MB_BATCH_SUCCESS) == 0) {
        return true;
    }
    if (step->error != NULL || mb_session_is_stopped(session)) {
        return owe(session, step, "the run ended before its post_hook", error);
    }
    g_autoptr(GError) failure = NULL;
    if (run_hooks(worker, step, "post_hook", model->post_hooks, &failure)) {
        return settle_owed(session, step, error) &&
               (!has_part(model->post_hooks, MB_PART_THIS) || mb_recount_step(worker, step, error));
    }
    g_autofree char *why = mb_secret_redact_message(failure->message);
    return owe(session, step, why, error) && mb_fail_with(error, &failure);
}
