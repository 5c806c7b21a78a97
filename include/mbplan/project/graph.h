/* The back end: drafts become nodes with their settings resolved, linked and in order. */
#pragma once

#include "mbplan/project/config.h"
#include "mbplan/project/draft.h"

typedef struct MbNode MbNode;

/* All that a model says about one table that it reads. */
typedef struct {
    MbNode *node;
    bool by_window;
    MbPeriod before, after;
    MbPlace place;  /* Of the first mention. */
    MbInput *input; /* NULL if it is not among the model's inputs. */
} MbEdge;

/* A source or a model, batched or not. */
struct MbNode {
    MbDraft *draft;
    MbLayer *stated; /* All its layers. */
    MbSettings settings;
    bool is_batched;
    char *left_out;     /* Why a node of dbt's is not tracked, or NULL. */
    guint id;           /* Its place in MbGraph.nodes. */
    GArray *edges;      /* MbEdge, each table once. */
    GPtrArray *readers; /* The MbNode with an edge to this one. */
};

typedef struct MbGraph {
    MbDraftSet *drafts;
    GPtrArray *nodes;     /* Those that are enabled, in dependency order once it is built. */
    GPtrArray *all_nodes; /* With the disabled ones. */
    GHashTable *by_key;   /* Of `all_nodes`. */
} MbGraph;

/* Takes `drafts`. */
MbGraph *mb_graph_build(MbDraftSet *drafts, const MbConfig *config, GError **error);
void mb_graph_free(MbGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbGraph, mb_graph_free)

/* The node that a person means by `name`, or NULL. */
MbNode *mb_graph_find(const MbGraph *graph, const char *name);

/* The steps of mb_graph_build(), in order, each in a file of its own. */

/* Applies the node's settings, and decides whether it is batched. */
bool mb_node_resolve(MbNode *node, const MbGraph *graph, const MbConfig *config, GError **error);

/* Its parts for a node of dbt's: before the layers are applied, and after. */
void mb_dbt_node_overrule(MbNode *node, const MbConfig *config);
bool mb_dbt_node_resolve(MbNode *node, const MbConfig *config, GError **error);

/* Turns an error about a node of dbt's into a notice. Lineage still passes through the node. */
void mb_dbt_node_leave_out(MbNode *node, const MbConfig *config, const GError *cause);

/* Looks up what the node names: its edges and, if it is batched, its inputs and templates. */
bool mb_node_link(MbNode *node, const MbGraph *graph, GPtrArray *warnings, GError **error);
void mb_template_free(MbTemplate *template);

/* Sorts the nodes, or names a cycle. */
bool mb_graph_order(MbGraph *graph, GError **error);

/* Finds each batched model's parents and children. */
void mb_graph_trace_lineage(MbGraph *graph);
