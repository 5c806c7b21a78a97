#include "mbplan/run/around_dbt/watch.h"

#include "mbplan/base/json.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/process/options.h"
#include "mbplan/dbt/process/recorder.h"
#include "mbplan/dbt/process/selection.h"
#include "mbplan/dbt/process/tail.h"
#include "mbplan/ledger/locks.h"
#include "mbplan/load/manifest.h"
#include "mbplan/load/project.h"
#include "mbplan/plan/load/staleness.h"
#include "mbplan/plan/survey.h"
#include "mbplan/run/around_dbt/counts_after.h"
#include "mbplan/run/around_dbt/counts_before.h"
#include "mbplan/run/around_dbt/locks.h"
#include "mbplan/verify/verify.h"
#include "plan.h"

#include <string.h>
#include <sys/stat.h>

struct MbDbtWatch {
    MbDbtLaunch *launch;
    MbDbtWatchOptions options;
    char *dir;        /* The project's, or NULL if there is none. */
    MbDbtTail *tail;  /* NULL if there is nothing to record. */
    MbLedger *ledger; /* NULL until it is needed. */

    /* These are NULL if there was no manifest before dbt started. */
    MbProject *before;
    MbContested *contested;
    MbCountsBeforeDbt *counts;
    struct timespec results_written; /* The last run's; zero if there were none. */

    /* dbt rewrites its manifest as it starts. So the project is loaded again at the first batch or
     * test, and until then the lines of the log wait in the backlog. */
    GPtrArray *backlog;
    bool has_news;
    MbProject *project;
    MbDbtRecorder *recorder;
    MbCountsAfterDbt *built;
    GHashTable *heard_of; /* The MbModel of which any batch has ended. */
    char *job;
    bool warned_of_ledger;
};

static MbProjectOptions project_options(const MbDbtWatch *watch)
{
    return (MbProjectOptions){watch->launch->target, .vars = watch->launch->flags.vars,
                              .dbt_starts_in = ".", .ledger = watch->options.ledger,
                              .on_target = watch->options.on_target};
}

static MbProject *load_project(const MbDbtWatch *watch, GError **error)
{
    MbProjectOptions options = project_options(watch);
    return mb_project_open(watch->dir, &options, watch->options.clock->now, error);
}

static bool open_ledger(MbDbtWatch *watch, GError **error)
{
    if (watch->ledger == NULL) {
        watch->ledger =
            watch->options.open_ledger(watch->dir, watch->options.on_target.context, error);
    }
    return watch->ledger != NULL;
}

static char *results_path(const MbDbtWatch *watch)
{
    return g_build_filename(watch->launch->settings.target_path, "run_results.json", NULL);
}

static struct timespec results_written(const MbDbtWatch *watch)
{
    g_autofree char *path = results_path(watch);
    struct stat status = {0};
    stat(path, &status);
    return status.st_mtim;
}

/* ---- Before dbt starts ---- */

static MbDbtJob job_in(const MbDbtWatch *watch, const MbProject *project)
{
    return (MbDbtJob){watch->ledger, project, watch->launch, mb_clock_read(watch->options.clock)};
}

/* A fresh checkout has no manifest. Where other machines share the ledger, that is worth a parse:
 * they must hear of the job before it starts, and it must wait for their leases. */
static MbProject *parse_for_store(const MbDbtWatch *watch)
{
    MbProjectOptions options = project_options(watch);
    MbTime now = watch->options.clock->now;
    options.may_lack_manifest = true;
    g_autoptr(MbProject) project = mb_project_open(watch->dir, &options, now, NULL);
    if (project == NULL || project->dbt == NULL || !project->store.is_set) {
        return NULL;
    }
    mb_manifest_check(&project, &options, true, now);
    return project->dbt->lacks_manifest ? NULL : g_steal_pointer(&project);
}

