#include "mbplan/dbt/process/errand.h"

#include "mbplan/base/error.h"
#include "mbplan/base/folder.h"
#include "mbplan/base/log.h"
#include "mbplan/base/process.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/process/options.h"
#include "mbplan/dbt/project/env_file.h"
#include "warnings.h"

#include <string.h>

enum {
    LINES_QUOTED = 6
};

bool mb_dbt_is_installed(const MbDbtProject *dbt)
{
    g_autofree char *path = g_find_program_in_path(dbt->command[0]);
    return path != NULL;
}

char *mb_dbt_scratch_folder(GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *folder = g_dir_make_tmp("mbplan-dbt-XXXXXX", &cause);
    if (folder == NULL) {
        mb_fail(error, MB_ERROR_SYSTEM, "no folder for dbt's files: %s; check TMPDIR",
                cause->message);
    }
    return folder;
}

bool mb_dbt_scratch_write(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(GError) cause = NULL;
    g_mkdir_with_parents(parent, 0700);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &cause) ||
           mb_fail(error, MB_ERROR_SYSTEM, "%s; check TMPDIR", cause->message);
}

char *mb_dbt_own_folder(const MbProject *project)
{
    g_autofree char *name = g_uri_escape_string(project->target.name, NULL, FALSE);
    return g_strconcat(project->dir, "/.mbplan/dbt/target-", name, NULL);
}

static GStrv argv_of(const MbDbtErrand *errand, const char *log_folder)
{
    const MbProject *project = errand->project;
    const MbDbtProject *dbt = project->dbt;
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_addv(argv, (const char **)dbt->command);
    g_strv_builder_addv(argv, (const char **)errand->words);
    g_strv_builder_add_many(argv, "--quiet", "--project-dir",
                            errand->project_dir != NULL ? errand->project_dir : project->dir,
                            "--target-path", errand->folder, "--log-path", log_folder, NULL);
    if (dbt->knows_target) {
        g_strv_builder_add_many(argv, "--target", project->target.name, NULL);
    }
    if (dbt->profiles_found_in != NULL) {
        g_strv_builder_add_many(argv, "--profiles-dir", dbt->profiles_found_in, NULL);
    }
    if (errand->vars != NULL) {
        g_strv_builder_add_many(argv, "--vars", errand->vars, NULL);
    }
    return g_strv_builder_end(argv);
}

/* What the user has set for their own runs must not make an errand write, stop early or keep its
 * answer to itself. */
static GStrv environment_for_errands(const MbDbtProject *dbt)
{
    static const char *const settings[][2] = {
        {"write-json", "true"},    {"store-failures", "false"},       {"fail-fast", "false"},
        {"defer", "false"},        {"use-colors", "false"},           {"log-format", "text"},
        {"introspect", "true"},    {"static-analysis", "off"},        {"empty", "false"},
        {"full-refresh", "false"}, {"inject-ephemeral-ctes", "true"},
    };
    static const char *const unwanted[] = {"resource-types", "exclude-resource-types", "sample"};
    GStrv environment = mb_dbt_environ_allow_warnings(mb_dbt_environ(), dbt);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        environment = mb_dbt_environ_set(environment, settings[i][0], settings[i][1]);
    }
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(unwanted); i++) {
        g_autofree char *name = mb_dbt_variable_name(unwanted[i / 2], i % 2 == 1);
        environment = g_environ_unsetenv(environment, name);
    }
    return environment;
}

/* An adapter that signs in by browser prints what the user is to do, and then waits. */
static void take_line(const char *line, void *lines)
{
    static const char *const of_signing_in[] = {"browser",     "login",    "log in", "sign in",
                                                "authenticat", "https://", NULL};
    static const char *const of_other_things[] = {"getdbt.com", "page=queryresults", NULL};
    bool is_for_user =
        mb_text_contains_any(line, of_signing_in) && !mb_text_contains_any(line, of_other_things);
    mb_log(is_for_user ? MB_LOG_NOTICE : MB_LOG_DEBUG, "dbt: %s", line);
    g_ptr_array_add(lines, g_strdup(line));
}

static void quote_last_lines(const GPtrArray *lines, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = lines->len - MIN(lines->len, LINES_QUOTED); i < lines->len; i++) {
        g_autofree char *line = g_strstrip(mb_text_one_line(lines->pdata[i]));
        g_string_append_printf(text, "%s%s", text->len > 0 && line[0] != '\0' ? " " : "", line);
    }
    if (text->len > 0) {
        g_prefix_error(error, "%s; ", text->str);
    }
}

bool mb_dbt_errand_run(const MbDbtErrand *errand, GError **error)
{
    /* dbt's log has the vars, so it is never kept. */
    g_autofree char *log_folder = mb_dbt_scratch_folder(error);
    if (log_folder == NULL) {
        return false;
    }
    g_auto(GStrv) argv = argv_of(errand, log_folder);
    g_auto(GStrv) environment = environment_for_errands(errand->project->dbt);
    if (errand->python_path != NULL) {
        g_autofree char *path = g_strjoin(G_SEARCHPATH_SEPARATOR_S, errand->python_path,
                                          g_environ_getenv(environment, "PYTHONPATH"), NULL);
        environment = g_environ_setenv(environment, "PYTHONPATH", path, TRUE);
    }
    g_autoptr(GPtrArray) lines = errand->lines != NULL ? g_ptr_array_ref(errand->lines)
                                                       : g_ptr_array_new_with_free_func(g_free);
    mb_log(MB_LOG_DEBUG, "starting dbt %s, with its files in %s", errand->words[0], errand->folder);
    MbProcess process = {
        .argv = argv,
        .environment = environment,
        .dir = errand->project->dir,
        .stop = errand->stop,
        .timeout = errand->timeout,
        .stops_on_interrupt = true,
        .on_line = take_line,
        .context = lines,
    };
    bool succeeded = mb_process_run(&process, error);
    mb_folder_remove(log_folder);
    if (!succeeded && !g_cancellable_is_cancelled(errand->stop)) {
        quote_last_lines(lines, error);
    }
    return succeeded;
}
