/* dbt comes first here: whatever goes wrong in mbplan is a warning, and dbt runs all the same. */
#include "cli/commands.h"
#include "cli/foreground.h"
#include "mbplan/base/json.h"
#include "mbplan/base/log.h"
#include "mbplan/dbt/process/options.h"
#include "mbplan/dbt/process/recorder.h"
#include "mbplan/dbt/process/tail.h"
#include "mbplan/dbt/project/settings.h"
#include "mbplan/load/project.h"
#include "mbplan/run/counts_before_dbt.h"

#include <string.h>

typedef struct {
    MbContext *context;
    GStrv words;       /* dbt's arguments. */
    GStrv environment; /* dbt's. */
    char *dir;         /* The project's, or NULL if there is none. */
    MbDbtSettings settings;
    char *target; /* NULL for the profile's own. */
    MbDbtFlags flags;

    MbProject *before; /* By the manifest that was there, if any. */
    MbCountsBeforeDbt *counts;
    MbDbtTail *tail;

    /* dbt rewrites its manifest as it starts, so the log waits until a batch begins. */
    GPtrArray *backlog;
    bool saw_batch;
    MbLedger *ledger;
    MbDbtRecorder *recorder;
    bool warned_of_ledger;
} Watch;

static void clear_watch(Watch *watch)
{
    g_clear_pointer(&watch->recorder, mb_dbt_recorder_free);
    g_clear_pointer(&watch->ledger, mb_ledger_close);
    g_clear_pointer(&watch->backlog, g_ptr_array_unref);
    g_clear_pointer(&watch->tail, mb_dbt_tail_free);
    g_clear_pointer(&watch->counts, mb_counts_before_dbt_free);
    g_clear_pointer(&watch->before, mb_project_free);
    mb_dbt_settings_clear(&watch->settings);
    g_free(watch->target);
    g_free(watch->dir);
    g_strfreev(watch->environment);
    g_strfreev(watch->words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watch, clear_watch)

/* ---- Agreeing with dbt on the project and the target ---- */

/* mbplan's own flag reaches dbt through the environment, where dbt's flag outranks it. */
static void pass_on_flag(Watch *watch, MbFlag flag)
{
    const char *value = mb_arguments_text(watch->context->arguments, flag);
    if (value != NULL) {
        g_autofree char *variable = mb_dbt_variable_name(mb_flags[flag].name, true);
        g_setenv(variable, value, TRUE);
        watch->environment = mb_dbt_environ_set(watch->environment, mb_flags[flag].name, value);
    }
}

/* A project is loaded by dbt's variables, so dbt's flags become those in this process. */
static void follow_flags(const Watch *watch)
{
    static const char *const names[] = {"profiles-dir", "profile", "target-path"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = mb_dbt_flag(watch->words, names[i]);
        for (int engine = 0; value != NULL && engine <= 1; engine++) {
            g_autofree char *variable = mb_dbt_variable_name(names[i], engine);
            g_setenv(variable, value, TRUE);
        }
    }
}

static char *find_project(char **words, GError **error)
{
    const char *given = mb_dbt_option(words, "project-dir");
    g_autofree char *here = g_get_current_dir();
    return given != NULL ? g_canonicalize_filename(given, NULL) : mb_project_locate(here, error);
}

static MbProject *load_project(const Watch *watch, GError **error)
{
    g_autoptr(MbProject) project = mb_project_open(
        watch->dir, &(MbProjectOptions){.target = watch->target}, watch->context->clock.now, error);
    return project != NULL && mb_project_check_tables(project, error) ? g_steal_pointer(&project)
                                                                      : NULL;
}

/* `dbt retry` repeats the arguments that the last run results hold. */
static void follow_retried_run(Watch *watch)
{
    const char *state = mb_dbt_option(watch->words, "state");
    g_autofree char *path = g_build_filename(state != NULL ? state : watch->settings.target_path,
                                             "run_results.json", NULL);
    json_auto_t *results = json_load_file(path, 0, NULL);
    const json_t *args = json_object_get(results, "args");
    const char *target = mb_json_text(args, "target");
    if (target != NULL) {
        g_free(watch->target);
        watch->target = g_strdup(target);
    }
    watch->flags = mb_dbt_flags_of_args(args);
}

static void follow_switches(Watch *watch)
{
    MbDbtFlags *flags = &watch->flags;
    flags->known = true;
    flags->full_refresh |= mb_dbt_switch(watch->words, "full-refresh");
    flags->ranged |= mb_dbt_switch(watch->words, "event-time-start");
    flags->empty |= mb_dbt_switch(watch->words, "empty");
    flags->sample |= mb_dbt_switch(watch->words, "sample");
}

/* ---- Recording ---- */

static void add_counts(const MbModel *model, MbEntry *entry, void *context)
{
    const Watch *watch = context;
    if (watch->counts != NULL) {
        mb_counts_before_dbt_apply(watch->counts, model, entry);
    }
}

static bool start_recording(Watch *watch, GError **error)
{
    MbContext *context = watch->context;
    if (context->project == NULL) {
        context->project = load_project(watch, error);
    }
    watch->ledger = context->project != NULL ? mb_context_write_ledger(context, error) : NULL;
    if (watch->ledger == NULL) {
        return false;
    }
    MbDbtRecording recording = {
        .project = context->project,
        .ledger = watch->ledger,
        .clock = context->clock,
        .flags = watch->flags,
        .starting = add_counts,
        .context = watch,
    };
    watch->recorder = mb_dbt_recorder_new(&recording);
    for (guint i = 0; i < watch->backlog->len; i++) {
        mb_dbt_recorder_feed(watch->recorder, watch->backlog->pdata[i]);
    }
    g_ptr_array_set_size(watch->backlog, 0);
    return true;
}

static void warn_of_ledger(Watch *watch)
{
    const GError *failure = watch->recorder ? mb_dbt_recorder_failure(watch->recorder) : NULL;
    if (failure != NULL && !watch->warned_of_ledger) {
        watch->warned_of_ledger = true;
        mb_log(MB_LOG_WARNING, "not every batch is recorded: %s; afterwards run: mbplan import",
               failure->message);
    }
}

static void catch_up(void *context)
{
    Watch *watch = context;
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

static void finish_recording(Watch *watch)
{
    g_autoptr(GError) error = NULL;
    catch_up(watch);
    if (watch->recorder == NULL && watch->saw_batch && !start_recording(watch, &error)) {
        mb_log(MB_LOG_WARNING, "dbt's batches were not recorded: %s", error->message);
    }
    if (watch->recorder != NULL) {
        mb_dbt_recorder_end(watch->recorder);
        warn_of_ledger(watch);
        mb_context_settle(watch->context, watch->ledger);
    }
}

static bool builds_batches(char **words)
{
    static const char *const builders[] = {"run", "build", "retry", NULL};
    const char *command = mb_dbt_subcommand(words);
    return command != NULL && g_strv_contains(builders, command) &&
           !g_strv_contains((const char *const *)words, "--help") &&
           !g_strv_contains((const char *const *)words, "-h");
}

static void prepare_recording(Watch *watch)
{
    MbContext *context = watch->context;
    mb_context_locate_ledger(context, watch->dir);
    watch->target = g_strdup(mb_dbt_option(watch->words, "target"));
    if (g_str_equal(mb_dbt_subcommand(watch->words), "retry")) {
        follow_retried_run(watch);
    }
    follow_switches(watch);
    watch->before = load_project(watch, NULL);
    if (watch->before != NULL) {
        watch->counts = mb_counts_before_dbt_take(watch->before, watch->words, context->clock.now);
    }
    g_autoptr(GError) error = NULL;
    watch->tail =
        mb_dbt_tail_new(watch->words, &watch->environment, watch->settings.log_path, &error);
    if (watch->tail == NULL) {
        mb_log(MB_LOG_WARNING, "dbt's batches will not be recorded: %s", error->message);
    }
}

/* Outside a project, or in one that cannot be read, only the variable can name dbt. */
static GStrv whole_command(const Watch *watch)
{
    const char *variable = g_getenv("MBPLAN_DBT");
    g_auto(GStrv) command = g_strdupv(watch->settings.command);
    if (command == NULL &&
        (variable == NULL || !g_shell_parse_argv(variable, NULL, &command, NULL))) {
        command = g_strsplit("dbt", " ", -1);
    }
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_addv(argv, (const char **)command);
    g_strv_builder_addv(argv, (const char **)watch->words);
    return g_strv_builder_end(argv);
}

bool mb_cli_dbt(MbContext *context, GError **error)
{
    g_auto(Watch) watch = {
        .context = context,
        .words = g_strdupv(context->arguments->rest),
        .environment = g_get_environ(),
        .backlog = g_ptr_array_new_with_free_func(g_free),
    };
    pass_on_flag(&watch, MB_FLAG_TARGET);
    pass_on_flag(&watch, MB_FLAG_PROJECT_DIR);
    pass_on_flag(&watch, MB_FLAG_PROFILES_DIR);
    follow_flags(&watch);
    g_autoptr(GError) trouble = NULL;
    watch.dir = find_project(watch.words, &trouble);
    bool in_project =
        watch.dir != NULL && mb_dbt_settings_read(watch.dir, &watch.settings, &trouble);
    if (watch.settings.profiles_dir != NULL && mb_dbt_option(watch.words, "profiles-dir") == NULL) {
        watch.environment =
            mb_dbt_environ_set(watch.environment, "profiles-dir", watch.settings.profiles_dir);
    }
    if (in_project && builds_batches(watch.words)) {
        prepare_recording(&watch);
    } else if (trouble != NULL && builds_batches(watch.words)) {
        mb_log(MB_LOG_WARNING, "dbt's batches will not be recorded: %s", trouble->message);
    }
    g_auto(GStrv) argv = whole_command(&watch);
    MbForeground dbt = {argv, watch.environment, catch_up, &watch};
    int status = 0;
    if (!mb_foreground_run(&dbt, &status, error)) {
        g_prefix_error(error, "cannot run dbt (MBPLAN_DBT can say where it is): ");
        return false;
    }
    finish_recording(&watch);
    if (status == 0 && watch.tail != NULL && !mb_dbt_tail_has_begun(watch.tail)) {
        mb_log(MB_LOG_WARNING,
               "dbt wrote no log where DBT_LOG_PATH told it to, so nothing was recorded; if it "
               "runs in a container, `mbplan import` its run_results.json");
    }
    context->status = (MbExit)status;
    return true;
}
