/* Temporary folders. */
#pragma once

#include <glib/gstdio.h>

/* Removes the folder and the files in it, as far as it can. It does not descend into subfolders. */
static inline void mb_folder_remove(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; files != NULL && (name = g_dir_read_name(files)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
}
