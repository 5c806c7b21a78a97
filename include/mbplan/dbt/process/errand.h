/* Starting dbt for something that mbplan itself wants to know. It builds nothing, and leaves the
 * user's target/ and logs/ alone. */
#pragma once

#include "mbplan/project/project.h"

#include <gio/gio.h>

typedef struct {
    const MbProject *project;
    const char *const *words; /* dbt's command, and its own flags. */
    const char *project_dir;  /* The one that dbt is to read. NULL means the user's. */
    const char *folder;       /* For dbt's artifacts and its log. */
    const char *vars;         /* Or NULL. */
    const char *python_path;  /* A folder of modules for dbt to import, or NULL. */
    int64_t timeout;          /* In microseconds; 0 for none. */
    GCancellable *stop;       /* Or NULL. */
    GPtrArray *lines;         /* Gets what dbt prints, unless it is NULL. */
} MbDbtErrand;

/* Whether the program that runs dbt is there at all. */
bool mb_dbt_is_installed(const MbDbtProject *dbt);

/* Fails unless dbt exits with 0, with the end of what it has printed. */
bool mb_dbt_errand_run(const MbDbtErrand *errand, GError **error);

/* A new temporary folder, which the caller removes. */
char *mb_dbt_scratch_folder(GError **error);
bool mb_dbt_scratch_write(const char *folder, const char *name, const char *text, GError **error);

/* Where mbplan keeps what dbt has parsed and compiled for the target. It may not exist yet. */
char *mb_dbt_own_folder(const MbProject *project);
