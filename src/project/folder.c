#include "mbplan/project/folder.h"

#include "mbplan/base/error.h"

#include <string.h>

bool mb_folder_has(const char *dir, const char *file)
{
    g_autofree char *path = g_build_filename(dir, file, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

MbYaml *mb_folder_read_yaml(const char *dir, const char *file, GError **error)
{
    g_autofree char *path = g_build_filename(dir, file, NULL);
    return mb_yaml_read(path, file, error);
}

bool mb_folder_list(const char *dir, const char *subfolder, GPtrArray *paths, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(subfolder, dir);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) entries = g_dir_open(path, 0, &cause);
    if (entries == NULL) {
        return mb_fail(error, MB_ERROR_INPUT, "cannot read %s: %s", subfolder, cause->message);
    }
    for (const char *name = NULL; (name = g_dir_read_name(entries)) != NULL;) {
        if (strchr(".#~", name[0]) == NULL) {
            g_ptr_array_add(paths, g_build_filename(subfolder, name, NULL));
        }
    }
    return true;
}
