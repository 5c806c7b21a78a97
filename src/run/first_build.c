/* Keeps the ledger's mark that a model's first build has begun, and has not finished. */
#include "journal.h"

/* The mark goes first. After a crash the ledger then owns the table, rather than taking it for
 * somebody's years of history. */
bool mb_first_build_mark(MbSession *session, MbBuild *build, GError **error)
{
    if (!build->marked_first_build) {
        build->marked_first_build = mb_journal_first_build(session, build->model, true, error);
    }
    return build->marked_first_build;
}

bool mb_first_build_begin(MbWorker *worker, const MbStep *step, GError **error)
{
    MbSession *session = worker->session;
    return !step->first_build || !mb_session_is_scheduled(session) ||
           mb_first_build_mark(session, mb_session_build(session, step->model), error);
}

/* A first build is over once it has landed something and was not cut short. What failed in it is a
 * gap like any other. */
static bool ends_first_build(const MbSession *session, const MbStep *step)
{
    const MbBuild *build = mb_session_build(session, step->model);
    if (!mb_session_is_scheduled(session)) {
        return build->marked_first_build && mb_step_count(step, MB_BATCH_SUCCESS) > 0;
    }
    return step->first_build && mb_step_count(step, MB_BATCH_SUCCESS) > 0 && step->error == NULL &&
           !mb_session_is_stopped(session) && session->plan->left_out == 0;
}

bool mb_first_build_end(MbWorker *worker, const MbStep *step, GError **error)
{
    return !ends_first_build(worker->session, step) ||
           mb_journal_first_build(worker->session, step->model, false, error);
}
