/* A project's files as one validated, immutable value. Every error here is MB_ERROR_INPUT. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/project/settings/store.h"
#include "mbplan/project/target.h"

/* How mbplan's own questions get to the warehouse of a dbt project. */
typedef enum {
    MB_CONNECT_AUTO, /* By the driver if that can sign in, and else through dbt. */
    MB_CONNECT_DRIVER,
    MB_CONNECT_DBT,
} MbConnect;

typedef struct {
    const char *id, *name;
    bool only_warns;
    GPtrArray *tables; /* The MbModel that it is about, batched or not. */
    GPtrArray *reads;  /* Those, and any others that it names. */
} MbDbtTest;

/* How to reach dbt, in a project that is dbt's. Paths are absolute. */
typedef struct {
    char *name;         /* The project's, or NULL. */
    GStrv command;      /* The start of its argv: {"dbt"} unless the project says otherwise. */
    char *profiles_dir; /* Only if the user named one; dbt must then be told too. */
    char *target_path;  /* Where it writes its artifacts. */
    char *log_path;
    bool knows_target;           /* The target's name came from the user or the profile. */
    GHashTable *models_by_id;    /* unique_id to MbModel, for the microbatch models. */
    GHashTable *unbatched_by_id; /* The same for the others. */
    GHashTable *tests;           /* unique_id to MbDbtTest. */
    const char *adapter;         /* As the manifest names it, or NULL. */
    bool is_v2;
    MbConnect connect;
    GStrv vars_read;          /* The names of the vars that any of its files reads, or NULL. */
    const char *default_vars; /* Those of mbplan.yml, or NULL. See project/vars.h. */
    char *manifest;           /* The one that was read. */
    bool is_behind;           /* That one is older than a file of the project's, or is missing. */
    bool lacks_manifest;

    /* For a project of mbplan's own making that is to connect as this one does: the folder of
     * profiles.yml, or NULL if there is none; and what it needs of dbt_project.yml. */
    char *profiles_found_in;
    json_t *project_file;
} MbDbtProject;

/* An incremental model of which mbplan keeps no ledger. */
typedef struct {
    const char *name;
    char *reason;
    const MbModel *model;
} MbUnwatched;

typedef struct {
    char *dir; /* Absolute. */
    MbTarget target;
    GStrv target_names;
    MbStoreSetting store;
    bool is_cut_off;     /* The store could not be reached, so the ledger may be behind it. */
    GPtrArray *models;   /* MbModel: enabled and batched, in dependency order, then by name. */
    GPtrArray *tables;   /* MbTable: every source and model, batched or not. */
    GPtrArray *warnings; /* Strings for `check`: settings without effect and the like. */
    GPtrArray *notices;  /* Strings for every command: a model left out, an outdated manifest. */
    GArray *unwatched;   /* MbUnwatched, by name. */
    MbDbtProject *dbt;   /* NULL in a standalone project. */
    const char *vars;    /* Those that were given, or else dbt's default; or NULL. */

    /* Only for this folder and the front ends. */
    struct MbConfig *config;
    struct MbGraph *graph;   /* It owns the models and tables. */
    char *wrong_target;      /* The error of mb_project_check_tables(), or NULL. */
    GDestroyNotify free_dbt; /* `dbt` is the start of a larger struct of the front end's. */
} MbProject;

/* Which classic incremental models are watched. */
typedef struct {
    /* The time of the model's oldest row, or MB_TIME_MAX if it is not watched. */
    MbTime (*from)(const char *target, const char *model, void *context);
    void *context;
} MbWatched;

/* Called once the project has its target and its store, and before the ledger is first read. */
typedef struct {
    bool (*call)(MbProject *project, void *context, GError **error);
    void *context;
} MbTargetHook;

typedef struct {
    const char *target; /* NULL means the project's default. */
    const char *profiles_dir;
    const char *vars; /* See project/vars.h. NULL if none were given. */

    /* For dbt's projects. NULL means the one in its target-path, and the project's folder. */
    const char *manifest;
    const char *dbt_starts_in;
    bool may_lack_manifest; /* The project then has no models. */
    bool direct;
    bool offers_classics;   /* Those that could be watched get batches too, so as to be selected. */
    MbWatched watched;      /* mb_project_open() sets this, from the ledger. */
    const char *ledger;     /* As for mb_project_ledger_path(). */
    MbTargetHook on_target; /* Its `call` may be NULL. */
} MbProjectOptions;

/* Whether --direct has a driver to write with. */
static inline bool mb_project_can_write(const MbProject *project)
{
    MbTargetTraits traits = mb_target_traits(project->target.type);
    return traits.type != NULL && !traits.has_no_driver;
}

void mb_project_free(MbProject *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbProject, mb_project_free)

/* Fails if the models' tables are plainly another target's, as when dbt last ran with another.
 * Connecting checks this by itself; whatever else touches or credits a table must ask. */
bool mb_project_check_tables(const MbProject *project, GError **error);

/* NULL if there is none; the error then suggests the nearest name. */
const MbModel *mb_project_model(const MbProject *project, const char *name, GError **error);

/* The models that match `select` (all, if it is NULL or empty) and not `exclude`, in the
 * project's order. A selector that matches nothing is an error. */
GPtrArray *mb_project_select(const MbProject *project, const char *const *select,
                             const char *const *exclude, GError **error);

/* False if the word has a method or an operator that only dbt knows, such as state: or @. */
bool mb_project_knows_selector(const char *word);

/* Adds to the set each MbModel that dbt would take such a word to mean, which may be none. */
void mb_project_select_as_dbt(const MbProject *project, const char *word, GHashTable *chosen);

/* `models` and those of `among` that read them by the batch, at any depth. Both are in the
 * project's order, as the result is, and `among` includes `models`. */
GPtrArray *mb_project_with_children(const MbProject *project, const GPtrArray *models,
                                    const GPtrArray *among);
