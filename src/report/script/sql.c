/* A plan as a script for the engine's own client. */
#include "mbplan/report/plan.h"

#include "mbplan/base/error.h"
#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"
#include "mbplan/dialect/gates.h"
#include "mbplan/dialect/write/script.h"
#include "mbplan/plan/commands/job_vars.h"
#include "mbplan/plan/range.h"
#include "mbplan/report/words.h"
#include "mbplan/run/builders.h"

static bool may_create(const MbScriptOptions *options, const MbModel *model)
{
    return !model->block_creation || options->allow_create;
}

static MbScriptKind kind_of(const MbScriptOptions *options, const MbStep *step)
{
    if (step->full_refresh) {
        return MB_SCRIPT_FULL_REFRESH;
    }
    bool has_success = mb_survey_coverage(options->survey, step->model)->has_success;
    return !has_success && may_create(options, step->model) ? MB_SCRIPT_FIRST_BUILD
                                                            : MB_SCRIPT_EXISTING;
}

/* The engines' clients share no way to read a variable, so a script cannot refer to one. */
static bool check_no_secret(const char *subject, const char *sql, GError **error)
{
    const char *variable = mb_secret_variable_in(sql);
    return variable == NULL ||
           mb_fail(error, MB_ERROR_INPUT,
                   "the SQL of %s would hold the secret in %s, so no script is written; use "
                   "--format shell, which leaves it to mbplan",
                   subject, variable);
}

static void add_batch(GString *script, const MbSqlModel *sql, MbScriptKind kind,
                      MbAuditedBatch batch)
{
    g_autoptr(GArray) audited = g_array_new(FALSE, FALSE, sizeof batch);
    MbSqlModel with_audits = *sql;
    with_audits.audited = sql->model->audits->len > 0 ? g_array_append_val(audited, batch) : NULL;
    mb_script_batch(script, &with_audits, kind, batch.window);
}

/* Batches differ only in their times, so the first stands for all. */
static bool check_step_has_no_secret(const MbSqlModel *sql, MbScriptKind kind, const MbStep *step,
                                     GError **error)
{
    g_autoptr(GString) sample = g_string_new(NULL);
    MbWindow batch = mb_step_batch(step, 0)->window;
    mb_script_begin(sample, sql, kind, batch);
    add_batch(sample, sql, kind, (MbAuditedBatch){batch, true});
    mb_script_end(sample, sql, kind, batch);
    return check_no_secret(step->model->name, sample->str, error);
}

/* A script stands in for dbt just as --direct does. */
static const char *why_only_dbt(const MbStep *step)
{
    const MbDbtModel *dbt = step->model->dbt;
    if (dbt == NULL || (step->model->sql != NULL && !dbt->is_compiled)) {
        return NULL;
    }
    if (dbt->is_for_first_build || (step->full_refresh && dbt->looks_at_itself)) {
        return "its SQL depends on whether its table exists";
    }
    return dbt->compile_refusal != NULL ? dbt->compile_refusal : dbt->direct_refusal;
}

static bool check_step(const MbScriptOptions *options, const MbStep *step, GError **error)
{
    const MbModel *model = step->model;
    if (mb_model_is_classic(model)) {
        return mb_fail(
            error, MB_ERROR_INPUT,
            "cannot write the SQL of %s: it is a classic incremental model, whose repair "
            "compares as it goes; use --direct --execute, or --exclude it",
            model->name);
    }
    if (why_only_dbt(step) != NULL) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "cannot write the SQL of %s: %s; use --format shell, which leaves it to "
                       "dbt, or --exclude it",
                       model->name, why_only_dbt(step));
    }
    if (model->sql == NULL) {
        return true;
    }
    if (!mb_check_no_vars_lack(step->lacking_vars, error)) {
        g_prefix_error(error, "%s: ", model->name);
        return false;
    }
    if (step->full_refresh && !may_create(options, model)) {
        return mb_fail(error, MB_ERROR_REFUSED,
                       "%s: the script of a full refresh creates the table if it is absent, which "
                       "block_creation forbids; add --allow-create, or use mbplan run",
                       model->name);
    }
    MbSqlModel sql = mb_sql_model(options->dialect, model, options->known_columns);
    return mb_script_check(&sql, kind_of(options, step), error) &&
           check_step_has_no_secret(&sql, kind_of(options, step), step, error);
}

