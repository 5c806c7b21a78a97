#include "mbplan/load/manifest.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/process/errand.h"
#include "mbplan/dbt/project/files.h"
#include "mbplan/load/project.h"
#include "mbplan/project/vars.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>

enum {
    HASH_DIGITS = 16
};

static void describe_table(GString *text, const MbTable *table)
{
    g_autofree char *name = mb_relation_describe(&table->relation);
    g_string_append_printf(text, " %s %s", name, table->event_time ? table->event_time : "");
}

static void describe_model(GString *text, const MbModel *model)
{
    const MbDbtModel *dbt = model->dbt;
    g_string_append_printf(text, "\n%s %s %" PRId64 " %d %s %d %s", model->name, dbt->relation_name,
                           dbt->begin, dbt->lookback, dbt->batch_size, model->full_refresh,
                           dbt->meta != NULL ? dbt->meta : "");
    describe_table(text, &model->table);
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        describe_table(text, input->table);
    }
}

/* A hash of all in the manifest that can change a verdict, apart from the models' code. */
static const char *settings_of(const MbProject *project)
{
    g_autoptr(GString) text = g_string_new(NULL);
    mb_foreach_ptr (const MbModel, model, project->models) {
        if (model->dbt != NULL && !model->dbt->is_classic) {
            describe_model(text, model);
        }
    }
    guint of_tests = 0;
    g_autoptr(GList) tests = g_hash_table_get_values(project->dbt->tests);
    for (const GList *item = tests; item != NULL; item = item->next) {
        const MbDbtTest *test = item->data;
        of_tests += test->only_warns ? 0 : g_str_hash(test->id);
    }
    g_string_append_printf(text, "\n%u", of_tests);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, text->str, -1);
    hash[HASH_DIGITS] = '\0';
    return g_intern_string(hash);
}

static const char *or_none(const char *vars)
{
    return vars != NULL ? vars : MB_NO_VARS;
}

/* ---- A parse of mbplan's own ---- */

/* It is good for as long as the user's manifest stays as it is, since any edit ends in a new one.
 * Where that has yet to come, the files must stay as they are too. */
static char *stamp_of(const MbProject *project, const char *vars)
{
    struct stat status = {0};
    stat(project->dbt->manifest, &status);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, vars, -1);
    g_autofree char *files = project->dbt->is_behind ? mb_dbt_fingerprint(project) : g_strdup("");
    return g_strdup_printf("%jd %jd.%09ld %s %s\n", (intmax_t)status.st_size,
                           (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec, hash, files);
}

static bool is_parsed_into(const char *folder, const MbProject *project, const char *vars)
{
    g_autofree char *stamp_path = g_build_filename(folder, "stamp", NULL);
    g_autofree char *manifest = g_build_filename(folder, "manifest.json", NULL);
    g_autofree char *last_stamp = NULL;
    g_autofree char *stamp =
        g_file_get_contents(stamp_path, &last_stamp, NULL, NULL) ? stamp_of(project, vars) : NULL;
    return stamp != NULL && g_str_equal(stamp, last_stamp) &&
           g_file_test(manifest, G_FILE_TEST_EXISTS);
}

static bool parse_into(const char *folder, const MbProject *project, const char *vars,
                       GError **error)
{
    g_autofree char *stamp_path = g_build_filename(folder, "stamp", NULL);
    g_autofree char *stamp = stamp_of(project, vars);
    if (!mb_dbt_is_installed(project->dbt)) {
        return mb_fail(error, MB_ERROR_SYSTEM, "dbt is not installed here");
    }
    if (mb_vars_are_masked(vars)) {
        return mb_fail(error, MB_ERROR_INPUT, "its vars hold a secret, which `dbt.vars` can give");
    }
    g_remove(stamp_path);
    g_mkdir_with_parents(folder, 0700);
    mb_log(MB_LOG_NOTICE, "having dbt parse the project for target %s", project->target.name);
    MbDbtErrand errand = {project, (const char *const[]){"parse", NULL}, .folder = folder,
                          .vars = g_str_equal(vars, MB_NO_VARS) ? NULL : vars};
    bool is_parsed = mb_dbt_errand_run(&errand, error);
    mb_dbt_drop_parse_with_secret(project, folder);
    return is_parsed && g_file_set_contents(stamp_path, stamp, -1, error);
}

/* NULL, with no error, if that would take a start of dbt and that is not allowed. */
static MbProject *open_own_parse(const MbProject *project, MbProjectOptions options,
                                 const char *vars, bool may_start, MbTime now, GError **error)
{
    g_autofree char *folder = mb_dbt_own_folder(project);
    g_autofree char *manifest = g_build_filename(folder, "manifest.json", NULL);
    options.manifest = manifest;
    bool is_parsed = is_parsed_into(folder, project, vars) ||
                     (may_start && parse_into(folder, project, vars, error));
    g_autoptr(MbProject) own =
        is_parsed ? mb_project_open(project->dir, &options, now, error) : NULL;
    return own != NULL && mb_project_check_tables(own, error) ? g_steal_pointer(&own) : NULL;
}

/* ---- Choosing ---- */

