#include "new_ledger.h"

#include "mbplan/base/error.h"
#include "mbplan/base/folder.h"

#include <errno.h>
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

static bool move_into_place(const char *temporary, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    /* Unlike rename(), link() never replaces a ledger that another process has just begun. */
    if (g_mkdir_with_parents(folder, 0777) == 0 && link(temporary, path) == 0) {
        return true;
    }
    return mb_fail(error, MB_ERROR_LEDGER,
                   "cannot create the ledger %s: %s; nothing was imported, so try again", path,
                   g_strerror(errno));
}

bool mb_import_new_ledger(const char *path, MbLedgerFiller fill, void *context, GError **error)
{
    /* link() works only within one file system, so the folder is as near to `path` as can be. */
    g_autofree char *parent = nearest_folder(path);
    g_autofree char *folder = g_build_filename(parent, ".mbplan-import-XXXXXX", NULL);
    if (g_mkdtemp(folder) == NULL) {
        return mb_fail(error, MB_ERROR_LEDGER, "cannot create the ledger %s: %s", path,
                       g_strerror(errno));
    }
    g_autofree char *temporary = g_build_filename(folder, "ledger.db", NULL);
    bool created = fill(temporary, context, error) && move_into_place(temporary, path, error);
    mb_folder_remove(folder);
    return created;
}
