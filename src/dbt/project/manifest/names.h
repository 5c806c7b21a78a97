/* What the nodes of a manifest are called: by mbplan, and on dbt's command line. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

typedef struct {
    const char *id;
    const json_t *json;
    char *key; /* Becomes MbTable.key. */
    bool is_disabled;
} MbManifestNode;

/* The MbManifestNode of each model, seed, snapshot and source. They borrow from `manifest`.
 *
 * Ledgers keep these keys, so a key should outlive changes to other nodes: a version is always
 * part of it, and where packages share a name the project's own model keeps the plain one. */
GArray *mb_manifest_name_nodes(const json_t *manifest);

/* An argument of `dbt run --select` that means this node alone; NULL if it has no fqn. */
char *mb_manifest_selector(const json_t *node);
