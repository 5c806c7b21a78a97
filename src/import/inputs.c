#include "inputs.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static void free_file(void *pointer)
{
    MbImportFile *file = pointer;
    if (file->pipe != NULL) {
        g_byte_array_unref(file->head);
        if (file->pipe != stdin) {
            fclose(file->pipe);
        }
    }
    g_free(file->name);
    g_free(file->path);
    g_free(file);
}

static bool cannot_read(const char *name, GError **error)
{
    return mb_fail(error, MB_ERROR_INPUT, "cannot read %s: %s", name, g_strerror(errno));
}

/* Run results that were cut off too early to be recognised must not pass for some other file. */
static bool is_named_as_results(const char *name)
{
    g_autofree char *base = g_path_get_basename(name);
    return g_pattern_match_simple("run_results*.json", base);
}

/* A NULL `path` is standard input. */
static bool add_file(GPtrArray *files, const char *path, const char *name, bool named,
                     GError **error)
{
    FILE *in = path != NULL ? fopen(path, "re") : stdin;
    if (in == NULL) {
        return cannot_read(name, error);
    }
    g_autoptr(GByteArray) head = g_byte_array_sized_new(MB_ARTIFACT_HEAD_BYTES);
    g_byte_array_set_size(head, (guint)fread(head->data, 1, MB_ARTIFACT_HEAD_BYTES, in));
    bool ok = !ferror(in) || cannot_read(name, error);

    MbImportFile *file = g_new(MbImportFile, 1);
    *file = (MbImportFile){.name = g_strdup(name), .path = g_strdup(path), .named = named};
    file->kind = mb_artifact_recognise((const char *)head->data, head->len, &file->began);
    if (file->kind == MB_ARTIFACT_UNKNOWN && is_named_as_results(name)) {
        file->kind = MB_ARTIFACT_RESULTS;
    }
    if (path != NULL && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        fclose(in);
    } else {
        file->pipe = in;
        file->head = g_steal_pointer(&head);
    }
    g_ptr_array_add(files, file);
    return ok;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Links to folders are not followed, since they may lead in a circle.
 * NOLINTNEXTLINE(misc-no-recursion) */
static bool add_folder(GPtrArray *files, const char *path, const char *name, const char *pattern,
                       GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (folder == NULL) {
        return cannot_read(name, error);
    }
    g_autoptr(GPtrArray) children = g_ptr_array_new_with_free_func(g_free);
    for (const char *child; (child = g_dir_read_name(folder)) != NULL;) {
        if (child[0] != '.' && g_pattern_match_simple(pattern, child)) {
            g_ptr_array_add(children, g_strdup(child));
        }
    }
    g_ptr_array_sort(children, by_name);
    bool ok = true;
    for (guint i = 0; ok && i < children->len; i++) {
        g_autofree char *child = g_build_filename(path, children->pdata[i], NULL);
        g_autofree char *shown = g_build_filename(name, children->pdata[i], NULL);
        if (g_file_test(child, G_FILE_TEST_IS_REGULAR)) {
            ok = add_file(files, child, shown, false, error);
        } else if (g_file_test(child, G_FILE_TEST_IS_DIR) &&
                   !g_file_test(child, G_FILE_TEST_IS_SYMLINK)) {
            ok = add_folder(files, child, shown, pattern, error);
        }
    }
    return ok;
}

static bool has_any_to_read(const GPtrArray *files, guint first)
{
    for (guint i = first; i < files->len; i++) {
        if (mb_import_file_is_usable(files->pdata[i])) {
            return true;
        }
    }
    return false;
}

static bool add_path(GPtrArray *files, const MbProject *project, const char *name, GError **error)
{
    if (g_str_equal(name, "-")) {
        if (isatty(STDIN_FILENO)) {
            mb_log(MB_LOG_NOTICE, "reading JSON Lines from the keyboard; end with Ctrl-D");
        }
        return add_file(files, NULL, "standard input", true, error);
    }
    /* A name that the shell completed is relative to the working folder; any other, to the
     * project. */
    g_autofree char *path =
        g_canonicalize_filename(name, g_file_test(name, G_FILE_TEST_EXISTS) ? NULL : project->dir);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return add_file(files, path, name, true, error);
    }
    guint first = files->len;
    return add_folder(files, path, name, "*", error) &&
           (has_any_to_read(files, first) ||
            mb_fail(error, MB_ERROR_INPUT,
                    "the folder %s holds no run_results.json, dbt log or JSON Lines", name));
}

static bool add_dbt_defaults(GPtrArray *files, const MbDbtProject *dbt, GError **error)
{
    g_autofree char *results = g_build_filename(dbt->target_path, "run_results.json", NULL);
    return (!g_file_test(results, G_FILE_TEST_EXISTS) ||
            add_file(files, results, results, true, error)) &&
           (!g_file_test(dbt->log_path, G_FILE_TEST_IS_DIR) ||
            add_folder(files, dbt->log_path, dbt->log_path, "dbt.log*", error)) &&
           (has_any_to_read(files, 0) ||
            mb_fail(error, MB_ERROR_INPUT,
                    "there is no %s and no log in %s; run dbt first, or name the files to import "
                    "(- is standard input)",
                    results, dbt->log_path));
}

/* All but JSON logs began at MB_TIME_MIN, and keep their order, since the sort is stable. Logs that
 * began at the same time go in the order of their rotation: dbt.log.2, dbt.log.1, dbt.log. */
static int by_beginning(const void *a, const void *b)
{
    const MbImportFile *first = *(const MbImportFile *const *)a;
    const MbImportFile *second = *(const MbImportFile *const *)b;
    if (first->began != second->began) {
        return mb_compare(first->began, second->began);
    }
    return first->began == MB_TIME_MIN ? 0 : strcmp(second->name, first->name);
}

GPtrArray *mb_import_files_find(const MbProject *project, const GPtrArray *paths, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(free_file);
    bool ok = true;
    if (paths->len == 0) {
        ok = project->dbt != NULL ? add_dbt_defaults(files, project->dbt, error)
                                  : add_path(files, project, "-", error);
    }
    for (guint i = 0; ok && i < paths->len; i++) {
        ok = add_path(files, project, paths->pdata[i], error);
    }
    g_ptr_array_sort(files, by_beginning);
    return ok ? g_steal_pointer(&files) : NULL;
}

static ssize_t read_pipe(void *cookie, char *buffer, size_t size)
{
    MbImportFile *file = cookie;
    size_t count = MIN(size, file->head->len - file->replayed);
    memcpy(buffer, file->head->data + file->replayed, count);
    file->replayed += count;
    if (count == 0 && !feof(file->pipe)) {
        count = fread(buffer, 1, size, file->pipe);
    }
    return ferror(file->pipe) ? -1 : (ssize_t)count;
}

FILE *mb_import_file_open(MbImportFile *file, GError **error)
{
    FILE *in = file->pipe != NULL
                   ? fopencookie(file, "r", (cookie_io_functions_t){.read = read_pipe})
                   : fopen(file->path, "re");
    if (in == NULL) {
        cannot_read(file->name, error);
    }
    return in;
}
