#include "mbplan/run/watch_dbt.h"

#include "mbplan/base/log.h"
#include "mbplan/dbt/process/options.h"
#include "mbplan/dbt/process/recorder.h"
#include "mbplan/dbt/process/tail.h"
#include "mbplan/load/project.h"
#include "mbplan/plan/load/staleness.h"
#include "mbplan/run/counts_before_dbt.h"

#include <string.h>

struct MbDbtWatch {
    const MbDbtLaunch *launch;
    MbClock clock;
    MbLedgerOpener open_ledger;
    void *context;
    char *dir;       /* The project's, or NULL if there is none. */
    MbDbtTail *tail; /* NULL if there is nothing to record. */

    MbProject *before; /* As the manifest had it before dbt started; or NULL. */
    MbCountsBeforeDbt *counts;

    /* dbt rewrites its manifest as it starts. So the project is loaded again when the first batch
     * begins, and until then the lines of the log wait in the backlog. */
    GPtrArray *backlog;
    bool saw_batch;
    MbProject *project;
    MbLedger *ledger;
    MbDbtRecorder *recorder;
    bool warned_of_ledger;
};

static MbProject *load_project(const MbDbtWatch *watch, GError **error)
{
    MbProjectOptions options = {.target = watch->launch->target};
    g_autoptr(MbProject) project = mb_project_open(watch->dir, &options, watch->clock.now, error);
    return project != NULL && mb_project_check_tables(project, error) ? g_steal_pointer(&project)
                                                                      : NULL;
}

MbDbtWatch *mb_dbt_watch_new(MbDbtLaunch *launch, MbClock clock, MbLedgerOpener open_ledger,
                             void *context)
{
    g_autoptr(GError) error = NULL;
    const char *given = mb_dbt_option(launch->words, "project-dir");
    g_autofree char *here = g_get_current_dir();
    MbDbtWatch *watch = g_new(MbDbtWatch, 1);
    *watch = (MbDbtWatch){
        .launch = launch,
        .clock = clock,
        .open_ledger = open_ledger,
        .context = context,
        .dir =
            given != NULL ? g_canonicalize_filename(given, NULL) : mb_project_locate(here, &error),
        .backlog = g_ptr_array_new_with_free_func(g_free),
    };
    if (watch->dir != NULL && mb_dbt_launch_read(launch, watch->dir, &error) &&
        mb_dbt_launch_builds(launch)) {
        watch->before = load_project(watch, NULL);
        if (watch->before != NULL) {
            watch->counts = mb_counts_before_dbt_take(watch->before, launch->words, clock.now);
        }
        watch->tail =
            mb_dbt_tail_new(launch->words, &launch->environment, launch->settings.log_path, &error);
    }
    if (error != NULL && mb_dbt_launch_builds(launch)) {
        mb_log(MB_LOG_WARNING, "dbt's batches will not be recorded: %s", error->message);
    }
    return watch;
}

void mb_dbt_watch_free(MbDbtWatch *watch)
{
    g_clear_pointer(&watch->recorder, mb_dbt_recorder_free);
    g_clear_pointer(&watch->ledger, mb_ledger_close);
    g_clear_pointer(&watch->project, mb_project_free);
    g_clear_pointer(&watch->tail, mb_dbt_tail_free);
    g_clear_pointer(&watch->counts, mb_counts_before_dbt_free);
    g_clear_pointer(&watch->before, mb_project_free);
    g_ptr_array_unref(watch->backlog);
    g_free(watch->dir);
    g_free(watch);
}

static void describe_attempt(const MbModel *model, MbEntry *entry, void *context)
{
    const MbDbtWatch *watch = context;
    if (watch->counts != NULL) {
        mb_counts_before_dbt_apply(watch->counts, model, entry);
    }
    entry->rewrites =
        entry->regular && mb_model_feeds_batches(model) &&
        mb_staleness_was_rewritten(watch->ledger, watch->project, model, entry->window);
}

static bool start_recording(MbDbtWatch *watch, GError **error)
{
    if (watch->project == NULL) {
        watch->project = load_project(watch, error);
    }
    watch->ledger =
        watch->project != NULL ? watch->open_ledger(watch->dir, watch->context, error) : NULL;
    if (watch->ledger == NULL) {
        return false;
    }
    watch->recorder = mb_dbt_recorder_new(&(MbDbtRecording){
        .project = watch->project,
        .ledger = watch->ledger,
        .clock = watch->clock,
        .flags = watch->launch->flags,
        .starting = describe_attempt,
        .context = watch,
    });
    for (guint i = 0; i < watch->backlog->len; i++) {
        mb_dbt_recorder_feed(watch->recorder, watch->backlog->pdata[i]);
    }
    g_ptr_array_set_size(watch->backlog, 0);
    return true;
}

static void warn_of_ledger(MbDbtWatch *watch)
{
    const GError *failure = watch->recorder ? mb_dbt_recorder_failure(watch->recorder) : NULL;
    if (failure != NULL && !watch->warned_of_ledger) {
        watch->warned_of_ledger = true;
        mb_log(MB_LOG_WARNING, "not every batch is recorded: %s; afterwards run: mbplan import",
               failure->message);
    }
}

void mb_dbt_watch_catch_up(MbDbtWatch *watch)
{
    const char *line = NULL;
    while (watch->tail != NULL && (line = mb_dbt_tail_next(watch->tail)) != NULL) {
        if (watch->recorder != NULL) {
            mb_dbt_recorder_feed(watch->recorder, line);
            continue;
        }
        g_ptr_array_add(watch->backlog, g_strdup(line));
        if (!watch->saw_batch && strstr(line, "\"LogStartBatch\"") != NULL) {
            watch->saw_batch = true;
            start_recording(watch, NULL); /* If it fails, it is tried again at the end. */
        }
    }
    warn_of_ledger(watch);
}

void mb_dbt_watch_end(MbDbtWatch *watch, bool dbt_succeeded)
{
    g_autoptr(GError) error = NULL;
    mb_dbt_watch_catch_up(watch);
    if (watch->recorder == NULL && watch->saw_batch && !start_recording(watch, &error)) {
        mb_log(MB_LOG_WARNING, "dbt's batches were not recorded: %s", error->message);
    } else if (watch->recorder != NULL) {
        mb_dbt_recorder_end(watch->recorder);
        warn_of_ledger(watch);
        mb_staleness_settle(watch->ledger, watch->project);
    } else if (dbt_succeeded && watch->tail != NULL && !mb_dbt_tail_has_begun(watch->tail)) {
        mb_log(MB_LOG_WARNING,
               "dbt wrote no log where DBT_LOG_PATH told it to, so nothing was recorded; if it "
               "runs in a container, `mbplan import` its run_results.json");
    }
}