/* Another target's manifest still has the right names, though not the right tables. */
static void lock_and_count(MbDbtWatch *watch)
{
    watch->before = load_project(watch, NULL);
    watch->before = watch->before != NULL ? watch->before : parse_for_store(watch);
    g_autoptr(GPtrArray) models =
        watch->before != NULL ? mb_dbt_selected_models(watch->before, watch->launch->words) : NULL;
    if (models == NULL || models->len == 0) {
        return;
    }
    if (open_ledger(watch, NULL)) {
        watch->contested = mb_locks_before_dbt_take(watch->ledger, watch->before, models,
                                                    watch->launch->settings.wait);
    }
    for (guint i = models->len; i-- > 0;) {
        if (mb_model_is_classic(models->pdata[i])) {
            g_ptr_array_remove_index(models, i);
        }
    }
    if (watch->ledger != NULL) {
        mb_dbt_job_announce(job_in(watch, watch->before), models);
    }
    if (models->len > 0 && mb_project_check_tables(watch->before, NULL)) {
        watch->counts = mb_counts_before_dbt_take(watch->before, models, watch->launch->words,
                                                  mb_clock_read(watch->options.clock));
    }
}

static char *find_project(const MbDbtLaunch *launch, GError **error)
{
    const char *given = mb_dbt_option(launch->words, "project-dir");
    g_autofree char *here = g_get_current_dir();
    return given != NULL ? g_canonicalize_filename(given, NULL) : mb_project_locate(here, error);
}

MbDbtWatch *mb_dbt_watch_new(MbDbtLaunch *launch, MbDbtWatchOptions options)
{
    g_autoptr(GError) error = NULL;
    MbDbtWatch *watch = g_new(MbDbtWatch, 1);
    *watch = (MbDbtWatch){
        .launch = launch,
        .options = options,
        .dir = find_project(launch, &error),
        .backlog = g_ptr_array_new_with_free_func(g_free),
        .heard_of = g_hash_table_new(NULL, NULL),
    };
    bool builds = mb_dbt_launch_builds(launch);
    if (watch->dir != NULL && mb_dbt_launch_read(launch, watch->dir, &error) &&
        (builds || mb_dbt_launch_only_tests(launch))) {
        if (builds) {
            lock_and_count(watch);
        }
        watch->results_written = results_written(watch);
        watch->tail =
            mb_dbt_tail_new(launch->words, &launch->environment, launch->settings.log_path, &error);
    }
    if (error != NULL && builds) {
        mb_log(MB_LOG_WARNING, "dbt's batches will not be recorded: %s", error->message);
    }
    return watch;
}

void mb_dbt_watch_free(MbDbtWatch *watch)
{
    g_clear_pointer(&watch->recorder, mb_dbt_recorder_free);
    g_clear_pointer(&watch->built, mb_counts_after_dbt_free);
    if (watch->ledger != NULL) {
        mb_ledger_unlock_all(watch->ledger);
    }
    g_clear_pointer(&watch->ledger, mb_ledger_close);
    g_clear_pointer(&watch->project, mb_project_free);
    g_clear_pointer(&watch->tail, mb_dbt_tail_free);
    g_clear_pointer(&watch->counts, mb_counts_before_dbt_free);
    g_clear_pointer(&watch->contested, mb_contested_free);
    g_clear_pointer(&watch->before, mb_project_free);
    g_ptr_array_unref(watch->backlog);
    g_hash_table_unref(watch->heard_of);
    g_free(watch->job);
    g_free(watch->dir);
    g_free(watch);
}

/* ---- While it runs ---- */

static void describe_attempt(const MbModel *model, MbEntry *entry, void *context)
{
    const MbDbtWatch *watch = context;
    if (entry->status == MB_ENTRY_RUNNING) {
        mb_dbt_job_expect_from(job_in(watch, watch->project), model, entry->window);
    }
    if (watch->counts != NULL) {
        mb_counts_before_dbt_apply(watch->counts, model, entry);
    }
    entry->rewrites =
        entry->regular && mb_model_feeds_batches(model) &&
        mb_staleness_was_rewritten(watch->ledger, watch->project, model, entry->window);
}

static void note_outcome(const MbModel *model, const MbEntry *entry, void *context)
{
    MbDbtWatch *watch = context;
    g_hash_table_add(watch->heard_of, (void *)model);
    if (entry->status == MB_ENTRY_SUCCESS) {
        mb_counts_after_dbt_add(watch->built, model, entry->window);
        watch->job = watch->job != NULL ? watch->job : g_strdup(entry->job);
    }
}