/* Whatever is wrong with the ledger, the command itself will say. */
static MbParsed read_parsed(const char *ledger_path, const char *target)
{
    MbParsed parsed = {0};
    g_autoptr(MbLedger) ledger = mb_ledger_open(ledger_path, MB_LEDGER_READ, NULL);
    if (ledger != NULL) {
        mb_ledger_parsed(ledger, target, &parsed, NULL);
    }
    return parsed;
}

static bool may_change_settings(const MbProject *project, const char *vars, const char *others)
{
    GStrv names = project->dbt->vars_read;
    return strcmp(vars, others) != 0 &&
           (mb_vars_any_among(vars, names) || mb_vars_any_among(others, names));
}

static void note_doubt(MbProject *project, const GError *cause)
{
    g_autofree char *word = mb_text_shell_word(project->target.name);
    g_ptr_array_add(project->notices,
                    g_strdup_printf("dbt's manifest may be for another target or other vars, "
                                    "which would change the batches to expect, and parsing the "
                                    "project failed (%s); run `dbt parse --target %s`, and then "
                                    "`mbplan adopt` if this stays",
                                    cause->message, word));
}

/* A project without a manifest of its own that mbplan has once had parsed goes on that way. */
static bool relies_on_own_parse(const MbProject *project)
{
    g_autofree char *folder = mb_dbt_own_folder(project);
    g_autofree char *manifest = g_build_filename(folder, "manifest.json", NULL);
    return project->dbt->lacks_manifest && g_file_test(manifest, G_FILE_TEST_EXISTS);
}

/* Where the manifest is only behind the files, it will do for want of a better one. */
static void catch_up(MbProject **project, const MbProjectOptions *options, const char *vars,
                     bool needs_latest, MbTime now)
{
    g_autoptr(GError) error = NULL;
    bool may_start = needs_latest || relies_on_own_parse(*project);
    MbProject *own = open_own_parse(*project, *options, vars, may_start, now, &error);
    if (own != NULL) {
        mb_project_free(*project);
        *project = own;
    } else if (error != NULL && mb_dbt_is_installed((*project)->dbt)) {
        mb_log(MB_LOG_WARNING, "dbt could not parse the project: %s", error->message);
    }
}

MbManifestCheck mb_manifest_check(MbProject **project, const MbProjectOptions *options,
                                  bool needs_latest, MbTime now)
{
    MbProject *found = *project;
    g_autofree char *ledger_path = mb_project_ledger_path(found->dir, options->ledger);
    MbParsed last = read_parsed(ledger_path, found->target.name);
    MbManifestCheck check = {or_none(found->vars != NULL ? found->vars : last.vars), false};
    bool is_there = !found->dbt->lacks_manifest;
    bool has_changed = is_there && last.settings != NULL && last.settings != settings_of(found);
    if (!has_changed && found->wrong_target == NULL &&
        !may_change_settings(found, check.vars, or_none(last.vars))) {
        if (found->dbt->is_behind) {
            catch_up(project, options, check.vars, needs_latest, now);
        }
        return check;
    }

    g_autoptr(GError) error = NULL;
    MbProject *own = open_own_parse(found, *options, check.vars, true, now, &error);
    if (own == NULL) {
        mb_log(MB_LOG_DEBUG, "no manifest of mbplan's own: %s", error->message);
        check.is_in_doubt = has_changed || found->wrong_target != NULL;
        if (has_changed) {
            note_doubt(found, error);
        }
        return check;
    }
    if (has_changed && found->wrong_target == NULL && found->vars == NULL &&
        !found->dbt->is_behind && settings_of(own) != settings_of(found)) {
        mb_log(MB_LOG_NOTICE,
               "dbt's manifest is for another target or other vars, so mbplan goes by its own, "
               "with the vars %s; if those are not the job's, set `dbt: {vars: ...}` in mbplan.yml",
               check.vars);
    }
    *project = own;
    mb_project_free(found);
    return check;
}

static bool remember(MbLedger *ledger, const MbProject *project, const char *vars, MbTime now,
                     GError **error)
{
    MbParsed last;
    MbParsed parsed = {settings_of(project), mb_vars_to_keep(vars)};
    if (!mb_ledger_parsed(ledger, project->target.name, &last, error)) {
        return false;
    }
    bool is_same = last.settings == parsed.settings;
    bool has_usual_vars =
        last.vars == parsed.vars || parsed.vars == mb_vars_to_keep(project->dbt->default_vars);
    bool is_news = last.settings == NULL || (is_same ? last.vars != parsed.vars : has_usual_vars);
    return !is_news ||
           (mb_ledger_begin(ledger, error) &&
            mb_ledger_end(ledger,
                          mb_ledger_set_parsed(ledger, project->target.name, parsed, now, error),
                          error));
}

void mb_manifest_remember(MbLedger *ledger, const MbProject *project, const char *vars, MbTime now)
{
    g_autoptr(GError) error = NULL;
    if (project->wrong_target == NULL && !remember(ledger, project, vars, now, &error)) {
        mb_log(MB_LOG_DEBUG, "could not note the manifest's settings: %s", error->message);
    }
}
