/* dbt's manifest.json, reduced to a digest of what mbplan needs.
 *
 * The digest is JSON, so that it can be cached. Whatever is unset is left out, and whoever reads
 * it must expect any type anywhere, since values are copied as they were found.
 *
 *   project, adapter, version
 *   vars           the names of the vars that macros read for every model
 *   naming_macros  true if the project has macros of its own for naming schemas or databases
 *   locations      each distinct {database, schema, custom_schema} that models are built in
 *   nodes          {id, key, name, relation, parents (indexes into `nodes`), config, meta, version,
 *                  latest, disabled, file, fqn, selector, vars, aggregation (an MbAggregation)}; an
 *                  incremental or ephemeral model adds {checksum, language, code}, and what
 *                  mb_macro_finder_describe() does
 *   writers        the names of the macros that can change how dbt writes increments; that of a
 *                  package is PACKAGE.NAME
 *   tests          by id, {name, warns, vars, reads (indexes into `nodes`), about (the indexes of
 *                  those that it tests, unless they are the same)} */
#pragma once

#include "mbplan/base/json_stream.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <sys/stat.h>

/* Raise it whenever the digest's members or their meaning changes. */
#define MB_DIGEST_FORMAT 9

/* The digest, made from the file or, if that is large and unchanged, read from the user's cache
 * folder. A damaged or missing cache costs only time. */
json_t *mb_manifest_load(const char *path, const char *shown_as, GError **error);

/* The same without the cache. Waits for a manifest that dbt is still writing. */
json_t *mb_manifest_read(const char *path, const char *shown_as, GError **error);

/* Fails unless it is a file within the limit. */
bool mb_manifest_look_at(const char *path, const char *shown_as, struct stat *status,
                         GError **error);

/* The two halves of reading. The first gives the manifest with drafts for nodes, and the second
 * uses those up. Errors call the file `shown_as`, and name `dbt parse`. */
json_t *mb_manifest_parse(FILE *in, const char *shown_as, GError **error);
json_t *mb_manifest_digest(json_t *manifest, const char *shown_as, GError **error);

/* Keeps `metadata`, and a draft of each member of `nodes`, `sources`, `disabled` and `macros`. The
 * draft of a node that mbplan has no use for is null. Other nodes and the macros may come later in
 * the file, so a draft's `vars` are only its own, and it has these members until it is finished. */
extern const MbJsonFilter mb_manifest_drafts;
#define MB_DRAFT_PARENTS "parent_ids"
#define MB_DRAFT_CALLS "macro_ids"
#define MB_DRAFT_PACKAGE "package"
#define MB_DRAFT_LOCATION "location"
#define MB_DRAFT_ATTACHED "attached_id" /* The node that a test is written under. */

/* The version of the dbt that wrote it, from the start of the file; NULL if that does not say. */
char *mb_manifest_version(const char *path);

/* As much of a manifest's string as suits a message, in whole characters. */
char *mb_manifest_excerpt(const char *text);

/* Whether the config of a node, in a manifest or a digest, is that of a microbatch model. */
bool mb_manifest_is_microbatch(const json_t *node);
bool mb_manifest_is_incremental(const json_t *node);

typedef struct {
    const char *id;
    json_t *draft;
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

/* The list of the vars that a node reads in its own code and config. */
json_t *mb_manifest_own_vars(const json_t *node);

/* Finds the vars that are read through macros too. The last two give a list of names. */
typedef struct MbVarFinder MbVarFinder;

MbVarFinder *mb_var_finder_new(const json_t *manifest);
void mb_var_finder_free(MbVarFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbVarFinder, mb_var_finder_free)

json_t *mb_var_finder_of_draft(MbVarFinder *finder, const json_t *draft);
json_t *mb_var_finder_of_project(MbVarFinder *finder);

/* Finds the macros that code may call, leaving out those that come with dbt. */
typedef struct MbMacroFinder MbMacroFinder;
MbMacroFinder *mb_macro_finder_new(const json_t *manifest);
void mb_macro_finder_free(MbMacroFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbMacroFinder, mb_macro_finder_free)

/* If there are any, it sets `macros` to {hash, vars, replace_ref}. It also sets each of these keys
 * to a word of the code or its macros that suggests as much. */
void mb_macro_finder_describe(MbMacroFinder *finder, const char *raw_code, json_t *into);
#define MB_NAMES_BATCH "names_batch"
#define MB_NAMES_THIS "names_this"
#define MB_NAMES_INCREMENTAL "names_incremental"
#define MB_SENDS_QUERIES "sends_queries"
#define MB_READS_CATALOG "reads_catalog"
#define MB_READS_INVOCATION "reads_invocation"

/* The digest's `writers`. */
json_t *mb_macro_finder_writers(const MbMacroFinder *finder, const char *project);
