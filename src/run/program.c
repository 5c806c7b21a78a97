#include "program.h"

#include "mbplan/base/log.h"
#include "mbplan/base/process.h"
#include "mbplan/project/gates.h"

typedef struct {
    const char *shown_as;
    char *last_line;
} Output;

static void relay_line(const char *line, void *context)
{
    Output *output = context;
    mb_log(output->shown_as != NULL ? MB_LOG_NOTICE : MB_LOG_DEBUG, "%s: %s",
           output->shown_as != NULL ? output->shown_as : "wait_for", line);
    g_free(output->last_line);
    output->last_line = g_utf8_make_valid(line, -1);
}

bool mb_program_run(MbProgram *program, GError **error)
{
    g_autoptr(GError) failure = NULL;
    Output output = {program->shown_as, NULL};
    MbProcess process = {
        .argv = program->argv,
        .environment = program->environment,
        .dir = program->dir,
        .stop = program->stop,
        .timeout = program->timeout,
        .on_line = relay_line,
        .context = &output,
        .status = &program->status,
    };
    program->status = -1;
    bool succeeded = mb_process_run(&process, &failure);
    g_autofree char *last_line = output.last_line;
    if (!succeeded) {
        g_set_error(error, failure->domain, failure->code, "%s%s%s", failure->message,
                    last_line != NULL ? ": " : "", last_line != NULL ? last_line : "");
    }
    return succeeded;
}

static char **environment_for(const MbSession *session, const MbModel *model, MbWindow window)
{
    MbTimeText start = mb_time_iso(window.start);
    MbTimeText end = mb_time_iso(window.end);
    MbTimeText id = mb_grid_id(&model->grid, window.start);
    MbTimeText label = mb_grid_label(&model->grid, window.start);
    const char *const variables[][2] = {
        {"MBPLAN_MODEL", model->name},
        {"MBPLAN_TARGET", session->project->target.name},
        {"MBPLAN_START", start.text},
        {"MBPLAN_END", end.text},
        {"MBPLAN_BATCH_ID", id.text},
        {"MBPLAN_BATCH_LABEL", label.text},
        {"MBPLAN_DAY_OFF", mb_model_works_in(model, window) ? "" : "1"},
    };
    char **environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        environment = g_environ_setenv(environment, variables[i][0], variables[i][1], TRUE);
    }
    return environment;
}

void mb_worker_release_file(MbWorker *worker)
{
    if (worker->warehouse != NULL &&
        !mb_warehouse_writes_in_parallel(worker->session->project->target.type)) {
        mb_warehouse_hang_up(worker->warehouse);
    }
}

bool mb_program_run_for(MbWorker *worker, MbProgram *program, const MbModel *model, MbWindow window,
                        GError **error)
{
    const MbSession *session = worker->session;
    g_auto(GStrv) environment = environment_for(session, model, window);
    program->dir = session->project->dir;
    program->environment = environment;
    program->stop = session->options->stop;
    mb_worker_release_file(worker);
    bool succeeded = mb_program_run(program, error);
    program->environment = NULL;
    return succeeded;
}
