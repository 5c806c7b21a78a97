/* Builds a window by running the model's own program. The window reaches it in the environment and
 * never in its arguments, so no value can become part of a command. */
#include "mbplan/base/log.h"
#include "mbplan/base/process.h"
#include "run/session.h"

static char **environment_for(const MbSession *session, const MbModel *model, MbWindow window)
{
    MbTimeText start = mb_time_iso(window.start);
    MbTimeText end = mb_time_iso(window.end);
    MbTimeText id = mb_grid_id(&model->grid, window.start);
    MbTimeText label = mb_grid_label(&model->grid, window.start);
    const char *const variables[][2] = {
        {"MBPLAN_MODEL", model->name}, {"MBPLAN_TARGET", session->project->target.name},
        {"MBPLAN_START", start.text},  {"MBPLAN_END", end.text},
        {"MBPLAN_BATCH_ID", id.text},  {"MBPLAN_BATCH_LABEL", label.text},
    };
    char **environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        environment = g_environ_setenv(environment, variables[i][0], variables[i][1], TRUE);
    }
    return environment;
}

typedef struct {
    const MbModel *model;
    char *last_line;
} Output;

static void relay_line(const char *line, void *context)
{
    Output *output = context;
    mb_log(MB_LOG_NOTICE, "%s: %s", output->model->name, line);
    g_free(output->last_line);
    output->last_line = g_utf8_make_valid(line, -1);
}

/* Nothing is known of the result but that it succeeded. */
static bool run_command(MbWorker *worker, const MbTask *task, GPtrArray *entries,
                        MbRowsWritten *rows_written, GError **error)
{
    (void)entries, (void)rows_written;
    const MbSession *session = worker->session;
    const MbModel *model = task->step->model;
    g_auto(GStrv) environment = environment_for(session, model, mb_task_window(task));
    g_autoptr(GError) failure = NULL;
    Output output = {model, NULL};
    MbProcess process = {
        .argv = model->command,
        .environment = environment,
        .dir = session->project->dir,
        .stop = session->options->stop,
        .timeout = model->batch_timeout,
        .on_line = relay_line,
        .context = &output,
    };
    bool succeeded = mb_process_run(&process, &failure);
    g_autofree char *last_line = output.last_line;
    if (!succeeded) {
        /* A program's last words are most often its reason. */
        g_set_error(error, failure->domain, failure->code, "%s%s%s", failure->message,
                    last_line != NULL ? ": " : "", last_line != NULL ? last_line : "");
    }
    return succeeded;
}

static bool build_task(MbWorker *worker, const MbTask *task, guint count, GError **error)
{
    (void)count;
    return mb_attempt(worker, task, run_command, error);
}

/* Its table, if it has one here, matters only while the ledger cannot say whether this is a first
 * build. */
static bool wants_lookup(MbWorker *worker, const MbModel *model)
{
    const MbSession *session = worker->session;
    return mb_warehouse_has_driver(session->project->target.type) &&
           !mb_survey_coverage(session->survey, model)->has_success;
}

const MbBuilder mb_builder_command = {
    .how = "by its command",
    .show = mb_show_own_commands,
    .wants_lookup = wants_lookup,
    .prepare = mb_first_build_begin,
    .build = build_task,
    .finish = mb_first_build_end,
};
