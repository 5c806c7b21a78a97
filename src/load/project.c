#include "mbplan/load/project.h"

#include "mbplan/base/error.h"
#include "mbplan/dbt/project/front_end.h"
#include "mbplan/ledger/facts.h"
#include "mbplan/project/standalone/front_end.h"

#include <string.h>

/* NULL if the folder holds no project. dbt's comes first, as it may have an mbplan.yml too. */
static const MbFrontEnd *front_end_for(const char *dir)
{
    if (mb_folder_has(dir, mb_dbt_front_end.project_file)) {
        return &mb_dbt_front_end;
    }
    return mb_folder_has(dir, mb_standalone_front_end.project_file) ? &mb_standalone_front_end
                                                                    : NULL;
}

static bool fail_no_project(const char *dir, const char *searched, GError **error)
{
    if (!g_file_test(dir, G_FILE_TEST_IS_DIR)) {
        return mb_fail(error, MB_ERROR_INPUT, "there is no folder %s; check --project-dir", dir);
    }
    return mb_fail(error, MB_ERROR_INPUT, "there is no " MB_CONFIG_FILE " in %s%s; %s", dir,
                   searched,
                   mb_folder_has(dir, "mbplan.yaml")
                       ? "rename mbplan.yaml to " MB_CONFIG_FILE
                       : "pass --project-dir, or start a project with `mbplan init`");
}

char *mb_project_locate(const char *start, GError **error)
{
    g_autofree char *first = g_canonicalize_filename(start, NULL);
    g_autofree char *dir = g_strdup(first);
    while (g_file_test(dir, G_FILE_TEST_IS_DIR)) {
        if (front_end_for(dir) != NULL) {
            return g_steal_pointer(&dir);
        }
        g_autofree char *child = dir;
        dir = g_path_get_dirname(child);
        if (strcmp(dir, child) == 0) {
            break;
        }
    }
    fail_no_project(first, " or above it", error);
    return NULL;
}

char *mb_project_ledger_path(const char *dir, const char *given)
{
    return g_canonicalize_filename(given != NULL ? given : ".mbplan/ledger.db", dir);
}

/* It is opened only for a project that has a classic incremental model. */
typedef struct {
    const char *path;
    MbLedger *ledger;
} LazyLedger;

/* Whatever is wrong with the ledger, the command itself will say. */
static MbTime watched_from(const char *target, const char *model, void *context)
{
    LazyLedger *lazy = context;
    MbTime oldest = MB_TIME_MAX;
    if (lazy->path != NULL) {
        lazy->ledger = mb_ledger_open(g_steal_pointer(&lazy->path), MB_LEDGER_READ, NULL);
    }
    if (lazy->ledger != NULL) {
        mb_ledger_watched_from(lazy->ledger, (MbSeries){target, model}, &oldest, NULL);
    }
    return oldest;
}

MbProject *mb_project_open(const char *dir, const MbProjectOptions *options, MbTime now,
                           GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(dir, NULL);
    const MbFrontEnd *front_end = front_end_for(absolute);
    if (front_end == NULL) {
        fail_no_project(absolute, "", error);
        return NULL;
    }
    g_autofree char *ledger_path = mb_project_ledger_path(absolute, options->ledger);
    LazyLedger lazy = {ledger_path, NULL};
    MbProjectOptions with_ledger = *options;
    with_ledger.watched = (MbWatched){watched_from, &lazy};
    MbProject *project = mb_project_read(front_end, absolute, &with_ledger, now, error);
    g_clear_pointer(&lazy.ledger, mb_ledger_close);
    if (project != NULL) {
        mb_target_register_secrets(&project->target);
    }
    return project;
}
