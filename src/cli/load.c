/* From the arguments to a context: the clock, the project, and the models that are selected. */
#include "context.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/load/project.h"
#include "mbplan/project/vars.h"
#include "mbplan/time/parse.h"
#include "sharing.h"
#include "terminal.h"

static char *find_project(const char *given, GError **error)
{
    if (given == NULL) {
        g_autofree char *here = g_get_current_dir();
        return mb_project_locate(here, error);
    }
    if (!g_file_test(given, G_FILE_TEST_IS_DIR)) {
        mb_fail(error, MB_ERROR_INPUT,
                "--project-dir %s is not a folder; name the one that holds mbplan.yml", given);
        return NULL;
    }
    return g_canonicalize_filename(given, NULL);
}

/* Logs the project's notices, and checks that its tables are the target's. Connecting checks that
 * too, but running dbt and importing its results never connect. */
static bool review_project(const MbContext *context, GError **error)
{
    const MbProject *project = context->project;
    mb_terminal_log_each(MB_LOG_WARNING, project->notices);
    if (project->dbt != NULL && !project->dbt->knows_target) {
        mb_log(MB_LOG_NOTICE, "the target is taken to be '%s': %s", project->target.name,
               project->target.obstacle);
    }
    bool concerns_tables = context->arguments->command->trusts_manifest ||
                           mb_arguments_has(context->arguments, MB_FLAG_EXECUTE);
    return !concerns_tables || mb_project_check_tables(project, error);
}

static MbInvocation invocation_of(const MbContext *context, const MbProjectOptions *options)
{
    const MbArguments *arguments = context->arguments;
    const MbDbtProject *dbt = context->project->dbt;
    return (MbInvocation){
        .profiles_dir = options->profiles_dir != NULL && dbt != NULL ? dbt->profiles_dir : NULL,
        .vars = options->vars,
        .select = mb_arguments_words(arguments, MB_FLAG_SELECT),
        .exclude = mb_arguments_words(arguments, MB_FLAG_EXCLUDE),
        .downstream = mb_arguments_has(arguments, MB_FLAG_DOWNSTREAM),
        .direct = options->direct,
        .target = context->project->target.name,
        .ledger = mb_arguments_text(arguments, MB_FLAG_LEDGER),
        .dbt = context->project->dbt,
        .allow_create = mb_arguments_has(arguments, MB_FLAG_ALLOW_CREATE),
        .allow_shrink = mb_arguments_has(arguments, MB_FLAG_ALLOW_SHRINK),
        .details = mb_arguments_has(arguments, MB_FLAG_DETAILS),
        .outdated = mb_arguments_has(arguments, MB_FLAG_OUTDATED),
        .coalesce = (int)arguments->numbers[MB_FLAG_COALESCE],
        .threads = (int)arguments->numbers[MB_FLAG_THREADS],
    };
}

static bool check_flags_suit_project(const MbContext *context, GError **error)
{
    const MbArguments *arguments = context->arguments;
    const MbProject *project = context->project;
    if (project->dbt == NULL && mb_arguments_has(arguments, MB_FLAG_DOWNSTREAM)) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "--downstream is for a dbt project's tables; for batched models, use "
                       "--children");
    }
    if (!mb_arguments_has(arguments, MB_FLAG_DIRECT)) {
        return true;
    }
    if (project->dbt == NULL) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "--direct is for a dbt project; here mbplan runs the SQL itself anyway");
    }
    if (mb_arguments_has(arguments, MB_FLAG_FULL_REFRESH)) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "--direct never creates a table, as --full-refresh does; leave out one of "
                       "them");
    }
    return project->target.type == NULL || mb_project_can_write(project) ||
           mb_fail(error, MB_ERROR_INPUT, "--direct needs a driver, and mbplan has none for %s",
                   project->target.type);
}

static bool sees_classics(const MbArguments *arguments)
{
    return arguments->command->sees_classics || mb_arguments_has(arguments, MB_FLAG_DIFF) ||
           (arguments->command->accepts_manifest && mb_arguments_has(arguments, MB_FLAG_SELECT));
}

/* dbt compiles the files as they are now, so the manifest must be of those too. */
static bool may_compile(const MbContext *context)
{
    return context->options.offers_classics || context->options.direct ||
           mb_arguments_format_is(context->arguments, "sql");
}

/* Without dbt's manifest, mbplan's own may do. If there is neither, opening again says so. */
static bool open_with_manifest(MbContext *context, const char *dir, GError **error)
{
    MbProjectOptions options = context->options;
    MbTime now = context->clock.now;
    options.may_lack_manifest = true;
    context->project = mb_project_open(dir, &options, now, error);
    if (context->project == NULL || !mb_vars_check_secrets(context->project->vars, error)) {
        return false;
    }
    if (context->project->dbt != NULL) {
        context->manifest =
            mb_manifest_check(&context->project, &options, may_compile(context), now);
    }
    if (context->project->dbt != NULL && context->project->dbt->lacks_manifest) {
        mb_project_free(context->project);
        context->project = mb_project_open(dir, &context->options, now, error);
    }
    return context->project != NULL;
}

