#include "mbplan/dbt/process/command.h"

#include "mbplan/base/error.h"
#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/process/options.h"
#include "mbplan/dbt/project/env_file.h"
#include "mbplan/plan/commands/job_vars.h"
#include "mbplan/project/vars.h"
#include "warnings.h"

#include <string.h>

/* ---- What is refused ---- */

const char mb_dbt_hazardous_variables[] =
    "DBT_FULL_REFRESH DBT_EMPTY DBT_SAMPLE DBT_EVENT_TIME_START DBT_EVENT_TIME_END "
    "DBT_ENGINE_FULL_REFRESH DBT_ENGINE_EMPTY DBT_ENGINE_SAMPLE DBT_ENGINE_EVENT_TIME_START "
    "DBT_ENGINE_EVENT_TIME_END";

static bool check_unset(const char *option, const char *effect, GError **error)
{
    if (!mb_dbt_switch(NULL, option)) {
        return true;
    }
    g_autofree char *newer = mb_dbt_variable_name(option, true);
    g_autofree char *older = mb_dbt_variable_name(option, false);
    const char *name = g_getenv(newer) != NULL ? newer : older;
    const char *file = mb_env_file_origin(name);
    return mb_fail(error, MB_ERROR_REFUSED, "%s is set%s%s, so dbt would %s; %s", name,
                   file != NULL ? " in " : "", file != NULL ? file : "", effect,
                   file != NULL ? "take it out" : "unset it");
}

static bool check_full_refresh(const MbModel *model, GError **error)
{
    static const char effect[] = "replace the whole table with one range";
    if (model->frozen_before > model->begin && !model->is_frozen_by_expiry) {
        return mb_fail(error, MB_ERROR_REFUSED,
                       "dbt's full refresh would rewrite the batches before %s, which are frozen; "
                       "rebuild the others with `mbplan backfill --start`, or take out "
                       "frozen_before",
                       mb_grid_label(&model->grid, model->frozen_before).text);
    }
    return check_unset("event-time-start", effect, error) &&
           check_unset("event-time-end", effect, error);
}

bool mb_dbt_step_check(const MbStep *step, GError **error)
{
    if (!check_unset("empty", "replace the batches with no rows", error) ||
        !check_unset("sample", "replace the batches with a sample", error) ||
        !mb_check_no_vars_lack(step->lacking_vars, error)) {
        return false;
    }
    if (step->full_refresh) {
        return check_full_refresh(step->model, error);
    }
    if (step->model->full_refresh == MB_REFRESH_ALWAYS) {
        g_autoptr(GString) command = g_string_new("mbplan run");
        mb_text_append_flag(command, "select", step->model->name);
        return mb_fail(error, MB_ERROR_REFUSED,
                       "its config has full_refresh true, so dbt would replace the whole table "
                       "with the range; take that out, or rebuild it all: %s",
                       command->str);
    }
    if (step->model->dbt->unparsed_refresh != NULL) {
        return mb_fail(error, MB_ERROR_REFUSED,
                       "%s sets full_refresh and is newer than the manifest, so dbt might replace "
                       "the whole table with the range; run `dbt parse`",
                       step->model->dbt->unparsed_refresh);
    }
    return check_unset("full-refresh", "replace the whole table with what it builds now", error);
}

/* A variable that is set outranks the file. v2 takes no empty value for the last three, and
 * reads no file that mbplan does not. */
GStrv mb_dbt_environ_for_building(const MbProject *project)
{
    static const char *const switches[] = {"full-refresh", "empty"};
    static const char *const values[] = {"sample", "event-time-start", "event-time-end"};
    GStrv environment = mb_dbt_environ_set(mb_dbt_environ(), "project-dir", project->dir);
    environment = mb_dbt_environ_allow_warnings(environment, project->dbt);
    environment = mb_dbt_environ_set(environment, "use-colors", "false");
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        environment = mb_dbt_environ_set(environment, switches[i], "false");
    }
    for (size_t i = 0; !project->dbt->is_v2 && i < 2 * G_N_ELEMENTS(values); i++) {
        g_autofree char *name = mb_dbt_variable_name(values[i / 2], i % 2 == 1);
        if (mb_env_file_names(name) && mb_env_file_origin(name) == NULL) {
            environment = g_environ_setenv(environment, name, "", FALSE);
        }
    }
    return environment;
}

