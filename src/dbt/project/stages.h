/* The steps of dbt's front end, each in a file of its own, and what they share. */
#pragma once

#include "mbplan/base/json.h"
#include "mbplan/project/code.h"
#include "mbplan/project/front_end.h"
#include "mbplan/project/graph/unbatched.h"
#include "mbplan/project/vars.h"

#define MB_DBT_PROJECT_FILE "dbt_project.yml"

/* What only a node of dbt's has. */
typedef struct {
    MbDbtModel model;    /* First, so that MbModel.dbt points to the whole. */
    const json_t *json;  /* Its node in the digest. */
    MbLayer *decided;    /* The settings of dbt's config that no layer can change. */
    char *setting_error; /* The first thing wrong with its settings, or NULL. */
    bool is_microbatch;
    bool is_disabled;
    bool reads_this;
    MbParsedSql *ephemeral_sql; /* If it is ephemeral, and within mbplan's templates; else NULL. */
    char *query;                /* As in MbTable. */
} MbDbtNode;

/* What the front end keeps of dbt_project.yml, the profile and the manifest. */
typedef struct {
    MbDbtProject project;       /* First, so that MbProject.dbt points to the whole. */
    MbYaml *project_yaml;       /* dbt_project.yml */
    MbYaml *profiles;           /* Or NULL. */
    MbValue outputs;            /* The profile's targets; absent if there is no profile. */
    const char *manifest_shown; /* Its path as messages show it. */
    int64_t wait;               /* As in MbDbtSettings. */
    json_t *digest;             /* Of the manifest. */
    char *unparsed_refresh;     /* As in MbDbtModel. */
    GPtrArray *nodes;           /* Owns every MbDbtNode. */
    MbDbtSession session;
    const char *machine_zone; /* As in MbTable. */

    /* As in MbProjectOptions, and only while the project is being read. */
    bool direct, offers_classics;
    MbWatched watched;
} MbDbtSetup;

static inline MbDbtSetup *mb_dbt_setup(const MbProject *project)
{
    return (MbDbtSetup *)project->dbt;
}

/* NULL for a model that only mbplan.yml names. */
static inline MbDbtNode *mb_dbt_node(const MbNode *node)
{
    return (MbDbtNode *)node->settings.model.dbt;
}

/* A hook is a string, or has one under `sql`. */
static inline const char *mb_dbt_hook_text(const json_t *hook)
{
    const char *text = json_is_object(hook) ? mb_json_text(hook, "sql") : json_string_value(hook);
    return text != NULL ? text : "";
}

/* Reads dbt_project.yml, the `dbt` section of mbplan.yml, and the .env of a dbt that `starts_in`
 * that folder; but no profile and no manifest. */
MbDbtSetup *mb_dbt_setup_read(const char *dir, const char *starts_in, const MbConfig *config,
                              GError **error);
void mb_dbt_setup_free(MbDbtSetup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbDbtSetup, mb_dbt_setup_free)

/* The profiles_dir of mbplan.yml, made absolute. It leaves `folder` alone if there is none. */
bool mb_dbt_stated_profiles_dir(const char *dir, const MbConfig *config, char **folder,
                                GError **error);

/* The variable DBT_ENGINE_`name` or else DBT_`name`; NULL if both are unset or empty. */
const char *mb_dbt_variable(const char *name);

/* mb_jinja_render_text() for a value in one of dbt's files. */
bool mb_dbt_read_text(MbValue value, const char *name, char **text, GError **error);

/* Finds the profile and chooses among its targets. A profile that is missing or unusable is no
 * error: it becomes the target's `obstacle`. */
bool mb_dbt_read_profile(MbProject *project, const MbProjectOptions *options, GError **error);

/* Fails if the manifest is another project's. If it is another target's, that becomes the project's
 * `wrong_target`. If it is out of date, that becomes a notice. */
bool mb_dbt_check_manifest(MbProject *project, GError **error);

/* As in MbFrontEnd. */
bool mb_dbt_read_nodes(MbProject *project, GError **error);
bool mb_dbt_resolve(const MbProject *project, MbNode *node, GError **error);
bool mb_dbt_leave_out(const MbProject *project, MbNode *node, const GError *cause);

/* The rest of mb_dbt_resolve() for a classic incremental model. */
bool mb_dbt_resolve_classic(const MbProject *project, MbNode *node, GError **error);

/* Sets the refusals of an incremental model whose code has been read. */
void mb_dbt_judge_direct(const MbProject *project, MbNode *node);

/* The digest's nodes of all the code in a model's SQL: its own, and that of each ephemeral model in
 * it. */
GPtrArray *mb_dbt_code_nodes(const json_t *digest, const json_t *json);

/* dbt pastes some settings into SQL, so any expression may stand where a column is expected. */
bool mb_dbt_is_column(const char *text);
bool mb_dbt_are_columns(MbValue value);

/* These three add to a project that is otherwise complete. */
void mb_dbt_read_tests(MbProject *project);
void mb_dbt_find_vars_read(MbProject *project);
void mb_dbt_find_load_times(const MbProject *project);

/* Sets the `query` of each ephemeral model that has an `ephemeral_sql`, and reads none without. */
void mb_dbt_write_ephemeral_queries(const MbGraph *graph);

/* Whether a setting in dbt's config belongs in a node's `decided`. */
bool mb_dbt_decides(const MbDbtModel *model, const char *setting);

/* Reads an incremental or ephemeral model's raw code. `json` is its node in the digest, and
 * `parents` are the digest's nodes for its dependencies. */
void mb_dbt_code_read(const MbProject *project, MbNode *node, const json_t *json,
                      const GPtrArray *parents);

/* The part of that which fills in the node's `code`, its `null_vars` and each dependency's `use`.
 */
void mb_dbt_define_code(const MbProject *project, MbNode *node, const json_t *json, MbScope scope);

/* Drops the node's SQL and hooks, so that only dbt can render them. The first reason is kept. */
void mb_dbt_refuse_sql(MbNode *node, const char *format, ...) G_GNUC_PRINTF(2, 3);
