/* The steps of mb_project_read() that have a file of their own. */
#pragma once

#include "mbplan/project/config.h"
#include "mbplan/project/graph/graph.h"
#include "mbplan/project/project.h"

/* Checks the `notify` section, except for the values that hold a tag. */
bool mb_channels_check(const MbConfig *config, GError **error);

/* Looks up what the node names, which gives its edges and, if it is batched, its inputs and
 * templates. */
bool mb_node_look_up_references(MbNode *node, const MbGraph *graph, GPtrArray *warnings,
                                GError **error);

/* A part of that, for a batched node that has its edges: the templates of its audits and
 * conditions.
 */
void mb_node_make_gates(MbNode *node, const MbGraph *graph);

/* Of a batched node whose references have been looked up. See base/definition.h. */
char *mb_node_definition(const MbNode *node, MbSqlSyntax syntax);

/* Sorts the nodes, or names a cycle. */
bool mb_graph_order(MbGraph *graph, GError **error);

/* Finds each batched model's parents and children. */
void mb_graph_trace_lineage(MbGraph *graph);

/* These three add to a project that is otherwise complete. `project_file` holds its models' vars.
 */
void mb_project_list_unwatched(MbProject *project);
void mb_project_warn_of_no_effect(const MbProject *project);
void mb_project_warn_of_null_vars(const MbProject *project, const char *project_file);