/* ---- Grouping ---- */

/* Without a range dbt builds from begin through the current batch, and knows of no setting that
 * says otherwise. */
static bool needs_no_range(const MbStep *step, MbWindow window)
{
    const MbModel *model = step->model;
    MbWindow first = mb_grid_batch(&model->grid, window.start);
    bool is_all = first.start <= model->dbt->begin && model->dbt->begin < first.end &&
                  window.end == mb_step_batch(step, step->batches->len - 1)->window.end;
    return step->full_refresh ||
           (step->from_begin && is_all && !model->complete_only && model->end == MB_TIME_MAX);
}

static bool can_share(const MbCall *call, const MbStep *step, MbWindow range)
{
    const MbStep *first = call->steps->pdata[0];
    return call->may_share && mb_window_equal(call->window, range) &&
           first->full_refresh == step->full_refresh && first->runs_tests == step->runs_tests &&
           (mb_window_is_empty(range) ||
            mb_grid_count(&first->model->grid, range) == mb_grid_count(&step->model->grid, range));
}

guint mb_dbt_calls_add(GPtrArray *calls, guint earliest, MbStep *step, MbWindow window)
{
    bool is_allowed = mb_dbt_step_check(step, NULL);
    MbWindow range = is_allowed && needs_no_range(step, window) ? (MbWindow){0} : window;
    for (guint i = earliest; is_allowed && i < calls->len; i++) {
        MbCall *call = calls->pdata[i];
        if (can_share(call, step, range)) {
            g_ptr_array_add(call->steps, step);
            return i;
        }
    }
    return mb_calls_append(calls, step, range, is_allowed);
}

/* ---- Spelling ---- */

/* dbt takes a date, or a time to the second in UTC with no mark of its zone. */
static MbTimeText spell_time(MbTime time, bool as_date)
{
    MbTimeText spelled = mb_time_iso(time);
    spelled.text[strcspn(spelled.text, as_date ? "T" : "Z")] = '\0';
    return spelled;
}

/* A test that compares a model with a child that is yet to be repaired is left for that child. */
static GStrvBuilder *begin_command(bool runs_tests, const MbInvocation *invocation)
{
    GStrvBuilder *argv = g_strv_builder_new();
    g_strv_builder_addv(argv, (const char **)invocation->dbt->command);
    if (runs_tests) {
        g_strv_builder_add_many(argv, "build", "--indirect-selection", "buildable", NULL);
    } else {
        g_strv_builder_add(argv, "run");
    }
    g_strv_builder_add(argv, "--select");
    return argv;
}

/* dbt parses the project anew, and a config may come out otherwise than in the manifest that was
 * checked: it may be computed from a variable, say. So a selector also names what is relied on, and
 * a model that has changed in that is not selected. */
static void select_model(GStrvBuilder *argv, const MbModel *model)
{
    const MbDbtModel *dbt = model->dbt;
    g_autoptr(GString) selector = g_string_new(dbt->selector);
    g_string_append_printf(selector, ",config.materialized:%s", dbt->materialized);
    if (dbt->batch_size != NULL) {
        g_string_append_printf(selector,
                               ",config.incremental_strategy:microbatch,config.batch_size:%s",
                               dbt->batch_size);
    }
    g_strv_builder_add(argv, selector->str);
}

/* Each once, with `seen` as the set of those that have been. */
static void select_tables(GStrvBuilder *argv, const GPtrArray *tables, GHashTable *seen)
{
    mb_foreach_ptr (MbModel, table, tables) {
        if (g_hash_table_add(seen, table)) {
            select_model(argv, table);
        }
    }
}

