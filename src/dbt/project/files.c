#include "mbplan/dbt/project/files.h"

#include "stages.h"

#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/project/env_file.h"
#include "mbplan/project/folder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_read_by_dbt(const char *name)
{
    static const char *const endings[] = {".sql", ".yml",   ".yaml",   ".py",
                                          ".j2",  ".jinja", ".jinja2", ".md"};
    bool is = false;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        is |= g_str_has_suffix(name, endings[i]);
    }
    return is;
}

static void add_folders(GPtrArray *paths, MbValue root, const char *key, const char *usual)
{
    MbValue stated = mb_value_member(root, key);
    if (mb_value_is_unset(stated)) {
        g_ptr_array_add(paths, g_strdup(usual));
    }
    for (size_t i = 0; i < mb_value_count(stated); i++) {
        char *folder = NULL;
        if (mb_dbt_read_text(mb_value_nth(stated, i), key, &folder, NULL) && folder != NULL) {
            g_ptr_array_add(paths, folder);
        }
    }
}

static GPtrArray *places_to_search(const MbDbtSetup *setup, bool with_packages)
{
    MbValue root = mb_yaml_root(setup->project_yaml);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup(MB_DBT_PROJECT_FILE));
    g_ptr_array_add(paths, g_strdup("package-lock.yml"));
    g_ptr_array_add(paths, g_strdup("vars.yml"));
    add_folders(paths, root, "model-paths", "models");
    add_folders(paths, root, "macro-paths", "macros");
    add_folders(paths, root, "snapshot-paths", "snapshots");
    if (with_packages) {
        add_folders(paths, root, "seed-paths", "seeds");
        add_folders(paths, root, "function-paths", "functions");
        add_folders(paths, root, "packages-install-path", "dbt_packages");
    }
    return paths;
}

/* A local package is a symbolic link, so links are followed, and each folder is entered once. */
GPtrArray *mb_dbt_files(const MbProject *project, bool with_packages)
{
    g_autoptr(GPtrArray) paths = places_to_search(mb_dbt_setup(project), with_packages);
    g_autoptr(GHashTable) entered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < paths->len; i++) {
        const char *relative = paths->pdata[i];
        g_autofree char *path = g_canonicalize_filename(relative, project->dir);
        struct stat status;
        if (stat(path, &status) != 0) {
            continue;
        }
        if (S_ISREG(status.st_mode) && is_read_by_dbt(relative)) {
            g_ptr_array_add(files, g_strdup(relative));
        } else if (S_ISDIR(status.st_mode) &&
                   g_hash_table_add(entered, g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev,
                                                             (uintmax_t)status.st_ino))) {
            (void)mb_folder_list(project->dir, relative, paths, NULL);
        }
    }
    return files;
}

/* ---- The fingerprint ---- */

typedef struct {
    GChecksum *hash;
    GRegex *call;           /* Of env_var(), with the name if that is spelled out. */
    GHashTable *variables;  /* The names of those. */
    bool computes_variable; /* So it could be any. */
    GRegex *of_target;      /* A use of `target`, with the key. */
    GHashTable *keys;       /* Those of the profile that may reach the SQL. */
} Fingerprint;

