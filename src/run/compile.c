#include "mbplan/run/compile.h"

#include "session.h"

/* --direct looks at the batch on either side of a range too. */
static void wish_for(GArray *wishes, const MbStep *step)
{
    const MbGrid *grid = &step->model->grid;
    int margin = mb_model_is_direct(step->model) ? 1 : 0;
    MbWindows *windows = mb_compile_wishes_add(wishes, step->model);
    g_autoptr(GArray) ranges = mb_step_adjacent_batches(step);
    mb_foreach (const MbBatches, range, ranges) {
        mb_windows_add(windows, (MbWindow){mb_grid_step(grid, range->window.start, -margin),
                                           mb_grid_step(grid, range->window.end, margin)});
    }
}

bool mb_plan_compile(MbCompiler *compiler, const MbProject *project, const MbPlan *plan,
                     GCancellable *stop, GError **error)
{
    g_autoptr(GArray) wishes = mb_compile_wishes_new();
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        if (mb_model_needs_compiling(step->model) && !mb_model_is_classic(step->model)) {
            wish_for(wishes, step);
        }
    }
    return mb_compiler_supply(compiler, project, wishes, stop, error);
}

static bool supply(MbWorker *worker, const GArray *wishes, GError **error)
{
    const MbSession *session = worker->session;
    const MbRunOptions *options = session->options;
    if (wishes->len == 0) {
        return true;
    }
    mb_worker_make_way_for_dbt(worker);
    return mb_compiler_supply(options->compiler, session->project, wishes, options->stop, error) &&
           mb_compiler_record(session->ledger, session->project, session->models,
                              options->clock.now, error);
}

bool mb_session_compile(MbWorker *worker, GError **error)
{
    const MbSession *session = worker->session;
    g_autoptr(GArray) wishes = mb_compile_wishes_new();
    mb_foreach_ptr (const MbStep, step, session->plan->steps) {
        const MbBuild *build = mb_session_build(session, step->model);
        if (mb_model_is_direct(step->model) && build->table_exists &&
            step->model->dbt->direct_refusal == NULL) {
            wish_for(wishes, step);
        }
    }
    return supply(worker, wishes, error);
}

bool mb_step_compiles_again(const MbSession *session, const MbStep *step)
{
    bool follows_others = step != session->plan->steps->pdata[0] || step->between->len > 0 ||
                          session->request.before != NULL;
    return mb_model_is_direct(step->model) && step->model->dbt->asks_warehouse && follows_others &&
           step->model->parents->len > 0;
}

bool mb_session_compile_again(MbWorker *worker, const MbStep *step, GError **error)
{
    g_autoptr(GArray) wishes = mb_compile_wishes_new();
    if (mb_step_compiles_again(worker->session, step)) {
        mb_compiler_doubt(worker->session->options->compiler, step->model);
        wish_for(wishes, step);
    }
    return supply(worker, wishes, error);
}
