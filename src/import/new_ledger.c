#include "new_ledger.h"

#include "mbplan/base/error.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

static char *nearest_folder(const char *path)
{
    char *folder = g_path_get_dirname(path);
    while (!g_file_test(folder, G_FILE_TEST_EXISTS)) {
        g_autofree char *absent = folder;
        folder = g_path_get_dirname(absent);
    }
    return folder;
}

char *mb_staging_create(const char *path, GError **error)
{
    g_autofree char *parent = nearest_folder(path);
    g_autofree char *folder = g_build_filename(parent, ".mbplan-import-XXXXXX", NULL);
    if (g_mkdtemp(folder) == NULL) {
        mb_fail(error, MB_ERROR_LEDGER, "cannot create the ledger %s: %s", path, g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&folder);
}

bool mb_staging_publish(const char *staged, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    /* Unlike rename(), link() never replaces a ledger that another process has just begun. */
    if (g_mkdir_with_parents(folder, 0777) == 0 && link(staged, path) == 0) {
        return true;
    }
    return mb_fail(error, MB_ERROR_LEDGER,
                   "cannot create the ledger %s: %s; nothing was imported, so try again", path,
                   g_strerror(errno));
}

void mb_staging_remove(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; files != NULL && (name = g_dir_read_name(files)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
}
