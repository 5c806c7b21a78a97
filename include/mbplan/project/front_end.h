/* A front end reads one kind of project: standalone, or dbt's. mb_project_read() does what both
 * share: the layers of mbplan.yml, the references between nodes, their order and their lineage. */
#pragma once

#include "mbplan/project/config.h"
#include "mbplan/project/graph/graph.h"
#include "mbplan/project/project.h"

/* The steps are called in this order. */
typedef struct {
    const char *project_file; /* The file that makes a folder this kind of project. */

    /* Checks the sections and targets of mbplan.yml, fills in the project's `target` and
     * `target_names`, and calls mb_config_use_target(). */
    bool (*read_target)(MbProject *project, const MbProjectOptions *options, GError **error);

    /* Adds every source and model to the project's graph. */
    bool (*read_nodes)(MbProject *project, GError **error);

    /* Turns a node's layers into its settings, and decides whether and how it is built. */
    bool (*resolve)(const MbProject *project, MbNode *node, GError **error);

    /* Offered each error about one node. True lets the loading go on without that node's batches.
     * If this is NULL, every error ends the loading. */
    bool (*leave_out)(const MbProject *project, MbNode *node, const GError *cause);

    /* Adds to a project that is otherwise complete. It may be NULL. */
    void (*finish)(MbProject *project);
} MbFrontEnd;

/* `dir` is absolute. Relative times in settings count from `now`. */
MbProject *mb_project_read(const MbFrontEnd *front_end, const char *dir,
                           const MbProjectOptions *options, MbTime now, GError **error);

/* The `resolve` step for a node that mbplan's own files define, also beside dbt. */
bool mb_node_resolve(const MbProject *project, MbNode *node, GError **error);

/* The two parts of it that suit any node. The second is only for a batched one. */
bool mb_node_apply_layers(const MbProject *project, MbNode *node, GError **error);
bool mb_node_round_times(MbNode *node, GError **error);

/* Both add to the node's `null_vars`: one name, or those of mbplan.yml that a template uses. */
void mb_node_add_null_var(MbNode *node, const char *name);
void mb_node_find_null_vars(MbNode *node, const char *template, const MbConfig *config);
