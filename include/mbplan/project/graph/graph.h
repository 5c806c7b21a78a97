/* Every source and model of a project, batched or not, as the nodes of a graph. */
#pragma once

#include "mbplan/project/settings/layer.h"

/* How a model's query reads a table. Its hooks and comments do not count. */
typedef struct {
    bool by_window, whole;
} MbUse;

/* A table that a model names. */
typedef struct {
    const char *key; /* Borrowed. */
    bool is_source;
    bool is_filtered; /* Read by the batch if it has an event time; else always whole. */
    MbPlace place;
    MbUse use; /* As it is written, whether or not the table has an event time. */
} MbDependency;

typedef struct {
    /* The front end fills these in. */
    char *key;  /* As in MbTable. */
    char *name; /* Its table's name, unless `alias` says otherwise. */
    bool is_source;
    MbPlace place;
    MbLayer *stated;      /* Its own config; later with the layers of mbplan.yml around it. */
    MbParsedSql *sql;     /* Or NULL. */
    GArray *dependencies; /* MbDependency */
    GPtrArray *null_vars; /* The names of the vars without a value that its SQL prints. */
    char *code;           /* Stands for `sql` in the definition of a model of dbt's; else NULL. */
    const char *time_expression; /* dbt's event_time if that is not a column's name; else NULL. */

    /* These follow from its layers, though dbt's front end presets some of the settings. */
    MbSettings settings;
    bool is_batched;
    bool
        has_own_event_time; /* dbt knows nothing of its event_time, and so does not filter by it. */
    char *left_out;         /* Why a node of dbt's is not tracked, or NULL. */

    guint id;           /* Its place in MbGraph.nodes. */
    GArray *edges;      /* MbEdge, each table once. */
    GPtrArray *readers; /* The MbNode with an edge to this one. */
} MbNode;

/* All that a model says about one table that it reads. */
typedef struct {
    MbNode *node;
    bool by_window;
    bool is_in_depends_on;
    bool is_unfiltered; /* As in MbInput. */
    bool is_indirect;   /* The model does not name it, but a view that it reads does. */
    MbUse use;
    MbPeriod before, after;
    MbPlace place;  /* Of the first mention. */
    MbInput *input; /* NULL if it is not among the model's inputs. */
} MbEdge;

typedef struct MbGraph {
    GPtrArray *nodes;     /* Those that are enabled, in dependency order once it is built. */
    GPtrArray *all_nodes; /* With the disabled ones, in the order of adding. */
    GHashTable *by_key;   /* Of `all_nodes`. */
    GPtrArray *documents; /* The MbYaml that the nodes' values point into. */
} MbGraph;

MbGraph *mb_graph_new(void);
void mb_graph_free(MbGraph *graph);

/* Adds a node with default settings. Fails if the key is empty or taken. */
MbNode *mb_graph_add(MbGraph *graph, const char *key, const char *name, bool is_source,
                     MbPlace place, GError **error);

/* NULL unless a model has exactly that key. */
MbNode *mb_graph_model(const MbGraph *graph, const char *key);

/* The source or model that a person means by `name`, or NULL. */
MbNode *mb_graph_find(const MbGraph *graph, const char *name);

/* The keys of the sources or of the models, NULL-terminated. Free only the array. */
const char **mb_graph_keys(const MbGraph *graph, bool of_sources);