/* With its closing zero, so that no two lists of texts give the same bytes. */
static void add_text(Fingerprint *print, const char *text)
{
    text = text != NULL ? text : "";
    g_checksum_update(print->hash, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void note_if_secret(const char *name)
{
    if (name != NULL && mb_secret_is_named(name) && g_getenv(name) != NULL) {
        mb_secret_note_filled_in(name, g_getenv(name));
    }
}

static void find_variables(Fingerprint *print, const char *text, bool may_reach_sql)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(print->call, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        char *name = g_match_info_fetch(match, 1);
        print->computes_variable |= name == NULL || name[0] == '\0';
        note_if_secret(may_reach_sql ? name : NULL);
        g_hash_table_add(print->variables, name != NULL ? name : g_strdup(""));
    }
}

static void find_target_keys(Fingerprint *print, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(print->of_target, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_hash_table_add(print->keys, g_match_info_fetch(match, 1));
    }
}

/* A secret of the profile reaches the SQL in a table's name, or through `target`. The others, such
 * as a password, are not looked for there, since they may be common words. */
static void find_profile_secrets(const Fingerprint *print, const char *text)
{
    static const char *const naming[] = {"database", "dbname",  "catalog", "project",
                                         "schema",   "dataset", NULL};
    g_autoptr(GRegex) setting = g_regex_new(
        "(\\w+)['\"]?\\s*:[^:]*?\\benv_var\\s*\\(\\s*\\\\?['\"]+(\\w+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(setting, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *key = g_match_info_fetch(match, 1);
        g_autofree char *name = g_match_info_fetch(match, 2);
        if (g_strv_contains(naming, key) || g_hash_table_contains(print->keys, key)) {
            note_if_secret(name);
        }
    }
}

/* Returns its text, which is empty if it cannot be read. */
static char *add_file(Fingerprint *print, const char *dir, const char *file)
{
    g_autofree char *path = g_canonicalize_filename(file, dir);
    char *text = NULL;
    gsize length = 0;
    add_text(print, file);
    if (!g_file_get_contents(path, &text, &length, NULL)) {
        return g_strdup("");
    }
    g_checksum_update(print->hash, (const guchar *)text, (gssize)length + 1);
    return text;
}

static void add_code(Fingerprint *print, const char *dir, const char *file)
{
    g_autofree char *text = add_file(print, dir, file);
    find_variables(print, text, true);
    find_target_keys(print, text);
}

static void add_profiles(Fingerprint *print, const char *dir)
{
    g_autofree char *text = add_file(print, dir, "profiles.yml");
    find_variables(print, text, false);
    find_profile_secrets(print, text);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_variables(Fingerprint *print)
{
    g_auto(GStrv) environment = mb_dbt_environ();
    qsort((void *)environment, g_strv_length(environment), sizeof *environment, compare_texts);
    for (char **each = environment; *each != NULL; each++) {
        g_autofree char *name = g_strndup(*each, strcspn(*each, "="));
        if (print->computes_variable || g_str_has_prefix(name, "DBT_") ||
            g_hash_table_contains(print->variables, name)) {
            add_text(print, *each);
        }
    }
}

char *mb_dbt_fingerprint(const MbProject *project)
{
    const MbDbtProject *dbt = project->dbt;
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GHashTable) variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) call =
        g_regex_new("\\benv_var\\s*\\((?:\\s*\\\\?['\"](\\w+)\\\\?['\"]\\s*[,)])?",
                    G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) of_target =
        g_regex_new("\\btarget(?:\\.get\\(\\s*['\"]|\\.|\\[\\s*['\"])(\\w+)",
                    G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    Fingerprint print = {hash, call, variables, false, of_target, keys};

    g_autoptr(GPtrArray) files = mb_dbt_files(project, true);
    g_ptr_array_sort(files, compare_texts);
    mb_foreach_ptr (const char, file, files) {
        add_code(&print, project->dir, file);
    }
    g_free(add_file(&print, project->dir, ".dbtignore"));
    add_profiles(&print, dbt->profiles_found_in != NULL ? dbt->profiles_found_in : project->dir);
    add_text(&print, project->target.name);
    add_variables(&print);
    return g_strdup(g_checksum_get_string(hash));
}

void mb_dbt_drop_parse_with_secret(const MbProject *project, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, MB_DBT_PARTIAL_PARSE, NULL);
    g_autofree char *bytes = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &bytes, &length, NULL)) {
        return;
    }
    g_free(mb_dbt_fingerprint(project)); /* That finds the secrets that the project reads. */
    for (char *zero = bytes; (zero = memchr(zero, 0, length - (gsize)(zero - bytes))) != NULL;) {
        *zero = ' ';
    }
    if (mb_secret_variable_in(bytes) != NULL) {
        remove(path);
    }
}
