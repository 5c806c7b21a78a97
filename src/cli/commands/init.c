#include "cli/commands.h"
#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <errno.h>
#include <gio/gio.h>

typedef struct {
    const char *resource; /* Its name under share/init. */
    const char *path;
    bool is_optional; /* One that is there already will do. */
} InitFile;

static const InitFile files[] = {
    {"mbplan.yml", "mbplan.yml", false},
    {"models/orders.sql", "models/orders.sql", false},
    {"models/daily_revenue.sql", "models/daily_revenue.sql", false},
    {"gitignore", ".gitignore", true},
};

static bool is_taken(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

static bool check_free(const char *dir, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return !is_taken(dir, name) ||
           mb_fail(error, MB_ERROR_INPUT,
                   "%s exists, so nothing was written; name a new folder: mbplan init DIR", path);
}

static bool write_file(const char *dir, const InitFile *file, GError **error)
{
    g_autofree char *resource = g_strconcat("/mbplan/init/", file->resource, NULL);
    g_autofree char *path = g_build_filename(dir, file->path, NULL);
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

static void print_next_steps(const MbPage *page, const char *dir)
{
    mb_page_newline(page);
    mb_page_line(page, MB_TONE_PLAIN,
                 "Next, build the sample week, look for gaps, and see what was recorded:");
    if (!g_str_equal(dir, ".")) {
        g_autofree char *word = mb_text_shell_word(dir);
        g_autofree char *change = g_strconcat("cd ", dir[0] == '-' ? "./" : "", word, NULL);
        mb_page_command(page, 2, change);
    }
    mb_page_command(page, 2, "mbplan run");
    mb_page_command(page, 2, "mbplan gaps");
    mb_page_command(page, 2, "mbplan history orders");
}

bool mb_cli_init(MbContext *context, GError **error)
{
    const GPtrArray *operands = context->arguments->operands;
    const char *dir = operands->len > 0
                          ? operands->pdata[0]
                          : mb_arguments_text(context->arguments, MB_FLAG_PROJECT_DIR);
    dir = dir != NULL && dir[0] != '\0' ? dir : ".";

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (!files[i].is_optional && !check_free(dir, files[i].path, error)) {
            return false;
        }
    }
    /* dbt would take the samples for models of its own, and the first run would write to a
     * database that is somebody else's. */
    if (!check_free(dir, "dbt_project.yml", error) || !check_free(dir, "warehouse.db", error)) {
        return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (files[i].is_optional && is_taken(dir, files[i].path)) {
            continue;
        }
        if (!write_file(dir, &files[i], error)) {
            return false;
        }
        g_autofree char *path = g_build_filename(dir, files[i].path, NULL);
        mb_page_line(context->out, MB_TONE_PLAIN, "Wrote %s", path);
    }
    print_next_steps(context->out, dir);
    return true;
}