/* A sign that means something in a selector becomes a glob's, and a glob must fit the whole fqn. */
static void select_tests(GStrvBuilder *argv, const GPtrArray *tests, GHashTable *seen)
{
    mb_foreach_ptr (MbDbtTest, test, tests) {
        g_autofree char *name =
            g_strcanon(g_strdup(test->name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '?');
        g_autofree char *selector =
            g_strconcat(strchr(name, '?') != NULL ? "*." : "", name, ",resource_type:test", NULL);
        if (g_hash_table_add(seen, test)) {
            g_strv_builder_add(argv, selector);
        }
    }
}

/* Frees `argv`. */
static GStrv end_command(GStrvBuilder *argv, bool allows_create, const MbInvocation *invocation)
{
    const MbDbtProject *dbt = invocation->dbt;
    const char *vars = invocation->vars != NULL ? invocation->vars : dbt->default_vars;
    /* dbt lays these over the project's vars, and parses the whole project anew for them. */
    vars = allows_create ? mb_vars_allowing_create(vars) : vars;
    if (vars != NULL && !g_str_equal(vars, MB_NO_VARS)) {
        g_strv_builder_add_many(argv, "--vars", vars, NULL);
    }
    if (invocation->threads > 0) {
        g_autofree char *number = g_strdup_printf("%d", invocation->threads);
        g_strv_builder_add_many(argv, "--threads", number, NULL);
    }
    if (dbt->knows_target) {
        g_strv_builder_add_many(argv, "--target", invocation->target, NULL);
    }
    if (dbt->profiles_dir != NULL) {
        g_strv_builder_add_many(argv, "--profiles-dir", dbt->profiles_dir, NULL);
    }
    g_autoptr(GStrvBuilder) finished = argv;
    return g_strv_builder_end(finished);
}

static void add_range(GStrvBuilder *argv, MbWindow range)
{
    bool dates = range.start % MB_DAY == 0 && range.end % MB_DAY == 0;
    g_strv_builder_add_many(argv, "--exclude", MB_DBT_ALWAYS_REFRESHED, "--event-time-start",
                            spell_time(range.start, dates).text, "--event-time-end",
                            spell_time(range.end, dates).text, NULL);
}

GStrv mb_dbt_call_argv(const MbCall *call, bool with_between, const MbInvocation *invocation)
{
    const MbStep *first = call->steps->pdata[0];
    GStrvBuilder *argv = begin_command(first->runs_tests, invocation);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    bool blocks_creation = false;
    mb_foreach_ptr (const MbStep, step, call->steps) {
        if (with_between) {
            select_tables(argv, step->between, seen);
        }
        select_model(argv, step->model);
        select_tables(argv, step->views, seen);
        select_tests(argv, step->tests, seen);
        blocks_creation |= step->model->block_creation;
    }
    if (first->full_refresh) {
        g_strv_builder_add(argv, "--full-refresh");
    } else if (!mb_window_is_empty(call->window)) {
        add_range(argv, call->window);
    }
    return end_command(argv, invocation->allow_create && blocks_creation, invocation);
}

GStrv mb_dbt_tables_argv(const GPtrArray *tables, bool runs_tests, const MbInvocation *invocation)
{
    GStrvBuilder *argv = begin_command(runs_tests, invocation);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    select_tables(argv, tables, seen);
    return end_command(argv, false, invocation);
}

/* A secret can be in the program's name or in the vars. Elsewhere its text is there by chance. */
char *mb_dbt_shell_command(GStrv argv, const MbInvocation *invocation)
{
    g_autofree char *assignments = mb_dbt_shell_allow_warnings(invocation->dbt);
    GString *command = g_string_new(assignments);
    for (char **word = argv; *word != NULL; word++) {
        bool is_configured = word < argv + g_strv_length(invocation->dbt->command) ||
                             g_str_equal(word[-1], "--vars");
        g_autofree char *quoted =
            is_configured ? mb_secret_shell_word(*word) : mb_text_shell_word(*word);
        g_string_append_printf(command, "%s%s", word > argv ? " " : "", quoted);
    }
    return g_string_free(command, FALSE);
}