static bool open_project(MbContext *context, const char *dir, GError **error)
{
    const MbArguments *arguments = context->arguments;
    const char *vars = mb_arguments_text(arguments, MB_FLAG_VARS);
    context->options = (MbProjectOptions){
        .target = mb_arguments_text(arguments, MB_FLAG_TARGET),
        .profiles_dir = mb_arguments_text(arguments, MB_FLAG_PROFILES_DIR),
        .vars = vars != NULL ? mb_vars_parse(vars, error) : NULL,
        .direct = mb_arguments_has(arguments, MB_FLAG_DIRECT),
        .offers_classics = sees_classics(arguments),
        .ledger = mb_arguments_text(arguments, MB_FLAG_LEDGER),
        .on_target = {mb_context_begin_sharing, context},
    };
    if ((vars != NULL && context->options.vars == NULL) ||
        !open_with_manifest(context, dir, error) || !check_flags_suit_project(context, error)) {
        return false;
    }
    mb_context_locate_ledger(context, dir);
    mb_context_settle_fetched(context);
    context->compiler = mb_compiler_new();
    context->invocation = invocation_of(context, &context->options);
    return review_project(context, error);
}

/* "No gaps in 0 models" would keep a monitor quiet for ever. It is said only where it goes on to
 * count the classic models that are not watched. */
static bool check_has_models(const MbContext *context, GError **error)
{
    const MbCommand *command = context->arguments->command;
    bool has_classics = false;
    mb_foreach (const MbUnwatched, unwatched, context->project->unwatched) {
        has_classics |= mb_model_is_classic(unwatched->model);
    }
    if (context->models->len > 0 || !mb_command_takes(command, MB_FLAG_SELECT) ||
        command->needs_no_models) {
        return true;
    }
    if (has_classics && !context->options.offers_classics) {
        mb_log(MB_LOG_WARNING, "no model is watched yet; `mbplan diff` starts to watch the "
                               "classic incremental ones");
    }
    return has_classics ||
           mb_fail(error, MB_ERROR_INPUT,
                   "the project has no microbatch model; one needs event_time, begin and "
                   "batch_size, and `mbplan check` says which files were passed over");
}

static bool load_project(MbContext *context, GError **error)
{
    const MbArguments *arguments = context->arguments;
    g_autofree char *dir = find_project(mb_arguments_text(arguments, MB_FLAG_PROJECT_DIR), error);
    if (dir == NULL || !open_project(context, dir, error)) {
        return false;
    }
    mb_log(MB_LOG_DEBUG, "project %s, target %s, ledger %s", dir, context->invocation.target,
           context->ledger_path);
    context->models =
        mb_project_select(context->project, mb_arguments_words(arguments, MB_FLAG_SELECT),
                          mb_arguments_words(arguments, MB_FLAG_EXCLUDE), error);
    if (context->models == NULL || !check_has_models(context, error)) {
        return false;
    }
    if (mb_arguments_has(arguments, MB_FLAG_CHILDREN)) {
        context->parents = context->models;
        g_autoptr(GPtrArray) allowed = mb_project_select(
            context->project, NULL, mb_arguments_words(arguments, MB_FLAG_EXCLUDE), NULL);
        context->models = mb_project_with_children(context->project, context->parents, allowed);
    }
    return true;
}

bool mb_context_drop_unwatched(MbContext *context, GError **error)
{
    MbProject *offering = context->project;
    g_autofree char *manifest = g_strdup(offering->dbt->manifest);
    MbProjectOptions options = context->options;
    options.offers_classics = false;
    options.manifest = manifest;
    MbProject *project = mb_project_open(offering->dir, &options, context->clock.now, error);
    if (project == NULL) {
        return false;
    }
    g_autoptr(GHashTable) selected = g_hash_table_new(g_str_hash, g_str_equal);
    mb_foreach_ptr (const MbModel, model, context->models) {
        g_hash_table_add(selected, model->name);
    }
    g_ptr_array_set_size(context->models, 0);
    mb_foreach_ptr (MbModel, model, project->models) {
        if (g_hash_table_contains(selected, model->name)) {
            g_ptr_array_add(context->models, model);
        }
    }
    context->project = project;
    context->invocation = invocation_of(context, &options);
    mb_project_free(offering);
    return true;
}

/* The URL is not quoted, since it may hold a password. */
static bool check_ledger_is_file(const MbArguments *arguments, GError **error)
{
    const char *given = mb_arguments_text(arguments, MB_FLAG_LEDGER);
    return given == NULL ||
           !g_regex_match_simple("^[A-Za-z][\\w+.:-]*://", given, G_REGEX_RAW, 0) ||
           mb_fail(error, MB_ERROR_INPUT,
                   "--ledger names a file, and not a URL; to share the ledger, set `ledger_store` "
                   "on the target, or MBPLAN_LEDGER_STORE");
}

bool mb_context_load(MbContext *context, GError **error)
{
    const char *frozen_at = mb_arguments_text(context->arguments, MB_FLAG_NOW);
    MbClock *clock = &context->clock;
    *clock = (MbClock){.now = g_get_real_time(), .frozen = frozen_at != NULL};
    if (clock->frozen && !mb_time_parse(frozen_at, mb_zone_utc(), clock->now, &clock->now, error)) {
        g_prefix_error(error, "--now: ");
        return false;
    }
    return check_ledger_is_file(context->arguments, error) &&
           (context->arguments->command->needs_no_project || load_project(context, error));
}
