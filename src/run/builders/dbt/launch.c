#include "launch.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/process.h"
#include "mbplan/dbt/process/command.h"
#include "mbplan/dbt/process/tail.h"
#include "mbplan/project/vars.h"

#include <string.h>

typedef struct {
    const MbRunOptions *options;
    MbDbtTail *tail;
    MbDbtRecorder *recorder;
    GCancellable *stop;
} Launch;

MbInvocation mb_dbt_invocation_of(const MbRunOptions *options)
{
    const MbProject *project = options->project;
    return (MbInvocation){project->target.name, .dbt = project->dbt, .vars = project->vars,
                          .allow_create = options->allow_create, .threads = options->threads};
}

/* dbt warns that the exclusion matches nothing, which is as it should be. */
static void relay_line(const char *line, G_GNUC_UNUSED void *context)
{
    bool is_expected = strstr(line, "'" MB_DBT_ALWAYS_REFRESHED "'") != NULL;
    mb_log(is_expected ? MB_LOG_DEBUG : MB_LOG_NOTICE, "dbt: %s", line);
}

static void catch_up(void *context)
{
    Launch *launch = context;
    for (const char *line = NULL; (line = mb_dbt_tail_next(launch->tail)) != NULL;) {
        mb_dbt_recorder_feed(launch->recorder, line);
    }
    /* Work that cannot be recorded must not be done. */
    if (g_cancellable_is_cancelled(launch->options->stop) ||
        mb_dbt_recorder_failure(launch->recorder) != NULL) {
        g_cancellable_cancel(launch->stop);
    }
}

static void run_process(Launch *launch, GStrv argv, GError **failure)
{
    const MbProject *project = launch->options->project;
    g_auto(GStrv) environment = mb_dbt_environ_for_building(project);
    g_autoptr(MbDbtTail) tail =
        mb_dbt_tail_new(argv, &environment, project->dbt->log_path, failure);
    if (tail == NULL) {
        return;
    }
    g_autofree char *shown = g_strjoinv(" ", argv);
    mb_log(MB_LOG_NOTICE, "running %s", shown);
    launch->tail = tail;
    MbProcess process = {
        .argv = argv,
        .environment = environment,
        .dir = project->dir,
        .stop = launch->stop,
        .stops_on_interrupt = true,
        .on_line = relay_line,
        .on_tick = catch_up,
        .context = launch,
    };
    mb_process_run(&process, failure);
    catch_up(launch);
    mb_dbt_recorder_end(launch->recorder);
}

bool mb_dbt_launch(const MbRunOptions *options, GStrv argv, MbDbtRecording recording,
                   MbDbtExit *exit, GError **error)
{
    const char *vars = options->project->vars;
    recording.project = options->project;
    recording.ledger = options->ledger;
    recording.clock = options->clock;
    recording.flags = (MbDbtFlags){.is_live = true, .vars = vars != NULL ? vars : MB_NO_VARS};
    g_autoptr(MbDbtRecorder) recorder = mb_dbt_recorder_new(&recording);
    g_autoptr(GCancellable) stop = g_cancellable_new();
    run_process(&(Launch){options, NULL, recorder, stop}, argv, &exit->failure);
    exit->has_failed_test = mb_dbt_recorder_saw_failed_test(recorder);
    if (mb_dbt_recorder_failure(recorder) != NULL) {
        g_propagate_error(error, g_error_copy(mb_dbt_recorder_failure(recorder)));
        return false;
    }
    return true;
}

bool mb_dbt_rebuild_tables(const MbRunOptions *options, const GPtrArray *tables, bool runs_tests,
                           GError **error)
{
    MbInvocation invocation = mb_dbt_invocation_of(options);
    g_auto(GStrv) argv = mb_dbt_tables_argv(tables, runs_tests, &invocation);
    g_auto(MbDbtExit) exit = {0};
    MbDbtRecording recording = {.started_by = MB_STARTED_BY_REPAIR};
    if (!mb_dbt_launch(options, argv, recording, &exit, error)) {
        return false;
    }
    g_autofree char *names = mb_models_names(tables);
    return exit.failure == NULL ||
           mb_fail(error, exit.failure->code, "dbt did not rebuild%s %s: %s",
                   exit.has_failed_test ? " and pass" : "", names, exit.failure->message);
}

/* All the parents of a table in between are parents of the step too, so they are over by now, and
 * once is enough for the whole run. */
bool mb_dbt_rebuild_between(MbWorker *worker, const MbStep *step, GError **error)
{
    MbSession *session = worker->session;
    bool is_due = false;
    mb_foreach_ptr (const MbModel, table, step->model->between) {
        is_due |= step->between->len > 0 && !g_hash_table_contains(session->rebuilt, table);
    }
    if (!is_due || mb_session_is_stopped(session)) {
        return true;
    }
    mb_worker_make_way_for_dbt(worker);
    if (!mb_dbt_rebuild_tables(session->options, step->between, step->runs_tests, error)) {
        return false;
    }
    mb_foreach_ptr (MbModel, table, step->between) {
        g_hash_table_add(session->rebuilt, table);
    }
    return true;
}