static bool load_again(MbDbtWatch *watch, GError **error)
{
    g_autoptr(MbProject) project =
        watch->project == NULL && mb_dbt_launch_read_again(watch->launch, watch->dir, error)
            ? load_project(watch, error)
            : NULL;
    if (project != NULL && mb_project_check_tables(project, error)) {
        watch->project = g_steal_pointer(&project);
    }
    return watch->project != NULL;
}

static bool start_recording(MbDbtWatch *watch, GError **error)
{
    if (!load_again(watch, error) || !open_ledger(watch, error)) {
        return false;
    }
    mb_manifest_remember(watch->ledger, watch->project, watch->launch->flags.vars,
                         mb_clock_read(watch->options.clock));
    watch->built = mb_counts_after_dbt_new(watch->project);
    watch->recorder = mb_dbt_recorder_new(&(MbDbtRecording){
        .project = watch->project,
        .ledger = watch->ledger,
        .clock = *watch->options.clock,
        .flags = watch->launch->flags,
        .starting = describe_attempt,
        .ended = note_outcome,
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
    static const char *const news[] = {"\"LogStartBatch\"", "\"LogTestResult\"",
                                       "Executing microbatch model ", "\"node_test_detail\"", NULL};
    const char *line = NULL;
    while (watch->tail != NULL && (line = mb_dbt_tail_next(watch->tail)) != NULL) {
        if (watch->recorder != NULL) {
            mb_dbt_recorder_feed(watch->recorder, line);
            continue;
        }
        g_ptr_array_add(watch->backlog, g_strdup(line));
        if (!watch->has_news && mb_text_contains_any(line, news)) {
            watch->has_news = true;
            start_recording(watch, NULL); /* If it fails, it is tried again at the end. */
        }
    }
    warn_of_ledger(watch);
}

/* ---- Once it has exited ---- */

/* The ids of the models that this run's results call built. */
static GPtrArray *built_by_results(const MbDbtWatch *watch)
{
    struct timespec written = results_written(watch);
    g_autofree char *path = results_path(watch);
    json_auto_t *root = written.tv_sec != watch->results_written.tv_sec ||
                                written.tv_nsec != watch->results_written.tv_nsec
                            ? json_load_file(path, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL)
                            : NULL;
    const json_t *results = json_object_get(root, "results");
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const char *id = mb_json_text(json_array_get(results, i), "unique_id");
        const char *status = mb_json_text(json_array_get(results, i), "status");
        if (id != NULL && g_str_has_prefix(id, "model.") && status != NULL &&
            strstr(status, "success") != NULL) {
            g_ptr_array_add(ids, g_strdup(id));
        }
    }
    return ids;
}

/* A later dbt may log its batches in a way that mbplan does not know. */
static void warn_of_unrecorded(MbDbtWatch *watch)
{
    g_autoptr(GPtrArray) ids = built_by_results(watch);
    g_autoptr(GPtrArray) unheard = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    if (ids->len > 0 && !load_again(watch, &error)) {
        mb_log(MB_LOG_WARNING, "dbt's batches were not recorded: %s", error->message);
        return;
    }
    mb_foreach_ptr (const char, id, ids) {
        void *model = g_hash_table_lookup(watch->project->dbt->models_by_id, id);
        if (model != NULL && !g_hash_table_contains(watch->heard_of, model)) {
            g_ptr_array_add(unheard, model);
        }
    }
    g_autofree char *names = mb_models_names(unheard);
    if (unheard->len > 0) {
        mb_log(MB_LOG_WARNING,
               "dbt says that it built %s, but its log shows no batch, so nothing was recorded; "
               "`mbplan adopt` records what the tables hold",
               names);
    }
}

static bool was_refreshed(const MbDbtWatch *watch, const MbModel *model)
{
    const MbDbtFlags *flags = &watch->launch->flags;
    return flags->full_refresh && !flags->empty && !flags->sample &&
           model->full_refresh != MB_REFRESH_NEVER;
}

/* dbt's log names no window of a classic model, so the latest ones are taken from its table. */
static void observe_classics(const MbDbtWatch *watch, MbInspectOptions options)
{
    g_autoptr(GPtrArray) ids = built_by_results(watch);
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    g_autoptr(GPtrArray) refreshed = g_ptr_array_new();
    mb_foreach_ptr (MbModel, model, watch->project->models) {
        if (mb_model_is_classic(model) &&
            g_ptr_array_find_with_equal_func(ids, model->dbt->unique_id, g_str_equal, NULL)) {
            g_ptr_array_add(was_refreshed(watch, model) ? refreshed : models, model);
        }
    }
    g_autoptr(GError) error = NULL;
    options.models = refreshed;
    bool ok = refreshed->len == 0 || mb_adopt_refreshed(&options, &error);
    options.models = models;
    options.range = (MbRange){"7 days ago", NULL};
    g_autoptr(GArray) verified = ok && models->len > 0 ? mb_verify(&options, &error) : NULL;
    if (error != NULL) {
        mb_log(MB_LOG_WARNING, "the classic incremental models were not counted: %s",
               error->message);
    }
}

static void count_what_was_built(const MbDbtWatch *watch, GCancellable *stop)
{
    bool is_out_of_reach = watch->counts != NULL && mb_counts_before_dbt_failed(watch->counts);
    g_autoptr(MbReader) reader =
        is_out_of_reach ? NULL : mb_counts_around_dbt_reader(watch->project, stop);
    MbInspectOptions options = {watch->project, .ledger = watch->ledger,
                                .clock = *watch->options.clock, .stop = stop};
    options.clock.now = mb_clock_read(watch->options.clock);
    if (reader != NULL) {
        mb_counts_after_dbt_take(watch->built, &options, reader);
        g_clear_pointer(&reader, mb_reader_free);
        observe_classics(watch, options);
    }
    mb_counts_after_dbt_warn_of_audits(watch->built, &options);
}

static void settle_contests(const MbDbtWatch *watch)
{
    mb_foreach_ptr (const MbModel, model, watch->project->models) {
        const MbWindows *built = mb_counts_after_dbt_batches(watch->built, model);
        g_autoptr(GError) error = NULL;
        if (built != NULL && watch->contested != NULL &&
            !mb_contested_settle(watch->contested, watch->ledger, mb_series(watch->project, model),
                                 built, watch->job, mb_clock_read(watch->options.clock), &error)) {
            mb_log(MB_LOG_WARNING, "%s may hold rows twice, and the ledger cannot say so: %s",
                   model->name, error->message);
        }
    }
}

/* A run may have no batch to record. But a repair may have to repeat its vars, and a diff must know
 * when a classic model last ran. */
static bool may_have_job_to_record(MbDbtWatch *watch)
{
    if (watch->backlog->len == 0 || (watch->before == NULL && !load_again(watch, NULL))) {
        return false;
    }
    const MbProject *project = watch->before != NULL ? watch->before : watch->project;
    bool has_classics = false;
    g_autoptr(GList) unbatched = g_hash_table_get_values(project->dbt->unbatched_by_id);
    for (const GList *item = unbatched; item != NULL; item = item->next) {
        has_classics |= mb_model_may_be_watched(item->data);
    }
    return has_classics || (project->models->len > 0 && project->dbt->vars_read != NULL);
}

void mb_dbt_watch_end(MbDbtWatch *watch, bool dbt_succeeded, GCancellable *stop)
{
    g_autoptr(GError) error = NULL;
    mb_dbt_watch_catch_up(watch);
    if (watch->recorder == NULL && watch->has_news && !start_recording(watch, &error)) {
        mb_log(MB_LOG_WARNING, "dbt's batches were not recorded: %s", error->message);
        return;
    }
    if (watch->recorder == NULL && may_have_job_to_record(watch)) {
        start_recording(watch, NULL);
    }
    if (watch->recorder != NULL) {
        mb_dbt_recorder_end(watch->recorder);
        warn_of_ledger(watch);
        settle_contests(watch);
        if (!watch->warned_of_ledger && !g_cancellable_is_cancelled(stop)) {
            count_what_was_built(watch, stop);
        }
        mb_staleness_settle(watch->ledger, watch->project);
    }
    if (watch->tail == NULL || !mb_dbt_launch_builds(watch->launch)) {
        return;
    }
    if (dbt_succeeded && !mb_dbt_tail_has_begun(watch->tail)) {
        mb_log(MB_LOG_WARNING,
               "dbt wrote no log where DBT_LOG_PATH told it to, so nothing was recorded; if it "
               "runs in a container, `mbplan import` its run_results.json");
    } else {
        warn_of_unrecorded(watch);
    }
}