/* A script in the target's own dialect attaches what the target does. */
static bool attach_files(GString *script, const MbScriptOptions *options, GError **error)
{
    const MbProject *project = options->survey->project;
    if (g_strcmp0(project->target.type, mb_dialect_name(options->dialect)) != 0 ||
        !mb_script_attaches(options->dialect)) {
        return true;
    }
    json_auto_t *keys = mb_target_connection(&project->target, error);
    const char *schema = NULL;
    json_t *file = NULL;
    json_object_foreach (json_object_get(keys, "attach"), schema, file) {
        if (!json_is_string(file)) {
            return mb_fail(error, MB_ERROR_INPUT, "attach: %s needs a file name, such as %s.db",
                           schema, schema);
        }
        if (!check_no_secret("`attach`", json_string_value(file), error)) {
            return false;
        }
        g_autofree char *path = g_canonicalize_filename(json_string_value(file), project->dir);
        mb_script_attach(script, options->dialect, schema, path);
    }
    return keys != NULL;
}

static void flush(const MbPage *page, GString *script)
{
    mb_page_verbatim(page, script->str);
    g_string_truncate(script, 0);
}

static void mention_step(GString *script, const MbStep *step)
{
    const MbModel *model = step->model;
    g_autoptr(GArray) windows = mb_step_adjacent_batches(step);
    g_string_append_c(script, '\n');
    mb_foreach (const MbBatches, batches, windows) {
        g_autofree char *range = mb_words_batches(model, batches->window);
        g_autofree char *text =
            g_strdup_printf("%s has no SQL, so this script leaves out %s. It is built %s.",
                            model->name, range, mb_builder_of(model)->how);
        mb_script_comment(script, text);
    }
}

static void print_step(const MbPage *page, GString *script, const MbScriptOptions *options,
                       const MbStep *step)
{
    MbSqlModel sql = mb_sql_model(options->dialect, step->model, options->known_columns);
    MbScriptKind kind = kind_of(options, step);
    guint last = step->batches->len - 1;
    MbWindow span = mb_step_window(step);
    MbTime ended = mb_model_ended(step->model, options->survey->now).end;
    mb_script_begin(script, &sql, kind, span);
    for (guint i = 0; i <= last; i++) {
        MbWindow batch = mb_step_batch(step, step->newest_first ? last - i : i)->window;
        add_batch(script, &sql, kind, (MbAuditedBatch){batch, batch.end <= ended});
        flush(page, script);
    }
    mb_script_end(script, &sql, kind, span);
}

bool mb_plan_print_sql(const MbPage *page, const MbPlan *plan, const MbScriptOptions *options,
                       GError **error)
{
    if (!mb_project_check_tables(options->survey->project, error)) {
        return false;
    }
    for (guint i = 0; i < plan->steps->len; i++) {
        if (!check_step(options, plan->steps->pdata[i], error)) {
            return false;
        }
    }
    g_autoptr(GString) script = g_string_new(NULL);
    g_autofree char *title = g_strdup_printf(
        "%s for target %s, in the %s dialect, parents first.\n"
        "The ledger does not see this script run: tell it afterwards with mbplan record.",
        mb_count(plan->batches, "batch", "batches").text, options->survey->project->target.name,
        mb_dialect_name(options->dialect));
    mb_script_comment(script, title);
    mb_script_open(script, options->dialect);
    if (!attach_files(script, options, error)) {
        return false;
    }
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        if (step->model->sql != NULL) {
            print_step(page, script, options, step);
        } else {
            mention_step(script, step);
        }
    }
    flush(page, script);
    return true;
}
