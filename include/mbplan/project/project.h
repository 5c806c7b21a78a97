/* A project's files as one validated, immutable value. Every error here is MB_ERROR_INPUT. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/project/target.h"

/* How to reach dbt, in a project that is dbt's. Paths are absolute. */
typedef struct {
    GStrv command;      /* The start of its argv: {"dbt"} unless the project says otherwise. */
    char *profiles_dir; /* Only if the user named one; dbt must then be told too. */
    char *target_path;  /* Where it writes its artifacts. */
    char *log_path;
    bool knows_target;        /* The target's name came from the user or the profile. */
    GHashTable *models_by_id; /* unique_id to MbModel, for the batched models. */
} MbDbtProject;

/* An incremental model of which mbplan keeps no ledger. */
typedef struct {
    const char *name;
    char *reason;
} MbUnwatched;

typedef struct {
    char *dir; /* Absolute. */
    MbTarget target;
    GStrv target_names;
    GPtrArray *models;   /* MbModel: enabled and batched, in dependency order, then by name. */
    GPtrArray *tables;   /* MbTable: every source and model, batched or not. */
    GPtrArray *warnings; /* Strings for `check`: settings without effect and the like. */
    GPtrArray *notices;  /* Strings for every command: a model left out, an outdated manifest. */
    GArray *unwatched;   /* MbUnwatched, by name. */
    MbDbtProject *dbt;   /* NULL in a standalone project. */

    /* Only for this folder and the front ends. */
    struct MbConfig *config;
    struct MbGraph *graph;   /* It owns the models and tables. */
    char *wrong_target;      /* The error of mb_project_check_tables(), or NULL. */
    GDestroyNotify free_dbt; /* `dbt` is the start of a larger struct of the front end's. */
} MbProject;

typedef struct {
    const char *target; /* NULL means the project's default. */
    const char *profiles_dir;
} MbProjectOptions;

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

/* `models` and all that read them by the batch, at any depth, in the project's order. */
GPtrArray *mb_project_with_children(const MbProject *project, const GPtrArray *models);
