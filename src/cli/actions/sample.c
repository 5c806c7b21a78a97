/* The small project that `init` writes. Its files are compiled in. */
#include "cli/actions.h"

#include "mbplan/base/error.h"

#include <errno.h>
#include <gio/gio.h>

static const struct {
    const char *path;
    const char *resource; /* NULL for a file that is not written, and must not be there either. */
    bool is_optional;     /* One that is there already will do. */
} files[] = {
    {"mbplan.yml", "mbplan.yml", false},
    {"models/orders.sql", "models/orders.sql", false},
    {"models/daily_revenue.sql", "models/daily_revenue.sql", false},
    {".gitignore", "gitignore", true},
    {"dbt_project.yml", NULL, false}, /* dbt would take the samples for models of its own. */
    {"warehouse.db", NULL, false},    /* The first run would write to somebody else's database. */
};

static bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

static bool write_file(const char *name, const char *path, GError **error)
{
    g_autofree char *resource = g_strconcat("/mbplan/init/", name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GBytes) content = g_resources_lookup_data(resource, 0, error);
    if (content == NULL) {
        return false;
    }
    FILE *out = g_mkdir_with_parents(folder, 0777) == 0 ? fopen(path, "wxe") : NULL;
    if (out != NULL) {
        gsize size = 0;
        const void *bytes = g_bytes_get_data(content, &size);
        bool is_whole = fwrite(bytes, 1, size, out) == size;
        if (fclose(out) == 0 && is_whole) {
            return true;
        }
    }
    return mb_fail(error, MB_ERROR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
}

bool mb_sample_write(const char *dir, const MbPage *page, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(dir, files[i].path, NULL);
        if (!files[i].is_optional && exists(path)) {
            return mb_fail(error, MB_ERROR_INPUT,
                           "%s exists, so nothing was written; name a new folder: mbplan init DIR",
                           path);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(dir, files[i].path, NULL);
        if (files[i].resource == NULL || (files[i].is_optional && exists(path))) {
            continue;
        }
        if (!write_file(files[i].resource, path, error)) {
            return false;
        }
        mb_page_line(page, MB_TONE_PLAIN, "Wrote %s", path);
    }
    return true;
}
